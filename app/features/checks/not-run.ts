import { entries } from "../../engine/ledger.ts";
import { pullOf, type StepContext } from "../../engine/step.ts";
import { countsAs, inScope, isFailure, type Judged, judgeChecks, meets, type Requirement } from "./required.ts";
import type { Check } from "./types.ts";
import { hasPlaceholder } from "./workflows/expression.ts";
import type { PullJob } from "./workflows/jobs.ts";
import { couldBeNamed } from "./workflows/names.ts";

// Why a required job did not run, which GitHub does not say.

const MOST_EARLIER_HEADS = 10;

/** A skipped job shows its name as it is written: without its matrix, or the jobs of the workflow that it calls. */
function isJobOf(job: PullJob, { name, workflow }: Check): boolean {
  return job.file === workflow?.path && (job.written === name || couldBeNamed(job, name));
}

/** The failed or cancelled jobs that kept required ones from running. */
export function causesOfSkips({ see }: StepContext, { all, inconclusive, absent }: Judged): Check[] {
  const skipped = inconclusive.filter(({ conclusion }) => conclusion === "skipped");
  const red = all.filter((check) => isFailure(check) || check.conclusion === "cancelled");
  if (red.length === 0 || skipped.length + absent.length === 0) return [];
  const jobs = see("ciJobs");
  const waitsFor = (later: PullJob[], cause: Check) =>
    jobs.some(
      (job) => isJobOf(job, cause) && later.some(({ file, after }) => file === job.file && after.includes(job.id)),
    );
  const stopped = (check: Check, cause: Check) => {
    if (cause.source !== check.source || cause.workflow?.run !== check.workflow?.run) return false;
    const own = jobs.filter((job) => isJobOf(job, check));
    const causing = jobs.filter((job) => isJobOf(job, cause));
    // Without the order of the two, as within a called workflow, any failure in the run may be the cause.
    const unordered = own.length === 0 || causing.length === 0 || own.some(({ id }) => id === causing[0]?.id);
    return unordered || waitsFor(own, cause);
  };
  const missing = jobs.filter((job) => absent.some(({ name }) => countsAs(name, job.name)));
  return red.filter((cause) => waitsFor(missing, cause) || skipped.some((check) => stopped(check, cause)));
}

/**
 * Of the checks that ended without a verdict, and with no failure before them, those that stand in nobody's way: the job
 * passed for another event, or the branch alone requires it, and GitHub accepts that.
 */
export function harmlessSkips({ inconclusive, passed }: Judged, required: Requirement[]): Check[] {
  const ranElsewhere = ({ name, workflow }: Check) =>
    passed.some(
      (other) =>
        workflow?.path !== undefined &&
        other.workflow?.path === workflow.path &&
        other.workflow.event !== workflow.event &&
        (hasPlaceholder(name) ? couldBeNamed({ name }, other.name) : countsAs(name, other.name)),
    );
  return inconclusive.filter(
    (check) =>
      (check.conclusion === "skipped" || check.conclusion === "neutral") &&
      // While a failed job is run again, the old skips after it are still the newest.
      check.workflow?.over !== false &&
      (ranElsewhere(check) || required.every((one) => one.branchAlone || !meets(one, check))),
  );
}

/**
 * On `push`, a path filter looks at that push alone, so a later commit to other paths gets no run. Gives the attempts of
 * the last head that did, for each requirement whose paths are still as they were there.
 */
export function resultsThatStand(context: StepContext, required: Requirement[]): Check[] {
  const { see, ledger } = context;
  const { head } = pullOf(context);
  const heads = [...new Set(entries(ledger, "seen").map(({ sha }) => sha))].filter((sha) => sha !== head);
  const lastAttempts = (one: Requirement, jobs: PullJob[], { file, paths }: { file?: string; paths?: string[] }) => {
    const attemptsAt = (sha?: string) =>
      judgeChecks([one], sha ? see("checks", sha) : see("checks")).all.filter(
        (check) => meets(one, check) && check.conclusion !== "skipped" && (!file || check.workflow?.path === file),
      );
    const isFiltered = jobs.length > 0 && jobs.every((job) => job.event === "push" && job.paths);
    if (!isFiltered || attemptsAt().length > 0) return [];
    const watched = [paths, ...jobs.map((job) => job.paths)].flatMap((patterns) => (patterns ? inScope(patterns) : []));
    for (const sha of heads.toReversed().slice(0, MOST_EARLIER_HEADS)) {
      const changed = see("pathsBetween", sha, head);
      if (!changed.complete || changed.paths.some((path) => watched.some((covers) => covers(path)))) break;
      const attempts = attemptsAt(sha);
      if (attempts.length > 0) return attempts;
    }
    return [];
  };
  const hasFailed = entries(ledger, "return").some(({ from }) => from === context.name);
  return required.flatMap((one) => {
    if (heads.length === 0 || !(one.paths || hasFailed)) return [];
    const jobs = see("ciJobs").filter((job) => job.runs !== false && countsAs(one.name, job.name));
    const whole = one.paths ? lastAttempts(one, jobs, { paths: one.paths }) : [];
    if (whole.length > 0) return whole;
    // Where two workflows have a job of this name, a new run of one does not mend the other.
    const ofFile = (file: string) => jobs.filter((job) => job.file === file);
    return [...new Set(jobs.map(({ file }) => file))]
      .flatMap((file) => lastAttempts(one, ofFile(file), { file }))
      .filter(({ conclusion }) => conclusion !== "success" && conclusion !== "neutral");
  });
}
