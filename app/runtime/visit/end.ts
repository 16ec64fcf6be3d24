import type { Ending } from "../../engine/holds.ts";
import { errandOf } from "../../engine/ledger.ts";
import { isActive } from "../../engine/run.ts";
import { standAside } from "../../features/checks/other-pulls.ts";
import { stopChildren } from "../../features/graph/effects.ts";
import { afterMerge } from "../../features/landing/receipt.ts";
import { unless } from "../../github/errors.ts";
import { branchTip } from "../../github/repository.ts";
import { retireJobs } from "../../store/jobs.ts";
import { repositoryOf } from "../../store/repositories.ts";
import { dropChanges } from "../../store/runs.ts";
import { taskIds } from "../../store/tasks.ts";
import type { Outcome } from "./advance.ts";
import { updateTask, type Visit } from "./context.ts";
import { journal } from "./journal.ts";
import { cancelRuns, giveWay, passOnFreeWorkers } from "./runs.ts";
import { show } from "./show.ts";
import { watchJobs } from "./watch-jobs.ts";

/** The state is saved last, so that a crash on the way has all of this done again. Returns when to look again. */
export async function end(visit: Visit, outcome: Outcome, { state, reason }: Ending): Promise<number | undefined> {
  const { api, task, lease, clock } = visit;
  const { pull, runs } = outcome.snapshot;
  await cancelRuns(
    visit,
    runs.filter(isActive).map((run) => run.id),
  );
  await retireJobs(visit.db, { task_id: task.id, now: clock.now() });
  visit.jobNews.emit(String(task.id));
  await watchJobs(visit);
  await giveWay(visit);
  await passOnFreeWorkers(visit, outcome);
  if (pull?.state === "open" && !errandOf(outcome.snapshot.ledger))
    await api.octokit.rest.pulls.update({ ...api.repo, pull_number: pull.number, state: "closed" });
  if (state === "cancelled")
    await stopChildren(visit, { ledger: outcome.snapshot.ledger, parent: outcome.snapshot.issue.key });
  if (state === "merged" && task.branch) {
    await afterMerge(visit, outcome);
    await unless([403, 404, 422], api.octokit.rest.git.deleteRef({ ...api.repo, ref: `heads/${task.branch}` }));
  }

  if (task.branch && pull && errandOf(outcome.snapshot.ledger)) {
    // The branch is its author's again, and its new head needs the neutral checks that any of theirs gets.
    await updateTask(visit, { branch: null });
    await standAside(visit, { repo: await repositoryOf(visit.db, task), number: pull.number });
  }

  const hasBranch =
    state === "cancelled" && outcome.snapshot.head && task.branch && (await branchTip(api, task.branch));
  const kept = hasBranch ? ` The work so far is on the branch \`${task.branch}\`.` : "";
  const remedy = state === "cancelled" ? `\`/legion start\` on the open issue begins afresh.${kept}` : undefined;
  const standing = { step: "", kind: state === "cancelled" ? "skip" : "pass", reason, remedy } as const;
  const steps = task.view.steps?.map((step) => {
    if (step.kind === undefined || step.kind === "pass" || step.kind === "skip") return step;
    return state === "merged" && step === task.view.steps?.at(-1) ? { ...step, ...standing } : { name: step.name };
  });
  await journal(visit, [standing]);
  await updateTask(visit, { view: { standing, steps, waiting: undefined } });
  await show(visit, outcome, state);
  await lease.write((trx) => dropChanges(trx, task.id));
  await updateTask(visit, { state, ended_at: clock.now(), blocked: 0 });
  // Legion takes no notice of its own events, so what this issue blocked would not hear that it has closed.
  await visit.wake(await taskIds(visit.db, { blocked: 1, repo_id: task.repo_id }));
  return task.view.endUnshown ? 0 : undefined;
}
