import { unreachedBy } from "../codebase/worker/unreached.ts";
import { LONGEST_NAME, MOST_LISTED, type Proof, ProofBrief, type Suite } from "../protocol/proof.ts";
import { Change, type Checkout, editedIn } from "./change.ts";
import { mutate, type Witness } from "./mutate.ts";
import { runOldTests } from "./old-tests.ts";
import { byId, idOf, type TestCase } from "./reports.ts";
import { type Bench, MOST_SELECTED, type Ran, runSuite } from "./run-tests.ts";

export interface ProveOptions extends Omit<Bench, "timeoutMs"> {
  assignment: { brief: unknown; codebase?: { coverage: boolean } };
  repository: Checkout;
}

/** Mutation ends once the proof has taken this many times as long as its three plain runs, or after `atLeastMs`. */
const BUDGET = { times: 2.2, atLeastMs: 3000 };

const MOST_ROUNDS = 4;

const passed = ({ run }: Ran) => run.outcome === "passed";

/** Runs the change's tests with and without its code, the base's tests with it, and mutants. The App judges. */
export async function prove({ assignment, repository, ...given }: ProveOptions): Promise<Proof> {
  const brief = ProofBrief.parse(assignment.brief);
  const { suites, revert } = brief;
  const aside: TestCase[] = [];
  const bench = { ...given, aside, timeoutMs: brief.timeout_minutes * 60_000 };
  const runAll = (title: string) =>
    bench.log.group(title, async () => {
      const runs: Ran[] = [];
      for (const suite of suites) runs.push(await runSuite(suite, bench));
      return runs;
    });

  const startedAt = Date.now();
  const heads = await runAll("The tests, with the change");
  const change = await Change.of(repository);
  const { unreached, problems = [] } =
    (assignment.codebase?.coverage !== false &&
      (await unreachedBy({ repository, change, paths: revert, since: startedAt }))) ||
    {};
  for (const [index, suite] of suites.entries()) {
    let head = heads[index];
    // A Go test that panics hides those after it, so there may be more each time.
    for (let round = 0; head && !passed(head); round++) {
      const failing: TestCase[] =
        round < MOST_ROUNDS ? await failingAlready({ change, brief, suite, head }, bench) : [];
      if (failing.length === 0)
        return proofOf(heads.with(index, await blamed({ change, brief, suite, head }, bench)), []);
      aside.push(...failing);
      head = await bench.log.group("The tests, less those that fail on the base too", () => runSuite(suite, bench));
      heads[index] = head;
    }
  }
  const turnedAt = Date.now();
  const bases =
    revert.length > 0 && suites.length > 0
      ? await change.withBase(revert, () => runAll("The tests, without the change"), { paths: revert, tests: "head" })
      : [];
  // The first run may have compiled everything, so the third is taken to be like the second.
  const plainMs = turnedAt - startedAt + 2 * (Date.now() - turnedAt);
  const oldAt = Date.now();
  const {
    old,
    names,
    unchecked = [],
  } = brief.old ? await runOldTests({ change, brief: brief.old, revert, heads, bases }, bench) : {};

  // The whole suite's time says nothing of the changed tests', and is not taken from their mutants.
  const wholeMs = brief.old?.whole.length ? Date.now() - oldAt : 0;
  if (aside.length > 0) {
    const list = aside.map(({ name }) => name).join(", ");
    unchecked.push(`These fail on the base too, and were left aside: ${list}`.slice(0, 1000));
  }

  const provings: (TestCase[] | undefined)[] = [];
  const witnesses: Witness[] = [];
  for (const [index, suite] of suites.entries()) {
    const [head, base] = [heads[index], bases[index]];
    if (!head || !base) continue;
    const isEdited = await editedIn(change, "head", suite.tests);
    // These runners take whole packages, so a new file's run has old tests in it too.
    const byPackage = suite.tests.some((path) => /\.(go|rs|java|kt)$/.test(path));
    const isNew = (name: string) => (names?.size ? !names.has(name) : !byPackage);
    const named = head.cases.length + base.cases.length > 0 || (head.reports && Boolean(names?.size));
    const proving = named ? provingTests({ head, base, isNew, isEdited }) : undefined;
    provings[index] = proving;
    if (!named)
      unchecked.push(
        `\`${head.run.command.slice(0, 200)}\` reports on no test by name, so only its exit status was read.`,
      );
    if (proving ? proving.length === 0 : passed(base)) continue;
    // A new test that passes on the base too, such as that of a case which must keep working, also kills mutants.
    const others = head.cases.filter(
      ({ name, title, status }) => status === "passed" && !names?.has(name) && isEdited(title),
    );
    const own = proving && [...byId([...proving, ...others]).values()];
    const { ran, ...witness } = await bench.log.group("The tests, with the change again", () =>
      confirm(suite, own, bench),
    );
    if (!passed(ran)) return proofOf(heads.with(index, ran), bases);
    witnesses.push(witness);
  }

  unchecked.push(...problems.slice(0, 3));
  const proof = { ...proofOf(heads, bases, provings), unreached };
  if (!brief.mutate || witnesses.length === 0) return { ...proof, old, unchecked };
  const { paths, seconds } = brief.mutate;
  const until =
    seconds === undefined
      ? Math.max(startedAt + wholeMs + BUDGET.times * plainMs, Date.now() + BUDGET.atLeastMs)
      : Date.now() + seconds * 1000;
  const mutation = await bench.log.group("Mutants of the changed lines", () =>
    mutate({ change, paths, witnesses, until }, bench),
  );
  let editsCode = false;
  for (const path of paths) editsCode ||= (await change.lines("base", path)).size > 0;
  const ranAndFailed = bases.some((base) =>
    base.cases.length > 0 ? base.cases.some(({ status }) => status === "failed") : !base.reports && !passed(base),
  );
  return { ...proof, old, unchecked, mutation: { ...mutation, old_code_failed: editsCode && ranAndFailed } };
}

/**
 * The tests that pass with the change, and not without it. A file that cannot load without the change takes its old
 * tests along, and those show nothing.
 */
function provingTests(given: {
  head: Ran;
  base: Ran;
  isNew(name: string): boolean;
  isEdited(title?: string): boolean;
}): TestCase[] {
  const { head, base, isNew, isEdited } = given;
  const without = byId(base.cases);
  const turned = [...byId(head.cases).values()].filter(
    (test) => test.status === "passed" && without.get(idOf(test))?.status !== "passed",
  );
  const own = turned.filter((test) => without.has(idOf(test)) || isNew(test.name) || isEdited(test.title));
  // A table or a helper outside any test may have changed. Whether that tests anything is for the mutants to show.
  const mayBeData = isEdited() && !head.cases.some(({ title }) => isEdited(title));
  return own.length === 0 && mayBeData ? turned : own;
}

interface Failure {
  change: Change;
  brief: ProofBrief;
  suite: Suite;
  head: Ran;
}

/** The suite as the base has it, on the base's code. Undefined if the base has no such tests. */
async function onBase({ change, brief, suite }: Failure, bench: Bench, only?: TestCase[]): Promise<Ran | undefined> {
  const tests: string[] = [];
  for (const path of suite.tests) if ((await change.text("base", path)) !== undefined) tests.push(path);
  // Go and Cargo run the tests beside a new file too.
  if (tests.length === 0 && !only) return undefined;
  const run = () => runSuite(tests.length > 0 ? { ...suite, tests } : suite, bench, { only });
  const paths = [...brief.revert, ...(brief.old?.restore ?? [])];
  return change.withBase(paths, () => bench.log.group("What fails, on the base", run));
}

/**
 * A test may need what this machine lacks, such as a browser or a user other than root. Gives the failing tests, if
 * the change touches none of them and all fail on the base.
 */
async function failingAlready(failure: Failure, bench: Bench): Promise<TestCase[]> {
  const { change, suite, head } = failure;
  const only = head.cases.filter(({ status }) => status === "failed");
  const tried = byId(bench.aside);
  if (only.length === 0 || only.length > MOST_SELECTED || only.some((one) => tried.has(idOf(one)))) return [];
  const isEdited = await editedIn(change, "head", suite.tests);
  if (head.run.outcome !== "failed" || only.some(({ title }) => isEdited(title))) return [];
  const before = byId((await onBase(failure, bench, only))?.cases);
  return only.every((one) => before.get(idOf(one))?.status === "failed") ? only : [];
}

/** Tests that cannot be built or loaded here even as the base has them say nothing against the change. */
async function blamed(failure: Failure, bench: Bench): Promise<Ran> {
  const startsNoTest = (ran?: Ran) => ran?.reports && ran.run.outcome === "failed" && ran.cases.length === 0;
  const { head } = failure;
  if (!startsNoTest(head) || !startsNoTest(await onBase(failure, bench))) return head;
  const output = `${head.run.output.slice(-9000)}\nNo test starts on the base either.`;
  return { ...head, run: { ...head.run, outcome: "broken", output } };
}

/** A test that passes only the first time it is run would otherwise seem to depend on the change. */
async function confirm(suite: Suite, proving: TestCase[] | undefined, bench: Bench): Promise<Witness & { ran: Ran }> {
  const attempt = async (only?: TestCase[]) => {
    const startedAt = Date.now();
    const ran = await runSuite(suite, bench, { only });
    return { suite, proving, alone: only !== undefined, ms: Date.now() - startedAt, ran };
  };
  if (!proving || proving.length > MOST_SELECTED) return attempt();
  const alone = await attempt(proving);
  const results = byId(alone.ran.cases);
  // A test may lean on those before it, and a filter may miss.
  return passed(alone.ran) && proving.every((one) => results.get(idOf(one))?.status === "passed") ? alone : attempt();
}

function proofOf(heads: Ran[], bases: Ran[], provings: (TestCase[] | undefined)[] = []): Proof {
  const outcomes = (all: Ran[]) => all.map(({ run }) => run.outcome).join(", ") || "not run";
  return {
    summary: `With the change: ${outcomes(heads)}. Without it: ${outcomes(bases)}.`,
    suites: heads.map(({ run }, index) => ({
      head: run,
      base: bases[index]?.run,
      proving: provings[index]?.slice(0, MOST_LISTED).map(({ name }) => name.slice(0, LONGEST_NAME)),
    })),
  };
}
