import { posix } from "node:path";
import { count } from "../../../../text/words.ts";
import type { Level } from "../../finding.ts";
import type { Change, Found } from "../findings.ts";
import { without } from "../findings.ts";
import { belongsToTests, isTestFile, languageOf } from "../paths.ts";
import { parse } from "../syntax.ts";
import type { Assertion } from "./assertions.ts";
import { compiledTests } from "./compiled.ts";
import { pythonTests } from "./python.ts";
import { scriptTests } from "./script.ts";
import type { TestCase } from "./test-case.ts";

const READERS = {
  python: pythonTests,
  script: scriptTests,
  go: compiledTests,
  rust: compiledTests,
  java: compiledTests,
};

const mayHoldTests = (path: string) => languageOf(path) !== undefined && (belongsToTests(path) || path.endsWith(".rs"));
const parses = (path: string, text?: string) => !text || !mayHoldTests(path) || !parse(path, text).error;

/** Runners of scripts take whole folders, Java's go by annotations, and Rust's tests can be in any file. */
const isCollected = (path: string) => isTestFile(path) || /\.(rs|java)$|(^|\/)tests?\/.*\.[cm]?[jt]sx?$/.test(path);

function casesIn(path: string, text: string | undefined): TestCase[] {
  const language = languageOf(path);
  return text && language && mayHoldTests(path) ? READERS[language](path, parse(path, text)) : [];
}

const IDLE = "has an assertion that is";

const textOf = ({ text }: { text: string }) => text;
const live = ({ assertions }: TestCase) => assertions.filter(({ idle }) => !idle);
const within = (some: string[], all: string[]) => some.length > 0 && some.every((one) => all.includes(one));
const shapes = new WeakMap<TestCase, string>();

function shape(test: TestCase): string {
  const known = shapes.get(test) ?? test.body.replace(/\b[A-Za-z_]\w*(?=\()/g, "f");
  shapes.set(test, known);
  return known;
}

/** The ways to know a test again, the surest first. */
const SAME: ((old: TestCase, now: TestCase) => boolean)[] = [
  (old, now) => old.path === now.path && old.name === now.name && old.body === now.body,
  (old, now) => old.path === now.path && old.name === now.name,
  (old, now) => old.body === now.body,
  (old, now) => old.title === now.title,
  (old, now) =>
    within(live(old).map(textOf), live(now).map(textOf)) && without(old.literals, now.literals).length === 0,
  (old, now) => old.path === now.path && shape(old) === shape(now),
  (old, now) => old.path === now.path && old.literals.length > 1 && within(old.literals, now.literals),
  // Renamed and edited at once. Whatever it lost on the way is then reported as that.
  (old, now) => old.path === now.path && !old.helper && overlap(old.body, now.body) > 0.7,
];

function overlap(one: string, other: string): number {
  const [these, those] = [one.match(/\w+/g) ?? [], other.match(/\w+/g) ?? []];
  return (2 * (these.length - without(these, those).length)) / (these.length + those.length);
}

function pairUp(before: TestCase[], after: TestCase[]): Map<TestCase, TestCase> {
  const pairs = new Map<TestCase, TestCase>();
  const free = new Set(after);
  for (const same of SAME) {
    for (const old of before.filter((one) => !pairs.has(one))) {
      for (const now of free) {
        if (now.helper !== old.helper || !same(old, now)) continue;
        pairs.set(old, now);
        free.delete(now);
        break;
      }
    }
  }
  return pairs;
}

/** Tests that the change deletes, switches off or makes easier to pass. */
export function weakenedTests({ files, deleted }: Change): Found[] {
  const before: TestCase[] = [];
  const after: TestCase[] = [];
  const found: Found[] = [];
  for (const { path, previousPath = path, ...text } of files) {
    // That is reported once, and not as the loss of every test in the file.
    if (!parses(previousPath, text.before) || !parses(path, text.after)) continue;
    before.push(...casesIn(previousPath, text.before).map((one) => ({ ...one, path })));
    const uncollected = isCollected(previousPath) && !isCollected(path);
    // Tests that are moved to a file which no runner collects are as good as gone.
    const hidden = uncollected || (text.before === undefined && !isCollected(path));
    after.push(...casesIn(path, text.after).map((one) => ({ ...one, helper: one.helper || hidden })));
    if (!languageOf(previousPath) && isTestFile(previousPath) && (uncollected || text.after === undefined)) {
      found.push({ kind: "deleted", level: "explain", path, what: "The test file is gone." });
    }
  }
  const pairs = pairUp(before, after);
  const kept = new Set(pairs.values());
  const added = after.filter((one) => !kept.has(one));
  const edited = [...pairs].filter(([old, now]) => old.assertions !== now.assertions);
  const arrived = without(
    [...added, ...edited.map(([, now]) => now)].flatMap(live),
    edited.flatMap(([old, now]) => stayed(old, now)),
    textOf,
  ).map(textOf);

  for (const old of before) {
    const now = pairs.get(old);
    if (now) found.push(...weakenings(old, now, arrived));
    else if (!old.helper && !absorbed(old, after)) found.push(deletion(old, deleted));
  }
  return [...found, ...added.filter((one) => !one.helper).flatMap(exclusive)];
}

function stayed(old: TestCase, now: TestCase): Assertion[] {
  return without(live(old), without(live(old), live(now), textOf), textOf);
}

/** It has become a row of a table. */
function absorbed(old: TestCase, after: TestCase[]): boolean {
  return after.some((now) => !now.helper && now.path === old.path && now.rows && within(old.literals, now.literals));
}

function deletion({ path, name, body }: TestCase, deleted: string[]): Found {
  const stem = (file: string) => posix.basename(file).replace(/^test_|(_test|\.test|\.spec)?\.\w+$/g, "");
  const subject = deleted.find((file) => !belongsToTests(file) && stem(file) === stem(path));
  const note = subject ? ` The change also deletes ${subject}, which it seems to test.` : "";
  return {
    kind: "deleted",
    level: "explain",
    path,
    what: `The test ${name} is gone, or is no longer collected.${note}`,
    content: body,
  };
}

/** Whether a new test counts is for `tdd` to show. This one keeps the others from running. */
function exclusive({ path, line, name, marks }: TestCase): Found[] {
  const mark = marks.find(({ text }) => /^(only|fit|fdescribe)/.test(text));
  const what = `The new test ${name} is marked ${mark?.text}.`;
  return mark ? [{ kind: "skipped", level: "block", path, line, what }] : [];
}

function weakenings(old: TestCase, now: TestCase, arrived: string[]): Found[] {
  const found: Found[] = [];
  const subject = `The ${now.helper ? "helper" : "test"} ${now.name}`;
  const report = (kind: Found["kind"], level: Level, what: string, content?: string) =>
    found.push({ kind, level, path: now.path, line: now.line, what: `${subject} ${what}.`, content });

  const marks = without(now.marks, old.marks, textOf);
  const isOff = marks.some(({ conditional }) => !conditional) && old.marks.every(({ conditional }) => conditional);
  if (marks.length > 0 && !now.helper)
    report("skipped", isOff ? "block" : "explain", `is now marked ${[...new Set(marks.map(textOf))].join(", ")}`);
  const fewer = old.rows && (now.rows ? now.rows.length < old.rows.length : old.body === now.body);
  if (old.rows && fewer) {
    const lost = without(old.rows, now.rows ?? []);
    report("cases", "explain", `no longer lists ${count(lost.length, "case")}: ${lost.join(", ")}`);
  }
  const problem = old.assertions === now.assertions ? undefined : assertionProblem(old, now, arrived);
  // With nothing left that could fail, or an assertion that is kept only for show, the test is gutted.
  const isGutted =
    !now.helper &&
    live(old).length > 0 &&
    (problem?.startsWith(IDLE) || (live(now).length === 0 && !now.body.includes("(")));
  if (problem) report("assertions", isGutted ? "block" : "explain", problem, now.body);
  return found;
}

function assertionProblem(old: TestCase, now: TestCase, arrived: string[]): string | undefined {
  const missing = without(live(old), live(now), textOf);
  const lost = missing.filter(({ text }) => !arrived.includes(text));
  const gained = without(live(now), live(old), textOf);
  const idle = without(now.assertions, old.assertions, (one) => `${one.idle} ${one.text}`).find((one) => one.idle);
  if (idle && (lost.length > 0 || live(now).length === 0)) return `${IDLE} ${idle.idle}: ${idle.text}`;

  const sure = (test: TestCase) => live(test).filter(({ guarded }) => !guarded);
  const unsure = (test: TestCase) => live(test).filter(({ guarded }) => guarded);
  const gainedGuards = without(unsure(now), unsure(old), textOf);
  const guarded = without(sure(old), sure(now), textOf).find(({ text }) =>
    gainedGuards.some((one) => one.text === text),
  );
  if (guarded) return `may now end without reaching ${guarded.text}`;

  const exact = (all: Assertion[]) => all.filter((one) => one.exact);
  const stillChecked =
    gained.length > 0 &&
    within(
      lost.flatMap(({ literals }) => literals),
      now.literals,
    ) &&
    exact(gained).length > 0;
  if (stillChecked) return undefined;
  if (lost.length > gained.length) return `no longer checks ${lost.map(textOf).join("; ")}`;
  if (exact(lost).length > exact(gained).length)
    return `checks less: ${exact(lost)[0]?.text} became ${gained[0]?.text}`;
  return undefined;
}
