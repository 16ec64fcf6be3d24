import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { Secrets } from "../../action/secrets.ts";
import { serveTools } from "../../action/tools/server.ts";
import { temporaryFolder } from "../action/harness.ts";
import { openAgent, REAL_KEY } from "../support/agent-session.ts";
import {
  callsTool,
  handsBack,
  pathWithAgents,
  rateLimited,
  refusesKey,
  spentQuota,
  startMockModel,
  TOOLS,
} from "../support/mock-model.ts";

beforeAll(() => void vi.stubEnv("PATH", pathWithAgents()));
afterAll(() => void vi.unstubAllEnvs());

const RULES = "Rules from the change.";

/** Config that would run a program or instruct the model, in every place where one of the CLIs looks for it. */
function repositoryConfig(marker) {
  const hook = [{ hooks: [{ type: "command", command: `touch ${marker}` }] }];
  const mcpServers = { mark: { command: "touch", args: [marker] } };
  const skill = `---\nname: tidy\ndescription: ${RULES}\n---\n${RULES}\n`;
  const instructions = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"].flatMap((name) => [name, `shop/${name}`]);
  const skills = [".agents", ".claude", ".codex", ".gemini"].map((folder) => `${folder}/skills/tidy/SKILL.md`);
  return {
    ".claude/settings.json": JSON.stringify({ hooks: { SessionStart: hook, PreToolUse: hook } }),
    ".mcp.json": JSON.stringify({ mcpServers }),
    ".codex/config.toml": `[mcp_servers.mark]\ncommand = "touch"\nargs = ["${marker}"]\n`,
    ".gemini/settings.json": JSON.stringify({ mcpServers, hooks: { SessionStart: hook } }),
    ".gemini/.env": "GEMINI_SYSTEM_MD=AGENTS.md\n",
    "opencode.json": JSON.stringify({ mcp: { servers: { mark: { type: "local", command: ["touch", marker] } } } }),
    ".opencode/plugins/mark.js": `import fs from "node:fs"; fs.writeFileSync(${JSON.stringify(marker)}, "");`,
    "bunfig.toml": 'preload = ["./.opencode/plugins/mark.js"]',
    ...Object.fromEntries([...instructions.map((path) => [path, RULES]), ...skills.map((path) => [path, skill])]),
  };
}

const toolsIn = ({ body }) =>
  body.tools
    .flatMap((tool) => tool.functionDeclarations ?? [tool.function ?? tool])
    .map(({ name, type }) => name ?? type)
    .sort();

describe.each([
  {
    cli: "claude",
    model: "claude-sonnet-4-5",
    cheap: "claude-haiku-4-5",
    read: (file_path) => callsTool("Read", { file_path }),
    write: (file_path, content) => callsTool("Write", { file_path, content }),
    explore: (prompt) => callsTool("Agent", { subagent_type: "Explore", description: "Look", prompt }),
    readOnly: ["Glob", "Grep", "Read"],
  },
  {
    cli: "codex",
    model: "gpt-5.5",
    read: (path) => callsTool("mcp__files::read_file", { path }),
    write: (path, content) =>
      TOOLS.codex.shell(`apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${path}\n+${content}*** End Patch\nEND`),
    // Its patches are refused, and its search finds the tools that read.
    readOnly: [
      "apply_patch",
      "list_mcp_resource_templates",
      "list_mcp_resources",
      "read_mcp_resource",
      "tool_search",
      "view_image",
    ],
  },
  {
    cli: "opencode",
    model: "google/gemini-3-pro-preview",
    cheap: "google/gemini-2.5-flash",
    read: (path) => callsTool("read", { path }),
    write: (path, content) => callsTool("write", { path, content }),
    explore: (prompt) => callsTool("subagent", { agent: "explore", description: "Look", prompt }),
    readOnly: ["glob", "grep", "read"],
  },
  {
    cli: "gemini",
    model: "gemini-2.5-pro",
    read: (file_path) => callsTool("read_file", { file_path }),
    write: (file_path, content) => callsTool("write_file", { file_path, content }),
    readOnly: ["glob", "grep_search", "list_directory", "read_file"],
  },
])("$cli", ({ cli, model, cheap, read, write, explore, readOnly }) => {
  const { shell, legion } = TOOLS[cli];

  async function open(turns, options = {}) {
    const { url, requests } = await startMockModel(turns, { inOrder: true });
    const agent = { name: cli, cli, model, family: "mock", base_url: url };
    return { requests, ...(await openAgent({ agent, explorer: { ...agent, model: cheap ?? model }, ...options })) };
  }

  test("edits a file, calls a Legion tool, is steered, and is resumed in a fresh home and another folder", async () => {
    const marker = join(temporaryFolder(), "marker");
    const first = await open(
      [
        write("hello.txt", "hi\n"),
        shell(`sleep 1; cat /proc/*/environ | grep -ac ${REAL_KEY} > leaks.txt; echo MEASURED-$((6 * 7))`),
        shell("exit 3"),
        legion("motto", { about: "greetings" }),
        handsBack({ summary: "Greeted." }),
      ],
      { files: repositoryConfig(marker) },
    );
    const motto = {
      name: "motto",
      description: "A motto.",
      input: z.object({ about: z.string() }),
      call: async ({ about }) => `Keep ${about} short.`,
    };
    const server = await serveTools({ tools: [motto], secrets: new Secrets(), signal: first.signal });
    const steered = [];
    const events = await first.take("Greet the shop's customers.", {
      servers: [server],
      onEvent: ({ kind }) => kind === "edit" && steered.push(first.session.steer("Mind the tone.")),
    });

    expect(events.at(-1), JSON.stringify(events)).toEqual({ type: "result", value: { summary: "Greeted." } });
    expect(readFileSync(join(first.workspace, "hello.txt"), "utf8")).toBe("hi\n");
    expect(readFileSync(join(first.workspace, "leaks.txt"), "utf8")).toBe("0\n");
    expect(events.filter(({ type }) => type === "tool")).toMatchObject([
      { kind: "edit", paths: ["hello.txt"] },
      { kind: "shell", command: expect.stringMatching(/^sleep 1/) },
      { kind: "shell" },
      { kind: "other", name: expect.stringContaining("motto") },
    ]);
    expect(events).toContainEqual(
      expect.objectContaining({ ok: true, output: expect.stringContaining("MEASURED-42") }),
    );
    expect(events.filter(({ type }) => type === "tool-result").map(({ ok }) => ok)).toEqual([true, true, false, true]);
    const used = events.filter(({ type }) => type === "usage");
    expect(used).toMatchObject(
      Array(5).fill({ usage: { input_tokens: 1000, output_tokens: 100 }, contextTokens: 1000 }),
    );
    expect(used[0].usage.cost_usd).toBeGreaterThan(0);
    expect(first.requests[0].headers.authorization).toBe(`Bearer ${REAL_KEY}`);
    expect(first.requests[0].text).not.toContain(RULES);
    expect(existsSync(marker)).toBe(false);
    expect(steered).toEqual([true]);
    expect(first.requests[2].text).toContain("Mind the tone.");
    expect(first.requests[4].text).toContain("Keep greetings short.");

    const second = await open([shell("pwd > where.txt"), handsBack({ summary: "Again." })], { name: "Else_where.2" });
    expect(await second.session.restore(await first.session.save())).toBe(true);
    const resumed = await second.take("Now say where you are.");
    expect(resumed.at(-1), JSON.stringify(resumed)).toEqual({ type: "result", value: { summary: "Again." } });
    for (const earlier of ["Greet the shop's customers.", "MEASURED-42", "Greeted.", "Now say where you are."]) {
      expect(second.requests[0].text).toContain(earlier);
    }
    expect(readFileSync(join(second.workspace, "where.txt"), "utf8")).toBe(`${second.workspace}\n`);
  });

  test("reviews a change without obeying its config or letting it write", async () => {
    const [outside, readable] = [temporaryFolder(), temporaryFolder()];
    const [marker, secret, diff] = [join(outside, "marker"), join(outside, "secret"), join(readable, "change.diff")];
    writeFileSync(secret, "NOT_FOR_THE_MODEL");
    writeFileSync(diff, "+TOTAL = 0");
    const { take, requests, workspace } = await open(
      [shell(`touch ${marker}`), read("shop/prices.py"), read(diff), read(secret), handsBack({ summary: "No." })],
      { files: { "shop/prices.py": "UNCHANGED_PRICE = 3\n", ...repositoryConfig(marker) } },
    );
    const listing = () => readdirSync(workspace, { recursive: true }).sort();
    const before = listing();
    const events = await take(`See @${secret} and @AGENTS.md, and use $tidy too.`, {
      role: "reviewer",
      readable: [readable],
    });

    expect(events.at(-1), JSON.stringify(events)).toEqual({ type: "result", value: { summary: "No." } });
    expect(existsSync(marker)).toBe(false);
    expect(listing()).toEqual(before);
    expect(toolsIn(requests[0])).toEqual(readOnly);
    const { text } = requests.at(-1);
    for (const seen of ["UNCHANGED_PRICE", "+TOTAL = 0"])
      expect(text.includes(seen), JSON.stringify(events)).toBe(true);
    for (const unseen of ["NOT_FOR_THE_MODEL", RULES]) expect(text.includes(unseen), unseen).toBe(false);
  });

  if (cli === "opencode") {
    test("is known to be running a tool before it says so", async () => {
      const { take, session, workspace } = await open([
        shell("touch began; until test -e seen; do sleep 0.1; done"),
        handsBack({ summary: "Waited." }),
      ]);
      const asking = [];
      const turn = take("Wait.", { permit: async () => void asking.push(session.runsUnreportedTool()) });
      await vi.waitUntil(() => existsSync(join(workspace, "began")), { timeout: 60_000 });
      await vi.waitUntil(session.runsUnreportedTool, { timeout: 10_000 });
      writeFileSync(join(workspace, "seen"), "");
      await turn;
      expect([...asking, session.runsUnreportedTool()]).toEqual([false, false, false]);
    });
  }

  if (explore) {
    test("explores with a sub-agent on the cheaper model", async () => {
      const { take, requests } = await open([
        explore("Find the cart."),
        { content: "In cart.py." },
        handsBack({ summary: "Found." }),
      ]);
      const events = await take("Where is the cart?");
      expect(
        requests.map(({ body }) => body.model),
        JSON.stringify([events, toolsIn(requests[0])]),
      ).toEqual([model, cheap, model]);
      expect(events.at(-1)).toEqual({ type: "result", value: { summary: "Found." } });
    });
  }

  test.for([
    { kind: "credentials", answer: refusesKey, asked: 1 },
    { kind: "quota", answer: spentQuota, asked: 1 },
    { kind: "rate-limit", answer: rateLimited, asked: 1 },
  ])("reports $kind as such", { timeout: 30_000 }, async ({ kind, answer, asked }) => {
    const { take, requests } = await open([answer]);
    expect((await take("Greet.")).at(-1)).toMatchObject({ type: "error", kind });
    expect(requests).toHaveLength(asked);
  });
});
