import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandsFor } from "../../action/run/scope.ts";
import { renderSummary } from "../../action/run/summary.ts";
import { filesFor } from "../../action/run/tidy.ts";
import { anAssignment, answer, readable } from "./harness.ts";
import { edit, result, work } from "./in-process.ts";

const setup = (...commands) => ({ commands, env: {}, secrets: [] });
const writes = (files) =>
  function* (turn) {
    for (const [path, text] of Object.entries(files)) edit(turn, path, text);
    yield result();
  };

test.each([
  { files: [], runs: ["all", "web", "py"] },
  { files: ["web/.config/a.ts"], runs: ["all", "web"] },
  { files: ["./api/a.py", "webs/b"], runs: ["all", "py"] },
])("work on $files sets up $runs", async ({ files, runs }) => {
  const commands = [{ run: "all" }, { run: "web", paths: ["web/"] }, { run: "py", paths: ["**/*.py"] }];
  expect((await commandsFor(commands, files)).map(({ run }) => run)).toEqual(runs);
});

test.each([
  { fixer: {}, given: ["./-rf.py", "web/a.ts", "web/b.py"] },
  { fixer: { paths: ["**/*.py"] }, given: ["./-rf.py", "web/b.py"] },
  { fixer: { directory: "web" }, given: ["a.ts", "b.py"] },
])("the fixer $fixer is given $given", async ({ fixer, given }) => {
  expect(await filesFor(fixer, ["-rf.py", "web/a.ts", "web/b.py"])).toEqual(given);
});

test("fixers' edits are kept, what still fails goes back to the agent, and a missing fixer is a note", async () => {
  const name = "it's $(a) b.txt";
  const { report, changes, turns } = await work({
    files: {
      "untouched.txt": "TODO",
      "end.sh": 'for f; do test -z "$(tail -c1 "$f")" || { echo >> "$f"; failed=1; }; done; exit $failed',
    },
    scripts: { author: [writes({ [name]: "TODO" }), writes({ [name]: "done" })] },
    assignment: { tidy: { fixers: ["sh end.sh", "! grep -H TODO", "no-such-fixer"] } },
  });
  expect(turns[1].prompt).toContain(`${name}:TODO`);
  expect(turns[1].prompt).not.toMatch(/untouched|end\.sh/);
  expect(changes).toEqual({ [name]: "done\n" });
  expect(report.notes).toEqual([expect.stringContaining("`no-such-fixer` could not run")]);
});

test("the project's quick checks run whole before the change is handed over, and a failure goes back", async () => {
  const { report, changes, turns } = await work({
    files: { "web/keep": "" },
    scripts: { author: [writes({ "web/a.txt": "TODO" }), writes({ "web/a.txt": "done" })] },
    assignment: {
      brief: { quick_checks: [{ run: "! grep -H TODO *.txt", directory: "web" }, { run: "no-such-linter" }] },
    },
  });
  expect(turns[1].prompt).toContain("a.txt:TODO");
  expect(changes).toEqual({ "web/a.txt": "done" });
  expect(report.notes).toEqual([expect.stringContaining("`no-such-linter` could not run")]);
});

test("a fixer is found among the project's programs, and a change that stays untidy is handed over", async () => {
  const { report, turns } = await work({
    files: { "web/node_modules/.bin/lint": '#!/bin/sh\necho "refused $@"; exit 1' },
    scripts: { author: Array(4).fill(writes({ "web/a.js": "" })) },
    assignment: { tidy: { fixers: [{ run: "lint", directory: "web" }] } },
  });
  expect(turns).toHaveLength(3);
  expect(report).toMatchObject({ outcome: "finished", notes: [expect.stringMatching(/untidy.*refused a.js/s)] });
});

const CONFLICT = {
  files: { "both.txt": "old\n", "gone.txt": "x" },
  change: { "both.txt": "ours\n", "ours.txt": "ours" },
  meanwhile: { "both.txt": "theirs\n", "theirs.txt": "theirs" },
  assignment: { role: "mediator", setup: setup("echo set-up > both.txt") },
};

test("a mediator is shown both sides, and is sent back to the markers that it left", async () => {
  const resolve = writes({ "both.txt": "Both\n=======\n" });
  const { changes, turns } = await work({ ...CONFLICT, scripts: { author: [[result()], resolve] } });
  expect(turns[0].prompt).toMatch(/These files conflict.*both\.txt.*\+ours.*\+theirs/s);
  expect(turns[1].prompt).toMatch(/still hold conflict markers.*both\.txt/s);
  expect(changes).toEqual({ "both.txt": "Both\n=======\n", "theirs.txt": "theirs" });
});

test("markers that stay fail the run", async () => {
  const { report } = await work({ ...CONFLICT, scripts: { author: Array(3).fill([result()]) } });
  expect(report).toMatchObject({
    failure: { kind: "change", message: expect.stringContaining("both.txt") },
    changes: [],
  });
});

test("a waiting job starts each assignment clean, and sets up again only when set-up has changed", async () => {
  const install = 'echo ran >> "$OUT/set-ups"; mkdir "lib [1]"; touch "lib [1]/a"; echo A=1 >> "$GITHUB_ENV"';
  const unneeded = { run: "false", paths: ["web/**"] };
  const { code, reports, folder, log } = await work({
    run: `seen="$(ls; cat README.md; git branch; echo "A=$A")"; echo "$seen" > seen
      echo edited > README.md; git branch mine; ${answer()}`,
    assignment: { idle_seconds: 600, planned: ["README.md"], setup: setup(install, unneeded) },
    replies: (first) => {
      const third = { ...first, run: "run-3", setup: setup('echo other >> "$OUT/set-ups"') };
      const answers = [{}, { assignment: { ...first, run: "run-2" } }, { assignment: third }, { retire: "Busy." }];
      return { next: () => [200, answers.shift()] };
    },
  });
  expect(reports, log).toMatchObject(["run-1", "run-2", "run-3"].map((run) => ({ run, will_wait: true })));
  const [first, second, third] = reports.map(({ changes }) => readable(changes));
  expect(first).toEqual({ "README.md": "edited\n", seen: expect.stringMatching(/lib \[1\].*Hello\n\* work\nA=1/s) });
  expect(second).toEqual(first);
  expect(third.seen).toBe("README.md\nHello\n* work\nA=\n");
  expect(readFileSync(join(folder, "set-ups"), "utf8")).toBe("ran\nother\n");
  expect([code, log]).toEqual([0, expect.stringContaining("retires: Busy.")]);
});

test("a job retires when its time to wait is up", async () => {
  const { code, log } = await work({
    scripts: { author: [[result()]] },
    assignment: { idle_seconds: 0.05, writes: false },
    replies: { next: () => [503, {}] },
  });
  expect([code, log]).toEqual([0, expect.stringContaining("no assignment came in time")]);
});

test("text stays text in the job summary", () => {
  const text = "</pre>\n\n[x](y) <img>";
  const issue = { key: "#7", title: text, url: "javascript:0" };
  const usage = { cost_usd: 0, input_tokens: 0, output_tokens: 0 };
  const summary = renderSummary({
    assignment: anAssignment({ issue, checkout: { sha: "abc" } }),
    report: { result: { summary: text }, usage, changes: [{ path: text }], notes: [text] },
    repositoryUrl: "https://github.example/acme/shop.git",
  });
  expect(summary.trim()).not.toMatch(/<img|\n\n|javascript/);
  expect(summary).toContain('href="https://github.example/acme/shop/commit/abc"');
});
