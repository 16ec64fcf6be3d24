import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { driver as claude } from "../../action/agents/claude.ts";
import { driver as gemini } from "../../action/agents/gemini.ts";
import { explorerModel } from "../../action/agents/model-cli.ts";
import { toolResult } from "../../action/agents/tool-events.ts";
import { packTranscripts, unpackTranscripts } from "../../action/agents/transcripts.ts";
import { temporaryFolder } from "./harness.ts";
import { openScripted } from "./scripted-cli.ts";

test("a refused permit stops the turn before the request is sent", async () => {
  const ask = `fetch(process.env.URL + "/v1/messages", { method: "POST", headers: { "x-api-key": process.env.KEY } })`;
  const { take } = await openScripted(ask);
  await expect(take("Go.", { permit: () => Promise.reject(new Error("Over budget.")) })).rejects.toThrow(
    "Over budget.",
  );
});

test("an aborted turn ends with the signal's reason", async () => {
  const { take } = await openScripted("setInterval(() => console.log('busy'), 1)");
  const stop = new AbortController();
  const turn = take("Go.", { signal: stop.signal, onEvent: () => stop.abort(new Error("Cancelled.")) });
  await expect(turn).rejects.toThrow("Cancelled.");
});

test("a CLI that dies says so", async () => {
  const { take } = await openScripted("process.exit(3)");
  expect(await take("Go.")).toMatchObject([{ kind: "agent", message: expect.stringContaining("status 3") }]);
});

test("a saved session holds transcripts and nothing that a link points to", async () => {
  const home = temporaryFolder();
  const project = join(home, ".claude/projects/shop");
  mkdirSync(project, { recursive: true });
  writeFileSync(join(home, "private"), "private");
  writeFileSync(join(project, "abc.jsonl"), "abc");
  symlinkSync(join(home, "private"), join(project, "link.jsonl"));
  const packed = await packTranscripts(claude, home, "abc");
  expect(JSON.parse(gunzipSync(packed)).files).toEqual({ "shop/abc.jsonl": "abc" });
  expect(await unpackTranscripts(claude, temporaryFolder(), packed)).toBe("abc");
});

test.each([
  { when: "is another CLI's", cli: "codex" },
  { when: "holds config", files: { "shop/settings.json": "abc" } },
  { when: "leaves its folder", files: { "../abc.jsonl": "abc" } },
  { when: "lacks its conversation", files: { "shop/other.jsonl": "other" } },
])("a session that $when is not restored", async ({ cli = "claude", files = { "shop/abc.jsonl": "abc" } }) => {
  const packed = gzipSync(JSON.stringify({ cli, id: "abc", files }));
  expect(await unpackTranscripts(claude, temporaryFolder(), packed)).toBeUndefined();
});

test.each([
  [{ cli: "claude", model: "haiku" }, "haiku"],
  [{ cli: "opencode", model: "anthropic/haiku" }, "haiku"],
  [{ cli: "codex", model: "mini" }, undefined],
  [{ cli: "claude", model: "haiku", base_url: "https://llm.example" }, undefined],
])("Claude Code given the explorer %j explores with %s", (explorer, model) => {
  expect(explorerModel({ agent: { cli: "claude" }, explorer })).toBe(model);
});

test("a long tool result keeps whole lines of its head and tail", () => {
  const { output } = toolResult("1", true, `first\n${"middle\n".repeat(9999)}last`);
  expect(output).toMatch(/^first\n(middle\n)+\[…\]\n(middle\n)+last$/);
  expect(output.length).toBeLessThan(8100);
});

test.each([
  { told: "Output: no\nExit Code: 3\nProcess Group PGID: 17", ok: false },
  { told: "Output: no\nSignal: 9", ok: false, requestFirst: true },
  { told: "Output: a log\nExit Code: 3\nof another day\nProcess Group PGID: 17", ok: true },
  { told: undefined, ok: true },
])("a command of which Gemini CLI tells its model $told is ok: $ok", ({ told, ok, requestFirst }) => {
  const parts = [{ functionResponse: { id: "1", response: { output: told } } }];
  const pair = [
    { type: "tool_result", tool_id: "run_shell_command__1", status: "success", output: "no" },
    { type: "request", body: { contents: [{ parts }] } },
  ];
  const lines = [
    { type: "tool_use", tool_id: "run_shell_command__1", tool_name: "run_shell_command", parameters: {} },
    ...(requestFirst ? pair.reverse() : pair),
    { type: "result", status: "success" },
  ];
  expect(lines.flatMap(gemini.reader())).toMatchObject([{ type: "tool" }, { ok, output: "no" }, { type: "finished" }]);
});
