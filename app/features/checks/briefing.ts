import type { BriefedCheck } from "../../../action/protocol/checks.ts";
import { configForTask, stagesOf } from "../../engine/stages.ts";
import type { Feature } from "../../runtime/feature.ts";
import { loadLedger } from "../../store/ledger.ts";
import { clip } from "../../text/shorten.ts";
import { implementStep } from "../implement/step.ts";
import { quickChecksOf } from "./quick.ts";
import { configuredChecks, countsAs, isLegionCheck, MOST_NAMES, namesOf, type Requirement } from "./required.ts";
import { checksStep } from "./step.ts";
import type { PullJob } from "./workflows/jobs.ts";
import { readPullJobs } from "./workflows/read.ts";

const MOST_JOBS = 25;
const MOST_STEPS = 12;
const LONGEST_STEP = 400;
const PLUMBING = /^actions\/(checkout|cache|upload-artifact|download-artifact)\b/;

/** Tells the implementer which checks will judge its work. It is read when a job takes the run, so no dispatch waits. */
export const briefChecks: Feature["beforeAssign"] = async (
  { db, defaultBranches, features, log },
  { api, task, run },
) => {
  if (run.step !== implementStep.name) return {};
  const loaded = await defaultBranches.config(api, run.trustedSha);
  if (!loaded.ok) return {};
  const config = configForTask(loaded.config, await loadLedger(db, task.id), features);
  const base = task.view.base ?? (await defaultBranches.name(api));
  // The work can be done without it, and CI is the judge either way.
  const without = (err: unknown) => void log.warn({ err, task: task.id }, "Could not read what CI runs");
  const [rules, jobs = []] = await Promise.all([
    config.checks.from_branch_rules ? defaultBranches.rules(api, base, { afresh: false }).catch(without) : undefined,
    readPullJobs(api, { base, sha: run.baseSha ?? run.trustedSha, branch: task.branch }).catch(without),
  ]);
  const isGated = stagesOf(config, features).some((stage) => stage.step === checksStep);
  const required = [
    ...(isGated ? configuredChecks(config) : []),
    ...(rules?.checks ?? []).filter(({ name }) => !isLegionCheck(name)),
  ];
  const checks = briefOf(required, jobs);
  const { quick } = config.checks;
  const binding = jobs.filter((job) => job.runs && required.some(({ name }) => countsAs(name, job.name)));
  const quick_checks = quick === true ? quickChecksOf(binding) : (quick || []).map((run) => ({ run }));
  return {
    brief: {
      ...run.request.brief,
      ...(checks.length > 0 && { checks }),
      ...(quick_checks.length > 0 && { quick_checks }),
    },
  };
};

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
