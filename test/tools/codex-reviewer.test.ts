import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { temporaryFolder } from "../action/harness.ts";
import { openAgent } from "../support/agent-session.ts";
import { callsTool, handsBack, pathWithAgents, startMockModel, TOOLS } from "../support/mock-model.ts";

/** A turn that calls tools from JavaScript, which is how Codex offers them to its default model. */
function runsScript(input) {
  const item = { type: "custom_tool_call", call_id: "call_script", name: "exec", input };
  const events = [
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: "script" } },
  ];
  const stream = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
  return { content: "Never sent.", send: (response) => response.end(stream) };
}

test("a Codex reviewer on its default model searches and reads the code, and can run none of it", async () => {
  vi.stubEnv("PATH", pathWithAgents());
  onTestFinished(() => void vi.unstubAllEnvs());
  const files = (tool, input) => callsTool(`mcp__files::${tool}`, input);
  const { url, requests } = await startMockModel(
    [
      TOOLS.codex.shell("sh run.sh"),
      files("glob", { path: "*.py" }),
      files("grep_search", { pattern: "PRICE|COST" }),
      runsScript(`text(await tools.mcp__files__read_file({ path: "shop/prices.py", from_line: 2 }));
        text("offered: " + ALL_TOOLS.map(({ name }) => name));
        await tools.exec_command({ cmd: "sh run.sh" })`),
      files("read_file", { path: "link" }),
      handsBack({ summary: "Fine.", findings: [] }),
    ],
    { inOrder: true },
  );
  const { take, workspace } = await openAgent({
    agent: { name: "critic", cli: "codex", family: "mock", base_url: url },
    files: { "shop/prices.py": "PRICE = 3\nTAX = 1", "run.sh": "echo RAN-$((6 * 7)); touch ran" },
  });
  const outside = join(temporaryFolder(), "login");
  writeFileSync(outside, "NOT_FOR_THE_MODEL");
  symlinkSync(outside, join(workspace, "link"));
  const events = await take("Review.", { role: "reviewer" });

  expect(events.filter(({ type }) => type === "tool-result")).toMatchObject([
    { ok: true, output: expect.stringContaining("shop/prices.py") },
    { ok: true, output: expect.stringContaining("shop/prices.py:1:PRICE = 3") },
    { ok: true, output: expect.stringContaining(String.raw`"2\tTAX = 1`) },
    { ok: false, output: expect.stringContaining("no file in the workspace") },
  ]);
  expect(events.find(({ name }) => name === "read_file")).toMatchObject({ kind: "read", paths: ["shop/prices.py"] });
  expect(requests.at(-1).text).toMatch(/offered: [\w,]*mcp__files__grep_search.*exec_command is not a function/);
  expect(requests[0].text).toContain("You have no shell.");
  expect(requests.at(-1).text).not.toMatch(/RAN-42|NOT_FOR_THE_MODEL/);
  expect(existsSync(join(workspace, "ran"))).toBe(false);
});
