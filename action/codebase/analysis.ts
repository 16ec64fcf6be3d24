import type { ImpactReport } from "../protocol/codebase.ts";
import { impactOfFiles } from "./impact.ts";
import { filesAt } from "./queries.ts";
import { mayHoldContract, type Snapshot } from "./snapshot.ts";
import type { Diff } from "./symbols/changes.ts";
import { impactOfDiff, impactOfPlan, type Planned } from "./symbols/impact.ts";

/** As the config's `codebase` key switches them. */
export interface Parts {
  symbols: boolean;
  contracts: boolean;
}

const MOST_FINDINGS = 50;

/** The parsers of contracts are loaded only for a repository that may have one. */
async function contractsIn(parts: Parts, ...snapshots: Snapshot[]) {
  const hasOne = (snapshot: Snapshot) => snapshot.index.paths.some((path) => mayHoldContract(snapshot, path));
  return parts.contracts && snapshots.some(hasOne) ? import("./contracts/impact.ts") : undefined;
}

const adding = (report: ImpactReport, more: ImpactReport["findings"] = []): ImpactReport => ({
  ...report,
  findings: [...report.findings, ...more]
    .sort((a, b) => Number(b.severity === "warning") - Number(a.severity === "warning"))
    .slice(0, MOST_FINDINGS),
});

export async function analyseDiff(diff: Diff, parts: Parts): Promise<ImpactReport> {
  const report = parts.symbols ? impactOfDiff(diff) : impactOfFiles(diff.after.index, diff.changed);
  return adding(report, (await contractsIn(parts, diff.before, diff.after))?.contractsOfDiff(diff));
}

export async function analysePlan(snapshot: Snapshot, plan: Planned, parts: Parts): Promise<ImpactReport> {
  const report = parts.symbols ? impactOfPlan(snapshot, plan) : impactOfFiles(snapshot.index, plan.files);
  const { files } = filesAt(snapshot.index, plan.files);
  return adding(report, (await contractsIn(parts, snapshot))?.contractsOfPlan(snapshot, files));
}
