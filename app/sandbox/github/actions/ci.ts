import { subjectOf } from "../commits.ts";
import { testMerge } from "../pulls/compare.ts";
import type { Pull, Repo, Run, User } from "../state.ts";
import { addRun, startJobs, workflowAt } from "./runs.ts";

const SKIP_CI = /\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|^skip-checks: ?true$/im;

function checksFor(repo: Repo, sha: string): string[] {
  return SKIP_CI.test(repo.git.objects.commit(sha).message) ? [] : repo.hub.runner.checkNames(repo.fullName);
}

function start(
  repo: Repo,
  sha: string,
  fields: Pick<Run, "event" | "title" | "branch" | "checkout" | "actor" | "jobNames">,
) {
  const workflow = workflowAt(repo, ".github/workflows/ci.yml", "CI");
  startJobs(repo, addRun(repo, sha, { ...fields, id: repo.hub.nextId(), workflow }));
}

export function startPullCi(repo: Repo, pull: Pull, actor: User): void {
  const { sha, ref: branch } = pull.head;
  const jobNames = checksFor(repo, sha);
  const checkout = jobNames.length > 0 && testMerge(repo, pull);
  if (checkout) start(repo, sha, { event: "pull_request", title: pull.issue.title, branch, checkout, actor, jobNames });
}

export function startPushCi(repo: Repo, { sha, branch, actor }: { sha: string; branch: string; actor: User }): void {
  const jobNames = checksFor(repo, sha);
  if (jobNames.length > 0)
    start(repo, sha, { event: "push", title: subjectOf(repo, sha), branch, checkout: sha, actor, jobNames });
}

export function startGroupCi(repo: Repo, { sha, branch, actor }: { sha: string; branch: string; actor: User }): void {
  const jobNames = checksFor(repo, sha);
  if (jobNames.length > 0)
    start(repo, sha, { event: "merge_group", title: subjectOf(repo, sha), branch, checkout: sha, actor, jobNames });
}
