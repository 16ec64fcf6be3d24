import { code } from "../../text/inert.ts";
import { countsAs, isLegionCheck } from "../checks/required.ts";
import { hasPlaceholder } from "../checks/workflows/expression.ts";
import { isWorkflowPath, readWorkflow } from "../checks/workflows/file.ts";
import { type PullJob, pullJobs } from "../checks/workflows/jobs.ts";
import { couldBeNamed, withoutMatrix } from "../checks/workflows/names.ts";
import type { FoundCheck, Survey } from "./project.ts";

export const ACTIONS = "github-actions";

export type ProposedCheck = FoundCheck & { paths?: string[] };

/** The checks that can be required of every pull request, or of all that touch some paths, and why the others cannot. */
export function findChecks(survey: Survey & { repository?: string }): {
  checks: ProposedCheck[];
  leftOut: string[];
  hasCi: boolean;
} {
  const { files, reported, defaultBranch: base, repository } = survey;
  const all = pullJobs(files, { base, repository }).flatMap((job) => namedAsReported(job, reported));
  // What is skipped for one event and runs for another is the same job.
  const isTwin = (one: PullJob, other: PullJob) => one.file === other.file && one.name === other.name;
  const jobs = all.filter((job) => job.runs || !all.some((other) => other.runs && isTwin(job, other)));
  const unfit = jobs.filter((job) => !job.runs || job.mayFail);
  const nameOf = ({ name, ownName }: PullJob) =>
    [withoutMatrix(ownName), ownName, withoutMatrix(name), name].find(
      (one) => !hasPlaceholder(one) && countsAs(one, name) && !unfit.some((other) => countsAs(one, other.name)),
    );

  const declared: ProposedCheck[] = [];
  const leftOut = Object.entries(files)
    .filter(([path, text]) => isWorkflowPath(path) && !readWorkflow(text))
    .map(([path]) => `${code(path)} is not a workflow that can be read.`);
  // `pull_request_target` runs the base's code: labels and greetings, not tests.
  const judging = jobs.filter(({ runs, event }) => runs !== false && event !== "pull_request_target");
  for (const job of judging) {
    const name = nameOf(job);
    if (name) declared.push({ name, app: ACTIONS, paths: job.paths });
    else leftOut.push(`${code(job.id)} in ${code(job.file)}: ${whyNot(job)}.`);
  }
  // A workflow's file tells whether a job runs every time, which a few past pull requests cannot.
  const others = declared.length > 0 ? reported.filter(({ app }) => app !== ACTIONS) : reported;
  const usable = [...declared, ...others].filter(
    ({ name, app }) => /^\S/.test(name) && /^[\w-]+$/.test(app) && !isLegionCheck(name),
  );
  const hasCi = usable.length > 0 || judging.some(({ remote, steps }) => remote || steps.some(({ run }) => run));
  return { checks: widest(usable), leftOut: [...new Set(leftOut)], hasCi };
}

/** Past pull requests show what the jobs of a workflow in another repository are called. */
function namedAsReported(job: PullJob, reported: FoundCheck[]): PullJob[] {
  const seen = job.remote ? reported.filter(({ name, app }) => app === ACTIONS && couldBeNamed(job, name)) : [];
  return seen.length > 0 ? seen.map(({ name }) => ({ ...job, name, ownName: name })) : [job];
}

function whyNot({ doubt, mayFail, remote, name }: PullJob): string {
  if (doubt) return doubt;
  if (mayFail) return "it is allowed to fail";
  if (remote) return `its jobs are named in ${code(remote)}`;
  return hasPlaceholder(name) ? "only a run can tell its name" : "a job that may not pass has the same name";
}

/** One entry for each name and scope, and none with a scope where the name is required everywhere. */
function widest(checks: ProposedCheck[]): ProposedCheck[] {
  const everywhere = new Set(checks.filter(({ paths }) => !paths).map(({ name }) => name));
  const kept = checks.filter(({ name, paths }) => !paths || !everywhere.has(name));
  return [...new Map(kept.map((check) => [JSON.stringify([check.name, check.app, check.paths]), check])).values()];
}
