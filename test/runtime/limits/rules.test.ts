import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LARGEST_FILE_BYTES } from "../../../action/codebase/build.ts";
import { readLessons } from "../../../action/codebase/lessons/read.ts";
import { LIMITS } from "../../../action/protocol/limits.ts";
import { parseResult } from "../../../action/protocol/results.ts";
import { checkResult } from "../../../action/run/result.ts";
import { Secrets } from "../../../action/secrets.ts";
import { parseYaml } from "../../../app/config/yaml-tree.ts";
import { issueTooLong } from "../../../app/engine/holds.ts";
import { graphFaults } from "../../../app/features/graph/faults.ts";
import { parseCommand } from "../../../app/runtime/commands/parse.ts";
import { mistakeIn } from "../../../app/runtime/commands/usage.ts";
import { refusals } from "../../../app/runtime/workers/change-policy.ts";
import { pathProblem } from "../../../app/runtime/workers/path-policy.ts";
import { COMMANDS, parseConfig } from "../../support/product.ts";
import { STATED } from "./page.ts";

const times = (amount, item) => Array.from({ length: amount }, () => item);
const inYaml = (text) => parseYaml(text).message;
const inConfig = (text) => parseConfig(text).errors?.[0].message;
const inResult = (role, fields) => parseResult(role, { summary: "", ...fields }).problem;
const inChange = async (changes) => (await refusals(changes, "anywhere"))[0];
const aFile = (path, bytes) => ({ path, mode: "100644", base64: Buffer.alloc(bytes).toString("base64") });

const COMMAND = "\n\n/legion why";
/** In a comment that ends with a command. */
const inComment = (text) => mistakeIn(parseCommand(text + COMMAND), COMMANDS);

function inTask(fields) {
  const task = { id: "a", title: "A", spec: "A", depends_on: [], files: [], ...fields };
  return graphFaults([task], { tasks: 1, filesPerTask: 1, deeper: false })[0];
}

function inLesson(bytes) {
  const root = mkdtempSync(join(tmpdir(), "legion-limits-"));
  mkdirSync(join(root, "docs/solutions"), { recursive: true });
  writeFileSync(join(root, "docs/solutions/a.md"), "---\ntitle: A\n---\n".padEnd(bytes, "a"));
  const [warning] = readLessons(root).warnings;
  rmSync(root, { recursive: true });
  return warning;
}

const TANGLED = /too long or too tangled/;

/** For each input: the refusal of one of that size, and what it must say. */
const PROBES = {
  "Config file": [(size) => inYaml("#".repeat(size)), /larger than 256 KB/],
  "Config values": [
    (size) => inYaml(`- &a [${times(190, 1)}]\n- [${times(99, "*a")}]\n${"- 1\n".repeat(size - 19_201)}`),
    /20000/,
  ],
  "Config nesting": [(size) => inYaml(`${"[".repeat(size)}1${"]".repeat(size)}`), /nested too deeply/],
  "Characters in an issue": [(size) => issueTooLong({ body: "a".repeat(size) })?.reason, /limit is 150000/],
  "Characters of Markdown": [(size) => inComment(`~~~\n${"a".repeat(size - 8 - COMMAND.length)}\n~~~`), TANGLED],
  "Lines of Markdown": [(size) => inComment(`~~~${"\n".repeat(size - 3)}~~~`), TANGLED],
  "Markdown marks": [(size) => inComment("@".repeat(size).replace(/@{100}/g, "$&\n\n")), TANGLED],
  "Markdown indentation": [(size) => inComment(`${">".repeat(size)}a`), TANGLED],
  Result: [
    (size) =>
      checkResult({ assignment: { role: "retro" }, secrets: new Secrets() }, { summary: "a".repeat(size - 14) })
        .problem,
    /limit of 2097152 bytes/,
  ],
  "Acceptance criteria": [(size) => inResult("architect", { criteria: times(size, "a") }), /200 items/],
  "Steps in a plan": [(size) => inResult("planner", { steps: times(size, { title: "a", files: [] }) }), /200 items/],
  "Findings in a review": [
    (size) => inResult("reviewer", { findings: times(size, { severity: "note", title: "a", body: "" }) }),
    /2000 items/,
  ],
  "Files in a change": [
    (size) => inChange(times(size).map((_, at) => ({ path: `${at}`, deleted: true }))),
    /limit is 3000/,
  ],
  "Bytes in a path": [(size) => pathProblem("a/".repeat(2000).padEnd(size, "a")), /too long/],
  "Tasks in a graph": [(size) => inConfig(`graph: { max_tasks: ${size} }`), /500/],
  "Levels of graphs": [(size) => inConfig(`graph: { max_depth: ${size} }`), /4/],
  "Characters in a task's title": [(size) => inTask({ title: "a".repeat(size) }), /200 characters/],
  "Characters in a task's spec": [(size) => inTask({ spec: "a".repeat(size) }), /spec 20000/],
  Lesson: [inLesson, /larger than 64 KiB/],
};

/** Too costly to try at the limit itself. */
const CONSTANTS = {
  "One changed file": LIMITS.fileBytes,
  "Whole change": LIMITS.changeBytes,
  "Indexed file": LARGEST_FILE_BYTES,
};

const stated = STATED.Content;

test("the page states exactly the limits that are tried here", () => {
  expect(Object.keys(stated).sort()).toEqual(Object.keys({ ...PROBES, ...CONSTANTS }).sort());
  expect(stated).toMatchObject(CONSTANTS);
});

test.each(Object.entries(PROBES))("%s: taken at the limit, and refused just past it", async (input, [probe, words]) => {
  expect(await probe(stated[input])).toBeUndefined();
  expect(await probe(stated[input] + 1)).toMatch(words);
});

test("a file or a change that is too large is refused with its limit", async () => {
  expect(await inChange([aFile("a", LIMITS.fileBytes + 1)])).toContain("the limit is 10 MiB");
  const quarter = aFile("a", LIMITS.changeBytes / 4);
  expect(await inChange([...times(4, quarter), aFile("b", 1)])).toContain("the limit is 40 MiB");
});
