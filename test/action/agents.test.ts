import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { driver as claude } from "../../action/agents/claude.ts";
import { openSession } from "../../action/agents/cli-session.ts";
import { explorerModel } from "../../action/agents/model-cli.ts";
import { toolResult } from "../../action/agents/tool-events.ts";
import { packTranscripts, unpackTranscripts } from "../../action/agents/transcripts.ts";
import { openAgent } from "../support/agent-session.ts";
import { temporaryFolder } from "./harness.ts";

const finish = `console.log(JSON.stringify({ type: "finished", message: '{"summary":"Done."}' }))`;

/** A CLI that is a Node script, and prints its events as they are. */
function openScripted(script) {
  const version = execFileSync("node", ["--version"], { encoding: "utf8" }).trim().slice(1);
  const driver = {
    ...claude,
    cli: { package: "node", program: "node", version },
    reader: () => (event) => [event],
    invoke: ({ proxy }) => ({ args: ["-e", script], env: { URL: proxy.url, KEY: proxy.dummyKey } }),
  };
  // No request is ever permitted, so nothing is sent to this address.
  const agent = { name: "scripted", cli: "claude", base_url: "http://model.invalid" };
  return openAgent({ agent, prepare: (context) => openSession(driver, context) });
}

test("a CLI that prints its result and never exits is ended, and the result is taken", async () => {
  const { take } = await openScripted(`${finish}; setInterval(() => {}, 1000)`);
  expect(await take("Go.")).toEqual([{ type: "result", value: { summary: "Done." } }]);
});

test("a command that writes its result and hangs is ended too", async () => {
  const run = `echo '{"summary":"Done."}' > "$LEGION_RESULT"; sleep 600`;
  const { take } = await openAgent({ agent: { name: "slow", cli: "command", run } });
  expect((await take("Go.")).at(-1)).toEqual({ type: "result", value: { summary: "Done." } });
});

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
