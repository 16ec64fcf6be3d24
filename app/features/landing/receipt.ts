import { Requirements } from "../../../action/protocol/results.ts";
import { asks } from "../../engine/approvals.ts";
import { entries, postKey } from "../../engine/ledger.ts";
import type { Run } from "../../engine/run.ts";
import type { Pull } from "../../engine/snapshot.ts";
import { providerStage } from "../../engine/stages.ts";
import type { TaskContext } from "../../engine/step.ts";
import type { StepSummary } from "../../engine/verdict.ts";
import { estimatedIn } from "../../text/words.ts";
import type { BaseCheck, Clearance, Past } from "./types.ts";

export interface Merge {
  commit: string;
  by: string;
  at: string;
  base: BaseCheck;
  train?: Clearance["train"];
  landed_past?: Past;
}

interface Merged {
  snapshot: TaskContext;
  pull: Pull;
  steps: StepSummary[];
  merge: Merge;
  /** Legion cleared it, and the store has since been restored from before that. */
  forgotten?: boolean;
}

const OUTCOMES: Record<string, string> = { pass: "passed", skip: "skipped" };

/** The receipt's JSON. Fields are only ever added to it. */
export function receiptOf({ snapshot, pull, steps: known, merge, forgotten = false }: Merged) {
  const { issue, ledger, runs } = snapshot;
  const judgedHead = entries(ledger, "seen").at(-1)?.sha;
  const stillHolds = ({ kind = "" }: { kind?: string }) => kind in OUTCOMES && judgedHead === pull.head;
  const steps = known.map((step): StepSummary => (forgotten && !stillHolds(step) ? { name: step.name } : step));
  const gates = steps.map(({ name, kind, reason = "", record }) => ({
    name,
    outcome: kind ? (OUTCOMES[kind] ?? "not passed") : forgotten ? "not on record" : "not reached",
    reason: reason.split("\n", 1).join(),
    sha: record?.sha,
    approved_by: record?.approvedBy,
    evidence: record?.evidence ?? [],
  }));
  const cleared = gates.length > 0 && gates.every(({ outcome }) => Object.values(OUTCOMES).includes(outcome));
  return {
    version: 1,
    issue: { key: issue.key, title: issue.title, url: issue.url },
    pull_request: { number: pull.number, url: pull.url, head: pull.head },
    merge,
    /** False when someone merged ahead of the gates, or pushed a commit that they never saw. */
    all_gates_passed: forgotten || (cleared && judgedHead === pull.head),
    records_lost: forgotten,
    requirements: requirementsOf(snapshot, steps),
    gates,
    overrules: steps.flatMap(({ name, record }) => (record?.overrules ?? []).map((one) => ({ gate: name, ...one }))),
    flaky_checks: [...new Set(entries(ledger, "flaky").flatMap(({ checks }) => checks))],
    models: modelsOf(runs),
    confinement: confinementOf(runs),
    cost_usd: costOf(runs),
    estimated_models: estimatedIn(runs),
  };
}

export type Receipt = ReturnType<typeof receiptOf>;

/** The link is to the comment that holds the requirements; with none written, to the issue. */
function requirementsOf({ issue, ledger, runs, stages }: TaskContext, steps: StepSummary[]) {
  const postOf = (run: Run) => entries(ledger, "posted").find(({ key }) => key === postKey("requirements", run));
  const written = runs.findLast(postOf);
  const given = runs.findLast(({ request }) => request.role === "implementer")?.request.handoffs.requirements;
  const approval = steps.find(({ name }) => name === providerStage(stages, "go-ahead")?.name);
  return {
    url: (written && postOf(written)?.url) ?? issue.url,
    criteria: Requirements.safeParse(written?.result ?? given).data?.criteria ?? [],
    approved_by: approval?.record?.approvedBy ?? [],
    approval_url: approval && asks(ledger, approval.name).at(-1)?.url,
  };
}

function modelsOf(runs: Run[]) {
  const groups = new Map<string, Run[]>();
  for (const run of runs) {
    const key = `${run.request.role} ${run.agent?.name}`;
    if (run.status !== "cancelled" || run.costUsd > 0) groups.set(key, [...(groups.get(key) ?? []), run]);
  }
  return [...groups.values()].flatMap((group) => {
    const [first] = group;
    if (!first?.agent) return [];
    const { name: agent, model, family } = first.agent;
    return [{ role: first.request.role, agent, model, family, runs: group.length, cost_usd: costOf(group) }];
  });
}

/** Runs that were confined alike share an entry. `unreported` is for one that crashed, or had an older worker. */
function confinementOf(runs: Run[]) {
  const ran = runs.filter(({ status, costUsd, confined }) => confined || costUsd > 0 || status === "succeeded");
  const keyOf = ({ confined }: Run) => `${confined?.level} ${confined?.docker}`;
  return [...new Set(ran.map(keyOf))].map((key) => {
    const group = ran.filter((run) => keyOf(run) === key);
    const accounts = group.flatMap(({ confined }) => confined ?? []);
    return {
      level: accounts[0]?.level ?? ("unreported" as const),
      docker: accounts[0]?.docker ?? false,
      runs: group.map(({ id, step }) => ({ id, step })),
      reached: [...new Set(accounts.flatMap(({ reached }) => reached))],
      blocked: [...new Set(accounts.flatMap(({ blocked }) => blocked))],
      ports: [...new Set(accounts.flatMap(({ ports }) => ports))],
    };
  });
}

function costOf(runs: Run[]): number {
  return Number(runs.reduce((sum, run) => sum + run.costUsd, 0).toFixed(4));
}
