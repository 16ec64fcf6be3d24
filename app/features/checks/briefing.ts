import type { BriefedCheck } from "../../../action/protocol/checks.ts";
import type { StepContext } from "../../engine/step.ts";
import type { Verdict } from "../../engine/verdict.ts";
import { clip } from "../../text/shorten.ts";
import { configuredChecks, countsAs, isLegionCheck, MOST_NAMES, namesOf, type Requirement } from "./required.ts";
import type { PullJob } from "./workflows/jobs.ts";

const MOST_JOBS = 25;
const MOST_STEPS = 12;
const LONGEST_STEP = 400;
const PLUMBING = /^actions\/(checkout|cache|upload-artifact|download-artifact)\b/;

/** Tells the runs that `verdict` starts which checks will judge their work, and what those run. */
export function withChecks({ config, see }: StepContext, verdict: Verdict): Verdict {
  if (verdict.kind !== "run") return verdict;
  const isGated = config.pipeline.some((entry) => entry === "checks" || isChecksEntry(entry));
  const ofBranch = config.checks.from_branch_rules ? see("rules").checks : [];
  const required = [
    ...(isGated ? configuredChecks(config) : []),
    ...ofBranch.filter(({ name }) => !isLegionCheck(name)),
  ];
  const checks = briefOf(required, see("ciJobs"));
  if (checks.length === 0) return verdict;
  return { ...verdict, runs: verdict.runs.map((run) => ({ ...run, brief: { ...run.brief, checks } })) };
}

function isChecksEntry(entry: unknown): boolean {
  return typeof entry === "object" && entry !== null && ("checks" in entry || Reflect.get(entry, "step") === "checks");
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
