import type { Proof, TestRun } from "../../../action/protocol/proof.ts";
import { Work } from "../../../action/protocol/results.ts";
import { digest } from "../../digest.ts";
import { entries, epochOf } from "../../engine/ledger.ts";
import { defineStep, gateOptions, pullOf, type StepContext } from "../../engine/step.ts";
import { type GateRecord, pass, RETRY, type Verdict } from "../../engine/verdict.ts";
import { work } from "../../engine/work.ts";
import { code, fenced, inertLine } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { listedUpTo, paragraphs } from "../../text/words.ts";
import { ACCEPTANCE, judgeFindings } from "./explain.ts";
import { behaviourFindings, judgeProof, killsNothing, sourceOf, summaryOf, whyFailing } from "./judge.ts";
import { type Claim, needsRun, planProof } from "./plan.ts";

const CONFIG = "`.github/legion.yml` on the default branch";
const OR_DECLARE =
  "If behaviour is unchanged, so that no test could fail first, say why in your result's `refactor` field. " +
  "Reviewers and the approver will see that.";

const STRENGTHEN = "The tests do not show that the change works. Have them assert what it does, on several inputs.";
const KEEP_BEHAVIOUR =
  "Restore what these tests expect. If behaviour was meant to change, it is no refactor: add a test that fails without the change.";
const MEASURES_COVERAGE = /-cov|\b(coverage|jacoco|c8|nyc)\b/;
const PROVED = { revision: "proved", value: undefined };

function some(paths: string[], show = (path: string) => path): string {
  return listedUpTo(10, paths.map(show));
}

export const tddStep = defineStep({
  name: "tdd",
  reads: ["change"],
  options: gateOptions({}),
  needs: ["change"],
  provides: "tdd",
  early: true,
  returns: { to: "change", rounds: 3 },
  acceptance: ACCEPTANCE,
  // A reviewer that started beside the proof would not hear which lines it never ran.
  comesFirst: ({ tdd, codebase }) =>
    codebase.coverage && [tdd, ...tdd.projects].some(({ command = "" }) => MEASURES_COVERAGE.test(command)),

  decide(context) {
    const { head } = pullOf(context);
    const { files, complete } = context.see("changedFiles");
    if (!complete) {
      const reason = "The change has 3,000 files or more. GitHub lists no more, so its tests cannot all be found.";
      return { kind: "escalate", cause: head, reason, remedy: "Split the change, or merge it yourself." };
    }
    const { tdd, codebase } = context.config;
    const plain = planProof(files, tdd, codebase.lessons_folder);
    const declared = plain.claims.length > 0 ? declaredRefactor(context) : undefined;
    const plan = declared ? planProof(files, tdd, codebase.lessons_folder, { refactor: true }) : plain;
    // The files are read only when the answer would otherwise be no.
    const needTests = (claims: Claim[]) => claims.filter(({ source }) => !context.see("inert", source));
    const untested = needTests(plan.claims.filter(({ suites }) => suites.length === 0));
    if (untested.length > 0 && !declared) return withoutTests(context, untested, plan.unrunnable);
    if (untested.length === 0 && !needsRun(plain))
      return pass("The change touches no source that needs a test.", PROVED, { sha: head });
    if (declared && !needsRun(plan)) return asRefactor(context, declared, { claims: untested, record: { sha: head } });

    const { brief } = plan;
    // A proof that an older Legion asked for had a plainer brief. It stands if it ran the same tests.
    const testsOf = (asked: unknown) => digest((asked as typeof brief).suites.map(({ tests }) => tests));
    const older = context.runs.findLast(
      ({ request, status, sha }) =>
        request.role === "prover" &&
        !request.revisions &&
        (status === "succeeded" || status === "running") &&
        context.sameHeads.includes(sha) &&
        testsOf(request.brief) === testsOf(brief),
    );
    const ask = (attempt: number) => {
      const named = (attempt === 0 && older?.request.brief) || brief;
      return work(context, { role: "prover", brief, variant: digest(named, context.config.setup, attempt) });
    };
    // A proof stands. One that showed nothing is sought again after each `/legion retry`.
    let attempt = 0;
    const learnedNothing = (tried: ReturnType<typeof ask>) =>
      "run" in tried &&
      tried.run.epoch < epochOf(context.ledger) &&
      judgeProof(plan, tried.run.result).kind === "broken";
    while (learnedNothing(ask(attempt))) attempt++;
    const progress = ask(attempt);
    if ("verdict" in progress) return progress.verdict;

    const { run } = progress;
    const judgement = judgeProof(plan, run.result);
    if (judgement.kind === "broken") return couldNotStart(run.id, judgement.run);
    if (judgement.kind === "failing") return failingOnHead(run.id, judgement.run);
    const evidence = run.result.suites.map(({ head: green, base }) => ({
      label: `${clip(green.command, 200)}: ${base ? `${base.outcome} on the base, ` : ""}passed on the head`,
      url: run.url,
    }));
    const record = { sha: run.sha, evidence, inCase: "Proof" };
    const proof = run.result;
    const open = judgement.kind === "unproved" ? needTests(judgement.claims) : [];
    if (declared && (open.length > 0 || killsNothing(proof)))
      return asRefactor(context, declared, {
        claims: open.length > 0 ? open : plan.claims,
        record,
        proof,
        cause: run.id,
      });
    if (open.length === 0) {
      const excused = judgement.kind === "unproved" ? judgement.claims : [];
      const passed = summaryOf({ ...plan, claims: plan.claims.filter((claim) => !excused.includes(claim)) }, proof);
      const outcome = { cause: run.id, advice: STRENGTHEN, passed, record, handoff: PROVED };
      return judgeFindings(context, behaviourFindings(proof), outcome);
    }
    const tests = brief.suites.flatMap((suite) => suite.tests);
    const feedback = [
      `The changed tests (${some(tests)}) do not fail without the change to ${some(sourceOf(open))}, ` +
        "so they prove nothing about it. A skipped test does not count, nor does an old one whose file merely fails to load. " +
        `Write one that fails on the base's code. ${OR_DECLARE}`,
    ];
    return {
      kind: "redo",
      cause: run.id,
      reason: "The changed tests do not fail without the change.",
      feedback,
      mayAnswer: true,
    };
  },
});

interface Refactor {
  by: string;
  why: string;
}

/** A declaration outlives later rounds, which mostly mend something else. */
function declaredRefactor({ runs, ledger }: StepContext): Refactor | undefined {
  const own = runs.filter(
    ({ request, status }) =>
      request.resumes === "implementer" && request.writes === "anywhere" && status === "succeeded",
  );
  const latest = own.at(-1);
  const returns = entries(ledger, "return").filter(({ to }) => to === latest?.step);
  // What a person has asked for since, like new requirements, may well be new behaviour.
  const asked = returns.findLastIndex(({ from, byPerson }) => from === "person" || byPerson);
  const declared = own.flatMap((run) => {
    const counts = run.request.returns > asked && digest(run.request.handoffs) === digest(latest?.request.handoffs);
    const why = counts ? Work.safeParse(run.result).data?.refactor?.trim() : undefined;
    return why ? [{ by: run.agent?.name ?? "the implementer", why: clip(why, 1000) }] : [];
  });
  return declared.at(-1);
}

function asRefactor(
  context: StepContext,
  { by, why }: Refactor,
  { claims, record, proof, cause }: { claims: Claim[]; record: GateRecord; proof?: Proof; cause?: string },
): Verdict {
  const what = `Declared a refactor: no test fails without the change to ${some(sourceOf(claims))}`;
  const value = { refactor: why, note: `${what}. Check that behaviour is unchanged.` };
  const tried = proof?.old?.ran
    ? "The base's tests were run against it"
    : "The base's tests could not be run against it";
  return judgeFindings(context, proof ? behaviourFindings(proof, { refactor: true }) : [], {
    cause,
    advice: KEEP_BEHAVIOUR,
    passed: `Declared a refactor, so no test failed first. ${tried}. Its reason: ${inertLine(clip(why, 200))}`,
    handoff: { revision: digest(why), value },
    record: { ...record, overrules: [{ what, by, why }] },
  });
}

function withoutTests(context: StepContext, claims: Claim[], unrunnable: string[]): Verdict {
  const cause = `untested:${pullOf(context).head}`;
  if (unrunnable.length > 0) {
    const reason = `Legion has no command that runs ${some(unrunnable, code)}.`;
    return {
      kind: "escalate",
      cause,
      reason,
      remedy: `Set \`tdd.command\`, or add one of \`tdd.projects\`, in ${CONFIG}.`,
    };
  }
  const source = sourceOf(claims);
  const feedback = [
    `The change to ${some(source)} comes with no new or changed test. ` +
      `Add one that fails without the change and passes with it. ${OR_DECLARE}`,
  ];
  return {
    kind: "redo",
    cause,
    reason: `No new or changed test covers ${some(source, code)}.`,
    feedback,
    mayAnswer: true,
  };
}

function couldNotStart(cause: string, run: TestRun | undefined): Verdict {
  const reason = run
    ? paragraphs(
        "The test command could not run, which proves nothing.",
        fenced(`$ ${run.command}\n${run.output.slice(-3000)}`),
      )
    : "The worker's proof leaves out a test run that it was asked for.";
  const remedy = `Correct \`tdd.command\`, or have \`setup\` install what it needs, in ${CONFIG}; or say ${RETRY}.`;
  return { kind: "escalate", cause, reason, remedy };
}

function failingOnHead(cause: string, run: TestRun): Verdict {
  const reason = whyFailing(run);
  return { kind: "redo", cause, reason, feedback: [`${reason}\n\n$ ${run.command}\n${run.output}`] };
}
