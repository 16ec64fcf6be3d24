import {
  LONGEST_NAME,
  MOST_LISTED,
  type OldTest,
  type OldTestsBrief,
  type Proof,
  type Suite,
} from "../protocol/proof.ts";
import { type Change, editedIn } from "./change.ts";
import { byId, idOf, type TestCase } from "./reports.ts";
import { type Bench, MOST_SELECTED, type Ran, runSuite, together } from "./run-tests.ts";

const QUICK_MS = 30_000;
/** These hold the tests' settings, and also what the new code may need in order to build. */
const MANIFEST =
  /(^|\/)(package\.json|pyproject\.toml|Cargo\.toml|pom\.xml|[\w-]+\.gradle(\.kts)?|tsconfig[^/]*\.json)$/;

interface Given {
  change: Change;
  brief: OldTestsBrief;
  revert: string[];
  /** The change's own tests, with its code and without. */
  heads: Ran[];
  bases: Ran[];
}

export interface OldTests {
  old?: Proof["old"];
  /** The names that the base's tests have, if they are known. */
  names?: Set<string>;
  unchecked: string[];
}

const hasRun = ({ run, cases }: Ran) => run.outcome === "passed" || run.outcome === "failed" || cases.length > 0;

/** Runs the base's tests, with its fixtures and settings, against the new code. Finds those that no longer pass. */
export async function runOldTests(given: Given, plain: Bench): Promise<OldTests> {
  const { change, brief, revert } = given;
  // Or uv would bring the environment in line with the base's manifest.
  const bench = { ...plain, env: { ...plain.env, UV_NO_SYNC: "1" } };
  const unchecked: string[] = [];
  const runner =
    (suites: Suite[], whole: boolean) =>
    (title: string, { timeoutMs = bench.timeoutMs, only }: { timeoutMs?: number; only?: TestCase[] } = {}) =>
      bench.log.group(title, async () => {
        const all: Ran[] = [];
        for (const suite of suites) all.push(await runSuite(suite, { ...bench, timeoutMs }, { whole, only }));
        return together(all);
      });
  const withNewCode = async (run: ReturnType<typeof runner>, options?: Parameters<typeof run>[1]) => {
    const attempt = (paths: string[]) =>
      change.withBase(paths, () => run("The base's tests, with the change", options), {
        paths: revert,
        tests: "base",
      });
    const ran = await attempt(brief.restore);
    const mayLackPackages =
      ran.run.outcome === "failed" && ran.cases.length === 0 && brief.restore.some((path) => MANIFEST.test(path));
    return mayLackPackages ? attempt(brief.restore.filter((path) => !MANIFEST.test(path))) : ran;
  };

  let run = runner(brief.whole, true);
  let now =
    brief.whole.length > 0
      ? await withNewCode(run, { timeoutMs: brief.whole_if_quick ? Math.min(QUICK_MS, bench.timeoutMs) : undefined })
      : undefined;
  const whole = now !== undefined && hasRun(now) && now.run.outcome !== "timed-out";
  if (now && !whole) {
    if (now.run.outcome !== "empty")
      unchecked.push(
        `The base's whole test suite ${now.run.outcome === "timed-out" ? "took too long" : "could not start"}, so tests in files that the change leaves alone were not run.`,
      );
  }
  if (!whole) {
    run = runner(brief.suites, false);
    if (brief.suites.length === 0)
      return { old: now && { ran: false, tests: [], more: 0 }, names: new Set(), unchecked };
    now = await withNewCode(run);
  }
  if (!now) return { unchecked };

  // What passes with the new code needs no second opinion.
  const skipped = now.cases.filter(({ status }) => status !== "passed");
  const isGreen = now.run.outcome === "passed" && now.cases.length > 0;
  const only = isGreen && skipped.length <= MOST_SELECTED ? skipped : undefined;
  const again =
    only?.length === 0
      ? now
      : await change.withBase([...new Set([...brief.restore, ...revert])], () =>
          run("The base's tests, without the change", { only }),
        );
  const before = only ? { ...now, cases: [...now.cases, ...again.cases] } : again;
  if (before.cases.length === 0) {
    const ran = before.run.outcome === "passed";
    if (!ran && before.run.outcome !== "empty")
      unchecked.push(
        "The base's tests do not pass on the base itself, and name no results, so they show nothing of the change.",
      );
    const fails = ran && now.run.outcome !== "passed";
    const tests: OldTest[] = fails ? [{ name: now.run.command.slice(0, LONGEST_NAME), now: "fails" }] : [];
    return { old: { ran, tests, more: 0 }, unchecked };
  }

  const edited = brief.suites.flatMap(({ tests }) => tests);
  const onHead = !whole
    ? given.heads.flatMap(({ cases }) => cases)
    : brief.restore.length + edited.length === 0
      ? now.cases
      : (await run("All tests, with the change")).cases;
  const isEdited = await editedIn(change, "base", edited);
  let deletes = false;
  for (const path of edited) deletes ||= (await change.text("head", path)) === undefined;
  // The package of a deleted file may not have run on the head, though its other tests are still there.
  const untouched = deletes && !whole ? now.cases.filter(({ title }) => !isEdited(title)) : [];
  const suspects = compare({
    before: before.cases,
    now: now.cases,
    onHead: [...untouched, ...onHead],
    failedFirst: given.bases.flatMap(({ cases }) => cases).filter(({ status }) => status === "failed"),
    isEdited,
  });
  // One that the change leaves alone may just be flaky, and gets a second try.
  const doubtful = suspects.flatMap(({ test, now }) => (now === "fails" && !isEdited(test.title) ? test : []));
  const isWorthIt = doubtful.length > 0 && doubtful.length <= MOST_SELECTED;
  const retried = byId(isWorthIt ? (await withNewCode(run, { only: doubtful })).cases : []);
  const flaky = doubtful.filter((test) => retried.get(idOf(test))?.status === "passed");
  if (flaky.length > 0) {
    const list = flaky.map(({ name }) => name).join(", ");
    unchecked.push(`These old tests failed once with the change, and then passed: ${list}`.slice(0, 1000));
  }
  const found = suspects.filter(({ test }) => !flaky.includes(test));
  const tests: OldTest[] = [];
  const asTheyAre = byId(onHead);
  for (const { test, now } of found.slice(0, MOST_LISTED)) {
    const on_head = asTheyAre.get(idOf(test))?.status === "failed" || undefined;
    tests.push({ name: test.name.slice(0, LONGEST_NAME), now, on_head, ...(await placeOf(test, change, edited)) });
  }
  const names = new Set([...before.cases, ...now.cases].map(({ name }) => name));
  return { old: { ran: true, tests, more: found.length - tests.length }, names, unchecked };
}

interface Results {
  /** The base's tests on the base's code, and on the new code. */
  before: TestCase[];
  now: TestCase[];
  /** The head's tests on the new code, and those of them that failed on the base's. */
  onHead: TestCase[];
  failedFirst: TestCase[];
  isEdited(title: string): boolean;
}

/** What has become of each test that passed on the base, unless it still runs and passes. */
export function compare({ isEdited, ...results }: Results): { test: TestCase; now: OldTest["now"] }[] {
  const [before, now, onHead] = [byId(results.before), byId(results.now), byId(results.onHead)];
  const failedFirst = byId(results.failedFirst);
  const arrivals = [...onHead].filter(([id, { status }]) => status === "passed" && !before.has(id));
  const arrived = new Set(arrivals.map(([, { name }]) => name));
  const successors = arrivals.filter(([id]) => !failedFirst.has(id)).length;
  const fateOf = (test: TestCase): OldTest["now"] | undefined => {
    const [withNewCode, asItIs] = [now.get(idOf(test))?.status, onHead.get(idOf(test))?.status];
    if (withNewCode === "failed") return "fails";
    if (withNewCode === "skipped" || asItIs === "skipped") return "skipped";
    if (!withNewCode) return "unloaded";
    return asItIs || arrived.has(test.name) ? undefined : "gone";
  };
  const found = [...before.values()].flatMap((test) => {
    const fate = test.status === "passed" && fateOf(test);
    return fate ? [{ test, now: fate }] : [];
  });
  const rewritten = found.filter(({ test, now }) => now === "gone" && isEdited(test.title));
  if (successors > 0) for (const one of rewritten) one.now = "renamed";
  // Go fails a test along with its subtest.
  const gravity: OldTest["now"][] = ["fails", "skipped", "gone", "unloaded", "renamed"];
  return found
    .filter(({ test, now }) => !found.some((other) => other.now === now && other.test.name.startsWith(`${test.name}/`)))
    .sort(
      (a, b) =>
        gravity.indexOf(a.now) - gravity.indexOf(b.now) ||
        Number(isEdited(b.test.title)) - Number(isEdited(a.test.title)),
    );
}

/** Few reports say where a test is written. */
async function placeOf(
  { title, group }: TestCase,
  change: Change,
  edited: string[],
): Promise<Pick<OldTest, "path" | "line">> {
  const hits = (await change.search(title)).filter(({ text }) => /\b(def|func|fn|void|fun|it|test)\b/.test(text));
  const inGroup = ({ path }: { path: string }) =>
    group.replaceAll("/", ".").includes(path.replace(/^.*\/|\.\w+$/g, ""));
  const hit =
    hits.find((one) => edited.includes(one.path) && inGroup(one)) ??
    hits.find(({ path }) => edited.includes(path)) ??
    hits.find(inGroup) ??
    hits[0];
  return hit ? { path: hit.path, line: hit.line } : { path: edited.length === 1 ? edited[0] : undefined };
}
