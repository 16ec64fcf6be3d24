import { expect, test } from "vitest";
import { chooseWrapper } from "../../action/process/namespace.ts";
import { runProcess } from "../../action/process/spawn.ts";
import { explained } from "../../action/run/causes.ts";
import { answer } from "./harness.ts";
import { result, work } from "./in-process.ts";

const DEEP = `${"[".repeat(50_000)}${"]".repeat(50_000)}`;

// The App repeats a failure of kind `change` or `result` to the agent's next attempt.
test.each([
  { did: "deletes the workspace", run: `rm -rf "$PWD"; ${answer()}`, says: /workspace.*was deleted/ },
  { did: "deletes it and fails", run: 'rm -rf "$PWD"; exit 1', says: /workspace.*was deleted/ },
  {
    did: "leaves a file in its place",
    run: `rm -rf "$PWD"; touch "$PWD"; ${answer()}`,
    says: /workspace.*was deleted/,
  },
  {
    did: "empties the runner's temporary folder",
    run: `rm -rf "$OUT"/temp/*/repository; ${answer()}`,
    says: /own files.*were deleted/,
  },
  { did: "nests its result deeply", run: 'cp deep.json "$LEGION_RESULT"', kind: "result", says: /more than 64 levels/ },
])("an agent that $did is told so", async ({ run, kind = "change", says }) => {
  const { report } = await work({ run, files: { "deep.json": `{"summary": "Done.", "more": ${DEEP}}` } });
  expect(report.failure).toMatchObject({ kind, message: expect.stringMatching(says) });
});

test("a deeply nested tool call does no harm, and such a result is corrected within the run", async () => {
  const deep = JSON.parse(DEEP);
  const call = { type: "tool", id: "1", name: "search", kind: "other", input: deep };
  const { report, turns } = await work({
    scripts: { author: [[call, result({ summary: "Done.", deep })], [result()]] },
  });
  expect(turns[1].prompt).toContain("more than 64 levels");
  expect(report.outcome).toBe("finished");
});

test.each([
  ["git add failed: fatal: write error: No space left on device", "change", /^The runner's disk is full/],
  ["EACCES: permission denied, lstat 'data/db'", "change", /^Legion may not read.*data\/db/s],
  ["git init failed: spawn git ENOENT", "setup", /^The runner has no `git`/],
])("%s is given its cause", (symptom, kind, says) => {
  expect(explained(new Error(symptom), undefined)).toMatchObject({ kind, message: expect.stringMatching(says) });
});

test.each([
  [{ cwd: "/no/such/folder" }, "there is no folder /no/such/folder"],
  [{ cwd: import.meta.filename }, "there is no folder"],
  [{ env: { KEY: "secret\0" } }, "holds a NUL byte"],
  [{ args: ["x".repeat(3_000_000)] }, "longer than the system allows"],
])("a program that cannot start says why (%#)", async (given, says) => {
  const launch = { command: "/bin/sh", args: [], cwd: "/", env: {}, signal: new AbortController().signal };
  const events = [];
  for await (const event of runProcess({ ...launch, ...given })) events.push(event);
  expect(events).toMatchObject([{ ok: false, how: expect.stringContaining(says) }]);
});

const tries = (name, kind, ok) => [
  { type: "tool", id: name, name, kind, input: {} },
  { type: "tool-result", id: name, ok, output: ok ? "x = 1" : "Operation not permitted" },
];
const approves = result({ summary: "Fine.", findings: [] });
const review = (...turns) =>
  work({ scripts: { author: turns }, assignment: { role: "reviewer", step: "review", writes: false } });

test.each([
  { how: "its shell", events: tries("shell", "shell", false) },
  {
    how: "its tool, though it can list them",
    events: [...tries("Glob", "read", true), ...tries("Read", "read", false)],
  },
])("a reviewer that can read no file with $how has not approved", async ({ events }) => {
  const { report } = await review([...events, approves], [approves], [approves]);
  expect(report.failure).toMatchObject({
    kind: "result",
    message: expect.stringMatching(/read a file failed.*not permitted/),
  });
});

test("a reviewer that only missed a file is asked to read another, and then counts", async () => {
  const { report } = await review(
    [...tries("Read", "read", false), approves],
    [...tries("Read", "read", true), approves],
  );
  expect(report.outcome).toBe("finished");
});

test.runIf(process.platform === "linux")(
  "a way to confine that loses any of a command's input is passed over",
  async () => {
    const through =
      (script) =>
      ({ command, args, env }) => ({ command: "/bin/sh", args: ["-c", script, "sh", command, ...args], env });
    const confined = '/usr/bin/setpriv --no-new-privs "$@"';
    const lossy = [`/usr/bin/env -i ${confined}`, `${confined} </dev/null`, `cd /; ${confined}`].map(through);
    const sound = through(confined);
    expect(await chooseWrapper([...lossy, sound])).toBe(sound);
  },
);
