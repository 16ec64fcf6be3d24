import { countsAs } from "../required.ts";
import { hasPlaceholder } from "./expression.ts";
import { type PullJob, pullJobs } from "./jobs.ts";
import type { PullSetting } from "./triggers.ts";

/** A required name stands for every job of its matrix. */
export function withoutMatrix(name: string): string {
  return name.replace(/ \(.*\)$/s, "");
}

/** Whether `name` fits the job's, with anything in place of what only a run can tell. */
export function couldBeNamed(job: Pick<PullJob, "name">, name: string): boolean {
  const [first = "", ...rest] = job.name.split(/\$\{\{.*?\}\}/s);
  const last = rest.pop();
  if (last === undefined) return name === first;
  let from = first.length;
  for (const part of rest) {
    if (!name.includes(part, from)) return false;
    from = name.indexOf(part, from) + part.length;
  }
  return name.startsWith(first) && name.slice(from).endsWith(last);
}

/**
 * Whether Actions reports a required check on Legion's pull requests. `skipped` is one that appears and never runs, and
 * `unknown` a name that only a run could confirm. `exact` is for a branch rule, which names one check in full.
 */
export function canReport(
  required: { name: string; exact?: boolean },
  files: Record<string, string>,
  setting?: PullSetting,
): "always" | "sometimes" | "skipped" | "unknown" | "never" {
  const { name, exact } = required;
  const jobs = pullJobs(files, setting);
  const named = jobs.filter((job) => (exact ? job.name === name : countsAs(name, job.name)));
  if (named.some(({ runs, paths }) => runs && !paths)) return "always";
  if (named.some(({ runs }) => runs !== false)) return "sometimes";
  const fits = (job: PullJob) => couldBeNamed(job, name) || (!exact && couldBeNamed({ name: job.ownName }, name));
  if (jobs.some((job) => job.runs !== false && hasPlaceholder(job.name) && fits(job))) return "unknown";
  return named.length > 0 ? "skipped" : "never";
}
