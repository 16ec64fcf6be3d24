import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { stepsOf } from "../../app/engine/stages.ts";
import { FEATURES } from "../../app/features.ts";
import { Config } from "../support/product.ts";
import { anySequence, play } from "./events.ts";
import { FOCUSES, REQUIRED_CHECKS, violations } from "./oracle.ts";

/** Set LEGION_TEST_SEQUENCES for a longer search. */
const SEARCH = { seed: 1, numRuns: Number(process.env.LEGION_TEST_SEQUENCES ?? 150) };

const config = Config.parse({
  agents: {
    north: { cli: "command", run: "north", family: "north" },
    south: { cli: "command", run: "south", family: "south" },
  },
  roles: { default: "north", reviewers: FOCUSES.map((focus) => ({ agent: "south", focus })) },
  checks: { required: REQUIRED_CHECKS },
  pipeline: ["approve-requirements", "implement", "checks", "review", "retro", "approve-merge", "merge"],
});

function nothingForbiddenMerges(observe = (_history) => {}) {
  return fc.property(anySequence, (events) => {
    const { history } = play(config, events);
    observe(history);
    const broken = violations(history);
    if (broken.length > 0) throw new Error(`Merged against: ${broken.join(", ")}`);
  });
}

test("whatever happens, in whatever order, nothing merges that the guarantees forbid", () => {
  const merges = [];
  fc.assert(
    nothingForbiddenMerges((history) => history.merged && merges.push(history)),
    SEARCH,
  );

  // A pipeline that merged nothing, or only the plainest cases, would satisfy the property too.
  expect(merges.length / SEARCH.numRuns).toBeGreaterThan(0.25);
  const lastCommits = merges.map(({ commits, merged }) => commits.get(merged).by);
  expect(new Set(lastCommits)).toEqual(new Set(["agent", "person", "retro", "base"]));
  expect(merges.some(({ modelReviews }) => modelReviews.some(({ critical }) => critical))).toBe(true);
  expect(merges.some(({ comments }) => comments.some((one) => one.says === "reject" && one.delivered))).toBe(true);
});

test("a rejected pull request is reworked and merged, and its requirements stay approved", () => {
  const oblige = (times) => Array.from({ length: times }, () => ({ kind: "oblige" }));
  const untilAsked = oblige(6);
  expect(play(config, untilAsked).decision.verdict.needs).toBe("pull-approval");
  const { history, decision } = play(config, [
    ...untilAsked,
    { kind: "say", says: "reject", thread: "pull" },
    ...oblige(6),
  ]);
  expect(history.merged, decision.verdict.reason).toBeDefined();
});

const waveThrough = () => ({ kind: "pass", reason: "Broken on purpose." });

/** The real gate, misled: these parts of its context are replaced. */
const misled = (change) => (context, real) => real({ ...context, ...change(context) });
const misreading = (facet, distort) =>
  misled(({ see }) => ({
    see: (name, ...args) => (name === facet ? distort(see(name, ...args)) : see(name, ...args)),
  }));
const anyCommit = misled(({ sameHeads, ledger }) => ({
  sameHeads: [...sameHeads, ...ledger.filter(({ kind }) => kind === "seen").map(({ sha }) => sha)],
}));
const skippedAsGreen = misreading("checks", (checks) =>
  checks.map((check) => (check.conclusion === "skipped" ? { ...check, conclusion: "success" } : check)),
);
const noFindings = misled(({ runs }) => ({
  runs: runs.map((run) => ({ ...run, result: { ...run.result, findings: [] } })),
}));
const crashAsClean = misled(({ runs }) => {
  const clean = { status: "succeeded", result: { summary: "None.", findings: [] }, agent: { name: "x", family: "x" } };
  return { runs: runs.map((run) => (run.status === "failed" ? { ...run, ...clean } : run)) };
});
const anyFamily = misled(({ options }) => ({ options: { ...options, allow_same_family: true } }));
const byArrival = misled(({ ledger }) => ({
  ledger: ledger.map((entry) => (entry.kind === "command" ? { ...entry, position: Infinity } : entry)),
}));

test.each([
  { step: "approve-requirements", fault: "always passes", broken: waveThrough, rule: "requirements" },
  { step: "checks", fault: "always passes", broken: waveThrough, rule: "checks" },
  { step: "checks", fault: "takes a skipped check for a pass", broken: skippedAsGreen, rule: "checks" },
  { step: "review", fault: "always passes", broken: waveThrough, rule: "review" },
  { step: "review", fault: "accepts a review of another commit", broken: anyCommit, rule: "review" },
  { step: "review", fault: "overlooks critical findings", broken: noFindings, rule: "review" },
  { step: "review", fault: "takes a crash for a clean review", broken: crashAsClean, rule: "review" },
  { step: "review", fault: "accepts the author's own family", broken: anyFamily, rule: "review" },
  { step: "approve-merge", fault: "always passes", broken: waveThrough, rule: "approval" },
  { step: "approve-merge", fault: "accepts an approval of another commit", broken: anyCommit, rule: "approval" },
  { step: "approve-merge", fault: "ignores when a comment was written", broken: byArrival, rule: "approval" },
])("the property fails when $step $fault", ({ step: name, broken, rule }) => {
  const step = stepsOf(FEATURES).find((one) => one.name === name);
  const real = step.decide;
  const spy = vi.spyOn(step, "decide").mockImplementation((context) => broken(context, real));
  onTestFinished(() => spy.mockRestore());

  const { errorInstance } = fc.check(nothingForbiddenMerges(), { ...SEARCH, endOnFailure: true });
  expect(errorInstance?.message).toMatch(new RegExp(`^Merged against: .*${rule}`));
});
