import type { Mutation, OldTest, Proof, TestRun } from "../../../action/protocol/proof.ts";
import { clip } from "../../text/shorten.ts";
import { count, listedUpTo } from "../../text/words.ts";
import { type Draft, type Finding, identified } from "./finding.ts";
import type { Claim, ProofPlan } from "./plan.ts";

export type Judgement =
  | { kind: "proved" }
  /** Nothing was learned about the change. */
  | { kind: "broken"; run?: TestRun }
  | { kind: "failing"; run: TestRun }
  | { kind: "unproved"; claims: Claim[] };

/** With no names to go by, the command's outcome counts. One that hangs without the change has failed first too. */
function proves(suite: Proof["suites"][number] | undefined): boolean {
  const outcome = suite?.base?.outcome;
  if (suite?.proving) return suite.proving.length > 0 && outcome !== "broken";
  return outcome === "failed" || outcome === "timed-out";
}

export function judgeProof({ brief, claims }: ProofPlan, { suites }: Proof): Judgement {
  if (suites.length < brief.suites.length) return { kind: "broken" };
  const heads = suites.map(({ head }) => head);
  const unstarted = heads.find(({ outcome }) => outcome === "broken");
  if (unstarted) return { kind: "broken", run: unstarted };
  const failing = heads.find(({ outcome }) => outcome !== "passed");
  if (failing) return { kind: "failing", run: failing };

  const open = claims.filter((claim) => !claim.suites.some((index) => proves(suites[index])));
  const bases = open.flatMap((claim) => claim.suites.map((index) => suites[index]?.base));
  const unknown = bases.findIndex((run) => !run || run.outcome === "broken");
  if (unknown >= 0) return { kind: "broken", run: bases[unknown] };
  return open.length > 0 ? { kind: "unproved", claims: open } : { kind: "proved" };
}

const SURVIVORS_SHOWN = 5;

export const sourceOf = (claims: Claim[]) => claims.flatMap(({ source }) => source);

export const killsNothing = ({ mutation }: Proof) =>
  mutation !== undefined && mutation.killed === 0 && mutation.survived > 0;

export function whyFailing({ outcome }: TestRun): string {
  if (outcome === "empty") return "The runner found no test in the changed test files.";
  return `The changed tests ${outcome === "timed-out" ? "do not finish" : "fail"} with the change.`;
}

const FATES: Record<OldTest["now"], string> = {
  fails: "passed on the base, and as the base has it, fails with the new code",
  unloaded: "passed on the base, and as the base has it, does not compile, load or finish with the new code",
  skipped: "passed on the base, and is now skipped",
  gone: "passed on the base, and no longer runs",
  renamed: "no longer runs under that name. Check that the edited tests cover it",
};

/** One finding for a test with all its cases, and one for all the tests that could not start. */
function aboutOldTests({ tests, more }: NonNullable<Proof["old"]>, refactor: boolean): Draft[] {
  const groups = new Map<string, OldTest[]>();
  for (const test of tests) {
    const key = test.now === "unloaded" ? test.now : `${test.now} ${test.path} ${test.line ?? test.name}`;
    groups.set(key, [...(groups.get(key) ?? []), test]);
  }
  const drafts = [...groups.values()].flatMap(([first, ...others]): Draft[] => {
    if (!first) return [];
    const { name, now, path, line, on_head } = first;
    const breaks = refactor && (now === "fails" || now === "unloaded");
    const likewise =
      others.length > 0
        ? ` The same goes for ${listedUpTo(
            3,
            others.map((one) => clip(one.name, 60)),
          )}.`
        : "";
    if (on_head)
      return [
        { level: "block", message: `The test ${name} passed on the base, and now fails.${likewise}`, path, line },
      ];
    const message = `${breaks ? "A refactor must pass the base's tests unchanged. " : ""}The test ${name} ${FATES[now]}.${likewise}`;
    return [{ level: breaks ? "block" : now === "renamed" ? "note" : "explain", message, path, line }];
  });
  const rest: Draft = { level: "note", message: `${count(more, "more test")} of the base went the same ways.` };
  return more > 0 ? [...drafts, rest] : drafts;
}

function aboutMutants({ killed, survived, untried, survivors, old_code_failed }: Mutation): Draft[] {
  const edit = ({ from, to }: Mutation["survivors"][number]) =>
    /^(pass|\{\})$/.test(to) ? `\`${clip(from, 80)}\` is removed` : `\`${clip(from, 80)}\` becomes \`${clip(to, 80)}\``;
  const onePerLine = survivors.filter(
    (one, at) => survivors.findIndex(({ path, line }) => path === one.path && line === one.line) === at,
  );
  const drafts = onePerLine.slice(0, SURVIVORS_SHOWN).map(
    (one): Draft => ({
      level: "note",
      message: `The new tests still pass when ${edit(one)}.`,
      path: one.path,
      line: one.line,
    }),
  );
  if (killed === 0 && survived > 0) {
    const { path, line } = survivors[0] ?? {};
    const message =
      "The new tests notice no mutant: they pass however the changed lines are broken. Assert what the code does.";
    // A test that fails on the code as it was has told two versions apart, though not these.
    drafts.unshift({ level: old_code_failed || untried > 0 ? "explain" : "block", message, path, line });
  }
  if (untried > 0)
    drafts.push({
      level: "note",
      message: `There was no time for ${untried} of ${count(killed + survived + untried, "mutant")}. tdd.mutation_seconds gives more.`,
    });
  if (killed + survived + untried === 0)
    drafts.push({ level: "note", message: "No mutant of the changed lines could be made and run." });
  return drafts;
}

/** What the base's own tests and the mutants show. */
export function behaviourFindings(proof: Proof, { refactor = false } = {}): Finding[] {
  return identified("tdd", [
    ...(proof.old ? aboutOldTests(proof.old, refactor) : []),
    ...(proof.mutation && !refactor ? aboutMutants(proof.mutation) : []),
    ...(proof.unreached ?? []).map(
      ({ path, line, lines }): Draft => ({
        ...{ level: "note", path, line },
        message: `The change's tests never ran these changed lines: ${lines}.`,
      }),
    ),
    ...(proof.unchecked ?? []).map((message): Draft => ({ level: "note", message })),
  ]);
}

/** What a proof has shown, in a sentence or two. */
export function summaryOf({ brief, claims }: ProofPlan, { suites, mutation }: Proof): string {
  const files = count(brief.suites.flatMap(({ tests }) => tests).length, "file");
  if (claims.length === 0) return `The tests in ${files} passed; no source that needs a test changed.`;
  const named = suites.flatMap(({ proving = [] }) => proving).length;
  const which = named > 0 ? count(named, "test") : `The tests in ${files}`;
  const untried = mutation?.untried ? `, and there was no time for ${mutation.untried} more` : "";
  const mutants = mutation?.killed
    ? ` The tests caught ${mutation.killed} of ${count(mutation.killed + mutation.survived, "fault")} planted in the new lines${untried}.`
    : "";
  return `${which} failed without the change, and passed with it.${mutants}`;
}

/** For a change that `proofFindings` holds nothing against. */
export function whatWasProved(plan: ProofPlan, proof: Proof | undefined, { refactor = false } = {}): string {
  if (!proof) return "The change touches no source that needs a test.";
  if (!refactor) return summaryOf(plan, proof);
  return `Declared a refactor. The base's tests ${proof.old?.ran ? "were" : "could not be"} run against it.`;
}

/** The whole gate as findings, where there is no implementer to send the work back to. */
export function proofFindings(plan: ProofPlan, proof: Proof | undefined, { refactor = false } = {}): Finding[] {
  const block = (message: string, path?: string): Draft => ({ level: "block", message, path });
  const untested = (message: string, path?: string): Draft => ({ ...block(message, path), needsTest: true });
  const some = (paths: string[]) => listedUpTo(10, paths);
  const judgement = proof && judgeProof(plan, proof);
  if (judgement?.kind === "broken" || judgement?.kind === "failing") {
    const { run } = judgement;
    const why =
      judgement.kind === "failing"
        ? whyFailing(judgement.run)
        : "The test command could not run, which proves nothing. Correct tdd.command, or install what it needs.";
    return identified("tdd", [block(run ? `${why}\n$ ${run.command}\n${run.output.slice(-1500)}` : why)]);
  }
  const open = !judgement ? plan.claims : judgement.kind === "unproved" ? judgement.claims : [];
  const drafts = open.map(({ source, suites }): Draft => {
    if (refactor)
      return {
        level: "note",
        message: `Declared a refactor: no test fails without the change to ${some(source)}.`,
        path: source[0],
      };
    if (suites.length > 0)
      return untested(`No test fails without the change to ${some(source)}, and passes with it.`, source[0]);
    if (plan.unrunnable.length > 0)
      return block(`No command runs ${some(plan.unrunnable)}. Set tdd.command or tdd.projects.`, plan.unrunnable[0]);
    return untested(`No new or changed test covers ${some(source)}.`, source[0]);
  });
  return [...identified("tdd", drafts), ...(proof ? behaviourFindings(proof, { refactor }) : [])];
}
