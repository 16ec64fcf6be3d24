import { mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { Secrets } from "../../../action/secrets.ts";
import { serveTools } from "../../../action/tools/server.ts";
import { equip, toolName } from "../../../action/tools/team-servers.ts";
import { prepare } from "../../../app/cli/local/prepare.ts";
import { temporaryFolder } from "../../action/harness.ts";
import { parseConfig } from "../../support/product.ts";
import { startWorld } from "../../support/world.ts";
import { startTracker, TOKEN } from "./tracker.ts";

const secret = (name) => `\${${name}}`;
const sdk = (file) =>
  JSON.stringify(createRequire(import.meta.url).resolve(`@modelcontextprotocol/sdk/server/${file}`));

const PROGRAM = `const server = new (require(${sdk("mcp.js")}).McpServer)({ name: "db", version: "1" });
server.registerTool("who", {}, () => ({ content: [{ type: "text", text: Object.keys(process.env) + " " + process.env.DB }] }));
server.connect(new (require(${sdk("stdio.js")}).StdioServerTransport)());`;

/** Equips a run, and connects to Legion's tools as a CLI would. */
async function toolsWith(mcp_servers) {
  const over = new AbortController();
  onTestFinished(() => over.abort());
  const [secrets, notes, { signal }] = [new Secrets(), [], over];
  function exportTrusted(folder) {
    mkdirSync(folder);
    writeFileSync(join(folder, "db.cjs"), PROGRAM);
  }
  const { tools, sections, ready } = await equip({
    assignment: { role: "planner", mcp_servers },
    inputs: { setupSecrets: `ERRORS_TOKEN=${TOKEN}\nDB_PASSWORD=db-password-0123`, temp: temporaryFolder() },
    repository: { exportTrusted },
    log: { mask: (name, value) => secrets.add(name, value), line: (text) => secrets.redact(text) },
    note: (text) => notes.push(text),
    signal,
  });
  await ready({ env: {} });
  const client = new Client({ name: "cli", version: "1" });
  await client.connect(new StdioClientTransport(await serveTools({ tools, secrets, signal })));
  return { client, notes, sections };
}

test("a team's servers are served as Legion's tools, without their secrets, and one that is down is said", async () => {
  const { url } = await startTracker();
  const { client, notes, sections } = await toolsWith({
    errors: { url, headers: { Authorization: `Bearer ${secret("ERRORS_TOKEN")}` }, tools: ["find", "chart"] },
    db: { run: "node db.cjs", env: { DB: `admin:${secret("DB_PASSWORD")}` } },
    locked: { url },
  });
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(["errors__find", "errors__chart", "db__who"]);
  expect(tools[0]).toMatchObject({ description: "Finds errors.", inputSchema: { required: ["query"] } });
  const call = (name, input) => client.callTool({ name, arguments: input });
  expect((await call("errors__find", { query: "cart" })).content[0].text).toContain("3 errors in cart, as seen by ***");
  expect((await call("errors__chart")).content[1]).toEqual({ type: "image", mimeType: "image/png", data: "AAAA" });
  expect([(await call("errors__find")).isError, (await call("errors__delete")).isError]).toEqual([true, true]);
  const [{ text }] = (await call("db__who")).content;
  expect(text).toContain("admin:***");
  expect(text).not.toMatch(/VITEST|ERRORS_TOKEN/);
  expect(notes).toEqual([expect.stringMatching(/locked could not be used.*Unknown token.*planner worked without it/)]);
  expect(sections).toHaveLength(1);
});

test("a server's long error is cut without showing part of a secret", async () => {
  const refuse = `console.log(JSON.stringify({ jsonrpc: "2.0", id: 0, error: { code: 1, message: process.env.DB.repeat(99) } }))`;
  const db = { run: `read -r request; node -e '${refuse}'`, env: { DB: secret("DB_PASSWORD") } };
  const { notes } = await toolsWith({ db });
  expect(notes).toEqual([expect.stringMatching(/MCP error 1: \*+ The planner worked without it/)]);
});

test("a missing secret, or a required server that fails, ends the run before any model is paid", async () => {
  await expect(toolsWith({ db: { run: "true", env: { A: secret("ABSENT") } } })).rejects.toThrow(/db needs ABSENT/);
  await expect(toolsWith({ db: { run: "exit 3", required: true } })).rejects.toMatchObject({ kind: "setup" });
});

test("names that a provider would refuse are changed, and stay apart", () => {
  const names = ["a.b", "a_b", "a/b", `${"x".repeat(80)}1`, `${"x".repeat(80)}2`].map((tool) => toolName("db", tool));
  expect(new Set(names.filter((name) => /^db__[\w-]{1,47}$/.test(name))).size).toBe(5);
});

test.each([
  ["db: { roles: [planner] }", "either `url`"],
  ["db: { run: x }", "roles"],
  ["db: { run: x, headers: { A: b }, roles: [planner] }", "Give this one `env`"],
  ["db: { url: example.com, roles: [planner] }", "HTTP address"],
  ["My DB: { run: x, roles: [planner] }", "small letters"],
])("the config %s is refused", (server, says) => {
  expect(parseConfig(`mcp_servers:\n  ${server}\n`).errors[0].message).toContain(says);
});

test("a local run takes the servers' secrets from the environment, and names one that is not there", async () => {
  vi.stubEnv("DB_PASSWORD", "db-password-0123");
  onTestFinished(() => void vi.unstubAllEnvs());
  const db = {
    run: `db ${secret("HOME")}`,
    env: { A: secret("DB_PASSWORD"), B: secret("ABSENT") },
    roles: ["planner"],
  };
  const file = { name: "legion.yml", text: JSON.stringify({ mcp_servers: { db } }) };
  const { secrets, obstacles } = await prepare({ file, checks: {}, ci: false });
  expect([secrets.DB_PASSWORD, secrets.HOME]).toEqual(["db-password-0123", undefined]);
  expect(obstacles.join()).toContain("the secret ABSENT, which is not set");
});

test("each role is assigned only its own servers", async () => {
  const mcp_servers = {
    db: { run: "./db", roles: ["implementer"] },
    docs: { url: "https://docs.example/mcp", roles: ["implementer", "reviewer"] },
  };
  const world = await startWorld({ config: { mcp_servers, pipeline: ["implement", "review", "merge"] } });
  await world.start();
  expect(Object.fromEntries(world.runs().map((run) => [run.role, Object.keys(run.mcp_servers ?? {})]))).toEqual({
    implementer: ["db", "docs"],
    reviewer: ["docs"],
  });
});
