import { Requirements } from "../../../action/protocol/results.ts";
import { Config } from "../../config/schema.ts";
import { asks } from "../../engine/approvals.ts";
import { entries } from "../../engine/ledger.ts";
import type { Run } from "../../engine/run.ts";
import type { Pull, Snapshot } from "../../engine/snapshot.ts";
import { stagesOf } from "../../engine/stages.ts";
import { readMerge } from "../../github/pulls.ts";
import { perform } from "../../runtime/effects/outbox.ts";
import type { Outcome } from "../../runtime/visit/advance.ts";
import type { Visit } from "../../runtime/visit/context.ts";
import { journal } from "../../runtime/visit/journal.ts";
import type { StepSummary } from "../../store/tasks.ts";
import { estimatedIn } from "../../text/words.ts";
import { standingRequest } from "./ready.ts";
import { mismatchComment, receiptComment } from "./receipt-wording.ts";

/** What landed, against what was checked. GitHub's queue tests a commit of its own. */
export type BaseCheck = "as-checked" | "merge-queue" | "moved" | "unverified";

interface Merged {
  snapshot: Snapshot;
  pull: Pull;
  steps: StepSummary[];
  merge: { commit: string; by: string; at: string; base: BaseCheck };
}

const OUTCOMES: Record<string, string> = { visit: "passed", skip: "skipped" };

/** The receipt's JSON. Fields are only ever added to it. */
export function receiptOf({ snapshot, pull, steps, merge }: Merged) {
  const { issue, ledger, runs } = snapshot;
  const judgedHead = entries(ledger, "seen").at(-1)?.sha;
  const gates = steps.map(({ name, kind, reason = "", record }) => ({
    name,
    outcome: kind ? (OUTCOMES[kind] ?? "not passed") : "not reached",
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
    all_gates_passed: cleared && judgedHead === pull.head,
    requirements: requirementsOf(snapshot, steps),
    gates,
    overrules: steps.flatMap(({ name, record }) => (record?.overrules ?? []).map((one) => ({ gate: name, ...one }))),
    flaky_checks: [...new Set(entries(ledger, "flaky").flatMap(({ checks }) => checks))],
    models: modelsOf(runs),
    cost_usd: costOf(runs),
    estimated_models: estimatedIn(runs),
  };
}

export type Receipt = ReturnType<typeof receiptOf>;

/** The link is to the comment that holds the requirements; with none written, to the issue. */
function requirementsOf({ issue, ledger, runs }: Snapshot, steps: StepSummary[]) {
  const postOf = (run: Run) => entries(ledger, "posted").find(({ key }) => key === `requirements:${run.id}`);
  const written = runs.findLast(postOf);
  const given = runs.findLast(({ request }) => request.role === "implementer")?.request.handoffs.requirements;
  const approval = steps.find(({ name }) => name === "approve-requirements");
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

function costOf(runs: Run[]): number {
  return Number(runs.reduce((sum, run) => sum + run.costUsd, 0).toFixed(4));
}

/** Verifies what landed, and leaves the receipt. It reads the steps as they stood before the merge. */
export async function afterMerge(visit: Visit, { snapshot, config = Config.parse({}) }: Outcome): Promise<void> {
  const { pull, ledger } = snapshot;
  const { verify_base, receipt: wanted } = config.merge;
  if (!pull || !visit.task.branch || !(verify_base || wanted)) return;
  const basis = { snapshot, config };
  const { treeIsHeads, ...merge } = await readMerge(visit.api, pull.number);
  const queued = standingRequest(ledger, pull.head) !== undefined;
  const judged: BaseCheck = treeIsHeads ? "as-checked" : queued ? "merge-queue" : "moved";
  const base = verify_base && treeIsHeads !== undefined ? judged : "unverified";

  if (base === "moved" && merge.by === visit.api.legion) {
    const body = mismatchComment({ pull, commit: merge.commit });
    await journal(visit, [{ step: "merge", kind: "escalate", reason: body }]);
    await perform(visit, { kind: "comment", key: "base-moved", thread: "issue", body }, basis);
  }
  if (!wanted) return;
  const merging = stagesOf(config).find(({ step }) => step.last)?.name;
  const steps = (visit.task.view.steps ?? []).filter(({ name }) => name !== merging);
  const body = receiptComment(receiptOf({ snapshot, pull, steps, merge: { ...merge, base } }));
  await perform(visit, { kind: "comment", key: "receipt", thread: "pull", body }, basis);
}
