import type { Services } from "../services.ts";
import { startTask } from "../store/tasks.ts";
import { visibleText } from "../text/visible.ts";
import type { Given } from "./standalone.ts";

/** `review` or `fix` on a pull request that is not Legion's. On one that is, the command goes to its task. */
export async function startErrand({ db, clock, wake }: Services, given: Given): Promise<string | undefined> {
  const { venue, task, name, argument, by, comment } = given;
  const { api, service, repo_id, issue_ref } = venue;
  if (task?.state === "open")
    return task.pull_number && (task.branch || name === "review")
      ? undefined
      : "Legion is not ready for that here yet.";
  if (!venue.onPull) return `Say \`/legion ${name}\` on a pull request.`;

  const number = Number(issue_ref);
  const { data: pull } = await api.octokit.rest.pulls.get({ ...api.repo, pull_number: number });
  if (pull.state !== "open") return "This pull request is closed.";
  const fixes = name === "fix";
  // A fix runs `setup` and the code, with the repository's secrets in the job. A review runs neither.
  if (fixes && pull.head.repo?.id !== repo_id) {
    return "This pull request comes from a fork, whose code never runs beside this repository's secrets. `/legion review` is safe.";
  }
  const id = await startTask(db, {
    issue: { service, repo_id, issue_ref },
    trigger: `comment:${comment.id}`,
    fact: { kind: "start", trigger: "command", by, errand: fixes ? "fix" : "review", request: visibleText(argument) },
    adopts: { pull_number: number, branch: fixes ? pull.head.ref : null },
    now: clock.now(),
  });
  await wake(id ? [id] : []);
  return fixes ? "A worker will mend that and commit to this branch." : "The review is on its way.";
}
