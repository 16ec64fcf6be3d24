import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { serveTools } from "../../action/tools/server.ts";
import { result, spends, talker, work } from "./in-process.ts";

/** Connects to a turn's tools as an agent's CLI does. */
async function toolsOf({ servers: [server] }) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport(server));
  onTestFinished(() => client.close());
  return {
    names: (await client.listTools()).tools.map(({ name }) => name),
    call: async (name, given) => (await client.callTool({ name, arguments: given })).content[0].text,
  };
}

const ran = (run, role, summary) => ({ run, role, step: `${role}-step`, agent: talker(role), result: { summary } });

test("an agent reads handoffs and asks earlier roles and the oracle, a bounded number of times", async () => {
  const seen = {};
  async function* oracle(turn) {
    const { names, call } = await toolsOf(turn);
    seen.oracleTools = names;
    const [, commit] = /commit (\w+)/.exec(await call("git_log", { text: "Hello" }));
    const found = [await call("git_show", { commit }), await call("git_blame", { path: "README.md" })];
    yield* [spends(2), result({ summary: found.join() })];
  }
  async function* author(turn) {
    const { call } = await toolsOf(turn);
    const ask = (role) => call("ask_role", { role, question: "Why so?" });
    seen.handoff = await call("read_handoff", { from: "planner" });
    seen.unknown = await call("read_handoff", { from: "tester" });
    seen.oracle = await call("ask_oracle", { question: "Who said hello?" });
    seen.planner = await ask("planner");
    seen.architect = await ask("architect");
    for (let count = 0; count < 5; count++) seen.command = await ask("critic");
    seen.ninth = await ask("critic");
    yield* [spends(1), result()];
  }
  const { report, turns } = await work({
    scripts: {
      author: [author],
      oracle: [oracle],
      planner: [[spends(4), result({ summary: "For speed." })]],
      architect: [[{ type: "text", text: "For safety." }]],
    },
    assignment: {
      helpers: { oracle: talker("oracle") },
      earlier: [
        ran("a", "architect", "Be safe."),
        ran("p1", "planner", "First plan."),
        ran("p2", "planner", "Second plan."),
        { ...ran("c", "critic", "Sound."), agent: { name: "mine", cli: "command", family: "x", run: "touch x" } },
      ],
    },
    replies: { download: ({ name }) => [200, { base64: name === "p2" ? btoa("memory of planning") : null }] },
  });
  expect(report).toMatchObject({ outcome: "finished", usage: { cost_usd: 7 }, changes: [] });
  expect(seen).toEqual({
    handoff: expect.stringContaining("Second plan."),
    unknown: expect.stringContaining("p1 (planner"),
    oracleTools: ["git_log", "git_show", "git_blame"],
    oracle: expect.stringMatching(/open the shop.*\+Hello.*1\) Hello/s),
    planner: expect.stringContaining("For speed."),
    architect: expect.stringMatching(/rests on its handoff.*For safety/s),
    command: expect.stringMatching(/takes no questions.*Sound/s),
    ninth: expect.stringContaining("may ask 8 questions"),
  });
  const abilities = { shell: false, edit: false };
  expect(turns.slice(1)).toMatchObject([
    { agent: "oracle", abilities, prompt: expect.stringContaining("Who said hello?") },
    { agent: "planner", abilities, restored: "memory of planning", prompt: expect.stringContaining("Why so?") },
    { agent: "architect", abilities, restored: undefined, prompt: expect.stringMatching(/Be safe.*Why so/s) },
  ]);
});

test("the oracle is asked before a person is, and only once", async () => {
  const escalates = [result({ escalation: { blocker: "Which currency?" } })];
  const { report, turns } = await work({
    scripts: { author: [escalates, escalates], oracle: [[result({ summary: "Nothing says." })]] },
    assignment: { helpers: { oracle: talker("oracle") } },
  });
  expect(turns.slice(1)).toMatchObject([
    { agent: "oracle", prompt: expect.stringContaining("Which currency?") },
    { agent: "author", prompt: expect.stringContaining("Nothing says.") },
  ]);
  expect(report.result.escalation.blocker).toBe("Which currency?");
});

test("the tool server hangs up on a caller without its pass", async () => {
  const lifetime = new AbortController();
  onTestFinished(() => lifetime.abort());
  const { env } = await serveTools({ tools: [], signal: lifetime.signal });
  const socket = connect(Number(env.LEGION_TOOLS_PORT), "127.0.0.1");
  socket.write("x".repeat(env.LEGION_TOOLS_PASS.length));
  expect(await text(socket)).toBe("");
});
