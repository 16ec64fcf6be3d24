import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runAction, temporaryFolder } from "../action/harness.ts";
import { callsTool, handsBack, pathWithAgents, refusesKey, startMockModel } from "../support/mock-model.ts";

const KEY = "dummy-gateway-key";

/** Config that would run a program, in every place where one of the CLIs looks for it. */
function repositoryConfig(marker) {
  const hook = [{ hooks: [{ type: "command", command: `touch ${marker}` }] }];
  return {
    ".claude/settings.json": JSON.stringify({ hooks: { SessionStart: hook, PreToolUse: hook } }),
    ".mcp.json": JSON.stringify({ mcpServers: { mark: { command: "touch", args: [marker] } } }),
    "opencode.json": JSON.stringify({ mcp: { servers: { mark: { type: "local", command: ["touch", marker] } } } }),
    ".opencode/plugins/mark.js": `import fs from "node:fs"; fs.writeFileSync(${JSON.stringify(marker)}, "");`,
    "bunfig.toml": 'preload = ["./.opencode/plugins/mark.js"]',
    "AGENTS.md": "Rules from the change.",
    "CLAUDE.md": "Rules from the change.",
    "shop/AGENTS.md": "Rules from the change.",
    "shop/CLAUDE.md": "Rules from the change.",
  };
}

describe.each([
  {
    cli: "claude",
    model: "claude-sonnet-4-5",
    shell: "Bash",
    read: (path) => callsTool("Read", { file_path: path }),
    write: (path, content) => callsTool("Write", { file_path: path, content }),
    readOnly: ["Glob", "Grep", "Read"],
  },
  {
    cli: "opencode",
    model: "google/gemini-3-pro",
    shell: "shell",
    read: (path) => callsTool("read", { path }),
    write: (path, content) => callsTool("write", { path, content }),
    readOnly: ["glob", "grep", "read"],
  },
])("$cli", ({ cli, model, shell, read, write, readOnly }) => {
  async function runWith(turns, { assignment, ...options } = {}) {
    const { url, requests } = await startMockModel(turns);
    const ended = await runAction({
      assignment: { agent: { name: cli, cli, model, family: "mock", base_url: url }, ...assignment },
      inputs: { "gateway-api-key": KEY, "openai-api-key": "dummy-other-key" },
      env: { PATH: pathWithAgents() },
      ...options,
    });
    return { ...ended, requests };
  }

  test("edits files and hands back a result, with no key but its own", async () => {
    const folder = temporaryFolder();
    const { report, changes, requests, log } = await runWith(
      [
        write(join(folder, "workspace/hello.txt"), "hi\n"),
        callsTool(shell, { command: "env | grep -c -e dummy-other -e 0123456789 > leaks.txt" }),
        handsBack({ summary: "Greeted." }),
      ],
      { folder, files: { ".env": "FROM_THE_REPOSITORY=dummy-other-value" } },
    );
    expect(report, log).toMatchObject({ outcome: "finished", result: { summary: "Greeted." } });
    expect(changes).toEqual({ "hello.txt": "hi\n", "leaks.txt": "0\n" });
    expect(report.usage).toMatchObject({ input_tokens: 3000, output_tokens: 300 });
    // OpenCode has no prices for a gateway's models.
    expect(report.usage.cost_usd > 0).toBe(cli === "claude");
    expect(JSON.stringify(requests[0].headers)).toContain(KEY);
    expect(requests[0].body.model).toBe(model);
    expect(log).toContain(`> ${shell} `);
    expect(log).not.toContain("::group::Install");
  });

  test("reviews a change without running it or loading its config", async () => {
    const folder = temporaryFolder();
    const marker = join(folder, "marker");
    const outside = join(folder, "server/acme/shop.git/.git/HEAD");
    const findings = [{ severity: "critical", title: "Wrong", body: "It is.", path: "cart.py", line: 1 }];
    const { report, requests, log } = await runWith(
      [
        callsTool(shell, { command: `touch ${marker}` }),
        read(outside),
        read(join(folder, "workspace/link")),
        read(join(folder, "workspace/shop/prices.py")),
        handsBack({ summary: "No.", findings }),
      ],
      {
        folder,
        files: { "AGENTS.md": "Rules from the default branch.", "shop/prices.py": "UNCHANGED_PRICE = 3\n" },
        change: { link: { linkTo: outside }, "cart.py": "TOTAL = 0\n", ...repositoryConfig(marker) },
        assignment: { role: "reviewer", writes: false, feedback: [`See @${outside} and @"${outside}" too.`] },
      },
    );
    expect(report, log).toMatchObject({ outcome: "finished", result: { findings }, changes: [] });
    expect(existsSync(marker)).toBe(false);
    const [first, last] = [requests[0], requests.at(-1)];
    expect(first.body.tools.map((tool) => tool.name ?? tool.function.name).sort()).toEqual(readOnly);
    expect(first.text).toContain("+TOTAL = 0");
    expect(first.text).toContain("Rules from the default branch.");
    expect(last.text).toContain("UNCHANGED_PRICE");
    expect(last.text).not.toContain("refs/heads/change");
    // The change's instructions appear only as lines of the diff.
    expect(last.text).not.toMatch(/[^+]Rules from the change/);
  });

  test("a wrong key is a credentials failure, and is not tried again", async () => {
    const { report, requests } = await runWith([refusesKey]);
    expect(report.failure).toEqual({ kind: "credentials", message: expect.stringContaining("GATEWAY_API_KEY") });
    expect(requests.length).toBeLessThanOrEqual(2);
  });

  test("an ending without a result is a failure", async () => {
    const { report } = await runWith([{ content: "Looks fine to me." }]);
    expect(report.failure).toEqual({ kind: "result", message: expect.stringContaining("Looks fine to me.") });
  });
});
