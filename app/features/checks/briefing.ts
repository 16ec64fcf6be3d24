import type { BriefedCheck } from "../../../action/protocol/checks.ts";
import type { Role } from "../../../action/protocol/results.ts";
import type { StepContext } from "../../engine/step.ts";
import { clip } from "../../text/shorten.ts";
import { quickChecksOf } from "./quick.ts";
import { configuredChecks, countsAs, isLegionCheck, MOST_NAMES, namesOf, type Requirement } from "./required.ts";
import { checksStep } from "./step.ts";
import type { PullJob } from "./workflows/jobs.ts";

const MOST_JOBS = 25;
const MOST_STEPS = 12;
const LONGEST_STEP = 400;
const PLUMBING = /^actions\/(checkout|cache|upload-artifact|download-artifact)\b/;

/** Tells the implementer which checks will judge its work, and what those run. */
export function briefChecks({ config, see, step, stages }: StepContext, role: Role) {
  if (step.provides !== "change" || role !== "implementer") return undefined;
  const isGated = stages.some((stage) => stage.step === checksStep);
  const ofBranch = config.checks.from_branch_rules ? see("rules").checks : [];
  const required = [
    ...(isGated ? configuredChecks(config) : []),
    ...ofBranch.filter(({ name }) => !isLegionCheck(name)),
  ];
  const checks = briefOf(required, see("ciJobs"));
  const { quick } = config.checks;
  const binding = see("ciJobs").filter(
    (job) => job.runs && !job.paths && required.some(({ name }) => countsAs(name, job.name)),
  );
  const quick_checks = quick === true ? quickChecksOf(binding) : (quick || []).map((run) => ({ run }));
  const brief = { ...(checks.length > 0 && { checks }), ...(quick_checks.length > 0 && { quick_checks }) };
  return Object.keys(brief).length > 0 ? { brief } : undefined;
}

function briefOf(required: Requirement[], all: PullJob[]): BriefedCheck[] {
  const isRequired = (job: PullJob) => required.some(({ name }) => countsAs(name, job.name));
  const jobs = all.filter((job) => job.runs !== false && (job.event !== "pull_request_target" || isRequired(job)));
  // The jobs of one matrix are told once, and those of a called workflow each on their own.
  const groups = new Map<string, PullJob[]>();
  for (const job of jobs) {
    const key = JSON.stringify([job.file, job.id, job.innerId]);
    groups.set(key, [...(groups.get(key) ?? []), job]);
  }
  const ofWorkflows = [...groups.values()].map((group) => ({
    names: namesOf(group).slice(0, MOST_NAMES),
    required: group.some(isRequired),
    paths: group.every(({ paths }) => paths) ? group[0]?.paths : undefined,
    workflow: group[0]?.file,
    steps: (group[0]?.steps ?? []).flatMap(describeStep).slice(0, MOST_STEPS),
  }));
  const others = required.filter(({ name }) => !jobs.some((job) => countsAs(name, job.name)));
  return [
    ...[
      ...new Map(others.map(({ name, paths }) => [name, { names: [name], required: true, paths, steps: [] }])).values(),
    ],
    ...ofWorkflows.toSorted((one, other) => Number(other.required) - Number(one.required)).slice(0, MOST_JOBS),
  ];
}

function describeStep({ run, uses, "working-directory": folder }: PullJob["steps"][number]): string[] {
  if (run) return [clip(folder ? `(cd ${folder}\n${run.trim()}\n)` : run.trim(), LONGEST_STEP)];
  return uses && !PLUMBING.test(uses) ? [`uses: ${uses.replace(/@.*/, "")}`] : [];
}
