import { expect, test } from "vitest";
import { MINUTE } from "../../../app/clock.ts";
import { boundTime } from "../../../app/engine/bounds.ts";
import { checksStep as checks } from "../../../app/features/checks/step.ts";
import { mergeStep as merge } from "../../../app/features/landing/step.ts";
import { FEATURES } from "../../../app/features.ts";
import { Config } from "../../support/product.ts";

const workflow = { run: 1, attempt: 1, over: true };
const failed = { id: 2, kind: "run", name: "pytest", by: { app: "github-actions" }, conclusion: "failure", workflow };
const running = { ...failed, conclusion: undefined };
const reran = (id, refused) => ({
  kind: "rerun",
  sha: "head",
  refused,
  checks: [{ name: "pytest", id, failed: true }],
});
const waited = (key, minutes) => ({ key: `step:0:${key}`, since: -minutes * MINUTE });
const updates = (times) => Array(times).fill({ kind: "commit", made: "base-merge" });

function verdictOf(step, { keys, pull, task, ledger = [], onHead = failed, onBase = [] }) {
  const facets = {
    checks: (sha) => (sha ? onBase : [onHead]),
    rules: () => ({ approvals: 0, checks: [] }),
    behind: () => true,
    queue: () => ({ members: [] }),
    reviews: () => [],
    reviewState: () => ({}),
    checkFailure: () => "",
    convention: () => ({ recentTitles: [] }),
  };
  return step.decide({
    config: Config.parse({ checks: { required: ["pytest"], ready_check: false, ...keys } }),
    features: FEATURES,
    repo: { sha: "base" },
    issue: { key: "#1", title: "Greet" },
    options: {},
    pull: { head: "head", base: "main", mergeable: true, ...pull },
    task: { queuePlace: 0, ...task },
    ledger,
    runs: [],
    passed: [],
    now: 0,
    see: (name, ...args) => facets[name](...args),
  });
}

/** The verdict's kind, or that of the effect it waits for. */
function outcome(step, row) {
  const verdict = verdictOf(step, row);
  return verdict.effects?.[0]?.kind ?? verdict.kind;
}

test.each([
  { when: "it is the first failure", gives: "rerun" },
  { when: "its workflow is still running", onHead: { ...failed, workflow: { over: false } }, gives: "wait" },
  { when: "it is no job of Actions", onHead: { ...failed, workflow: undefined }, gives: "redo" },
  { when: "the re-run has yet to start", ledger: [reran(2)], gives: "wait" },
  { when: "the re-run was refused", ledger: [reran(2, true)], gives: "redo" },
  { when: "the re-run failed too", ledger: [reran(1)], gives: "redo" },
  { when: "re-runs are off", keys: { rerun_failed: false }, gives: "redo" },
  { when: "the base is still running it", ledger: [reran(1)], onBase: [running], gives: "wait" },
  {
    when: "the base takes too long",
    ledger: [reran(1)],
    onBase: [running],
    task: { waiting: waited("base:head", 15) },
    gives: "redo",
  },
  {
    when: "pauses are off",
    keys: { pause_on_base_failure: false },
    ledger: [reran(1)],
    onBase: [failed],
    gives: "redo",
  },
])("a failed check gives $gives when $when", (row) => {
  expect(outcome(checks, row)).toBe(row.gives);
});

test.each([
  { when: "GitHub does not know yet", pull: { mergeable: null }, gives: "wait" },
  { when: "a rule has only just blocked it", pull: { blocked: true }, gives: "wait" },
  {
    when: "a rule goes on blocking it",
    pull: { blocked: true },
    task: { waiting: waited("blocked:head", 2) },
    gives: "giveWay",
  },
  { when: "it is behind", ledger: updates(2), gives: "updateBranch" },
  { when: "every turn is used up", ledger: updates(9), gives: "escalate" },
  {
    when: "a person said to go on",
    ledger: [...updates(9), { kind: "command", name: "retry" }],
    gives: "updateBranch",
  },
])("the front of the queue gives $gives when $when", (row) => {
  expect(outcome(merge, row)).toBe(row.gives);
});

test.each([
  { when: "a workflow is still running", over: false, required: "pytest", minutes: 120 },
  { when: "every workflow has ended", over: true, required: "pytest", minutes: 15 },
  { when: "it is another app's", over: false, required: { name: "pytest", app: "circleci" }, minutes: 15 },
])("a check that has not appeared gets $minutes minutes when $when", ({ over, required, minutes }) => {
  const onHead = { ...running, name: "build", workflow: { ...workflow, over } };
  expect(verdictOf(checks, { onHead, keys: { required: [required] } }).deadline.minutes).toBe(minutes);
});

test("far back in the merge queue, a merge ahead changes no status, and the task seldom looks", () => {
  const at = (queuePlace) => verdictOf(merge, { task: { queuePlace } });
  expect(at(3).reason).toContain("behind 3 others");
  expect(at(40).reason).toBe(at(39).reason);
  const snapshot = { task: {}, ledger: [], runs: [] };
  expect(boundTime(at(40), { step: "merge", snapshot, now: 0 }).wakeInMs).toBe(30 * MINUTE);
});
