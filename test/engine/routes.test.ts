import { expect, test } from "vitest";
import { SECOND } from "../../app/clock.ts";
import { boundRounds } from "../../app/engine/bounds.ts";
import { decide } from "../../app/engine/decide.ts";
import { routeNameOf } from "../../app/engine/parent.ts";
import { stagesOf } from "../../app/engine/stages.ts";
import { workAll } from "../../app/engine/work.ts";
import { routed } from "../../app/features/routes/index.ts";
import { FEATURES } from "../../app/features.ts";
import { Config } from "../support/product.ts";

const command = (name, argument, by = "writer") => ({ kind: "command", name, argument, by, service: "github" });
const route = (name, by) => command("route", name, by);
const start = (name) => ({ kind: "start", by: "writer", route: name });

/** Where a task with no runs yet stands, as `step: verdict`. */
function standing(keys, ledger) {
  const snapshot = {
    task: { service: "github" },
    issue: { title: "Greet", body: "", open: true, labels: [], revision: "text" },
    repo: { defaultBranch: "main", sha: "base" },
    runs: [],
    ledger: [{ kind: "request", revision: "text", epoch: 0 }, ...ledger],
    facets: { rules: { value: { checks: [] } }, ciJobs: { value: [] } },
  };
  const { step, verdict } = decide(snapshot, { config: Config.parse(keys), features: FEATURES }, 0);
  return `${step}: ${verdict.needs ?? verdict.kind}`;
}

const ROUTES = {
  pipeline: ["approve-requirements", "implement", "approve-merge", "merge"],
  routes: { bare: ["implement", "merge"], early: ["approve-requirements", "implement", "merge"] },
};

test.each([
  { when: "a writer starts on it", ledger: [start("bare")], stands: ": person" },
  { when: "it keeps only an earlier approval", ledger: [route("early")], stands: ": person" },
  { when: "an approver picks it", ledger: [start("bare"), route("bare", "lead")], stands: "implement: run" },
  {
    when: "a writer goes back to it",
    ledger: [route("bare", "lead"), route("default", "lead"), route("bare")],
    stands: ": person",
  },
  { when: "it keeps the last approval", ledger: [route("quick")], stands: "implement: run" },
  { when: "a child inherits it", ledger: [{ kind: "mandate", route: "bare" }], stands: "implement: run" },
  { when: "anyone may approve", approvals: {}, ledger: [start("bare")], stands: "implement: run" },
  {
    when: "its requester may not approve",
    approvals: { own_requests: false },
    ledger: [start("bare")],
    stands: ": person",
  },
])(
  "a route around an approval stands at $stands when $when",
  ({ approvals = { allowed: ["lead"] }, ledger, stands }) => {
    expect(standing({ ...ROUTES, approvals }, ledger)).toBe(stands);
  },
);

test.each([
  { by: "writer", stands: "approve-requirements: wait" },
  { by: "lead", stands: "implement: run" },
])("after $by skips an optional approval, the task stands at $stands", ({ by, stands }) => {
  const pipeline = [{ "approve-requirements": { required: false } }, "implement"];
  const skip = command("skip", "approve-requirements It is plain", by);
  expect(standing({ pipeline, approvals: { allowed: ["lead"] } }, [skip])).toBe(stands);
});

test.each([
  { ledger: [route("`quick`, please\n\nThanks")], name: "quick" },
  { ledger: [route("quick"), start("bare")], name: "bare" },
  { ledger: [start(), { kind: "scope" }, start("quick"), route("quick")], name: undefined },
])("the route in force is $name after $ledger", ({ ledger, name }) => {
  expect(routeNameOf(ledger)).toBe(name);
});

test("the quick route works with a pipeline whose options it cannot keep", () => {
  const pipeline = ["plan", "implement", { review: { min_reviewers: 2, back_to: "plan" } }];
  const agents = { claude: { cli: "claude" }, gpt: { cli: "codex" } };
  expect(standing({ pipeline, agents }, [route("quick")])).toBe("implement: run");

  const stages = stagesOf(routed(Config.parse({ pipeline, agents }), "quick"), FEATURES);
  const redo = { kind: "redo", cause: "finding", feedback: [] };
  expect(boundRounds(redo, stages[1], { stages, step: stages[1].step, ledger: [] }).effects[0].fact.to).toBe(
    "implement",
  );
});

test("a step that was skipped runs once work is sent back to it", () => {
  const keys = { pipeline: [{ plan: { skip_if: true } }, "implement"] };
  expect(standing(keys, [])).toBe("implement: run");
  expect(standing(keys, [{ kind: "return", from: "person", to: "plan", feedback: [] }])).toBe("plan: run");
});

test("a condition on a hint that is not known skips nothing", () => {
  expect(standing({ pipeline: [{ plan: { skip_if: "hint != 'large'" } }, "implement"] }, [])).toBe("plan: run");
});

test.each([
  { kind: "rate-limit", says: "slow down", seconds: 30 },
  { kind: "quota", says: "is spent", seconds: 3600 },
])("one of several judges that meets a $kind says so, and is started again in time", ({ kind, says, seconds }) => {
  const context = {
    name: "review",
    step: { reads: [] },
    features: [],
    config: Config.parse({}),
    issue: {},
    handoffs: {},
    skills: [],
    ledger: [],
    now: 0,
  };
  const judges = ["one", "other"].map((variant) => ({ role: "reviewer", variant }));
  const [first, second] = workAll({ ...context, runs: [] }, judges).verdict.runs;
  const runs = [
    { id: "one", request: first, status: "running" },
    { id: "other", request: second, status: "failed", failure: { kind, at: 0 } },
  ].map((run) => ({ ...run, step: "review", epoch: 0, changedFiles: 0 }));
  expect(workAll({ ...context, runs }, judges).verdict).toMatchObject({
    reason: expect.stringContaining(says),
    againInMs: seconds * SECOND,
    awaits: ["one"],
  });
});
