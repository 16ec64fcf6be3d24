import { unless } from "../github/errors.ts";
import { branchTip } from "../github/repository.ts";
import { standAside } from "../inbox/other-pulls.ts";
import type { Ending } from "../pipeline/interventions.ts";
import { errandOf } from "../pipeline/ledger.ts";
import { isActive } from "../pipeline/run.ts";
import { retireJobs } from "../store/jobs.ts";
import { repositoryOf } from "../store/repositories.ts";
import type { Outcome } from "./advance.ts";
import { stopChildren } from "./effects/graph.ts";
import { giveWay, passOnFreeWorkers } from "./give-way.ts";
import { journal } from "./journal.ts";
import { afterMerge } from "./merging/after-merge.ts";
import { type Pass, updateTask } from "./pass.ts";
import { cancelRuns } from "./runs.ts";
import { show } from "./show.ts";
import { watchJobs } from "./watch-jobs.ts";

/** The state is saved last, so that a crash on the way has all of this done again. Returns when to look again. */
export async function end(pass: Pass, outcome: Outcome, { state, reason }: Ending): Promise<number | undefined> {
  const { api, task, lease, clock } = pass;
  const { pull, runs } = outcome.snapshot;
  await cancelRuns(
    pass,
    runs.filter(isActive).map((run) => run.id),
  );
  await retireJobs(pass.db, { task_id: task.id, now: clock.now() });
  pass.doorbell.emit(String(task.id));
  await watchJobs(pass);
  await giveWay(pass);
  await passOnFreeWorkers(pass, outcome);
  if (pull?.state === "open" && !errandOf(outcome.snapshot.ledger))
    await api.octokit.rest.pulls.update({ ...api.repo, pull_number: pull.number, state: "closed" });
  if (state === "cancelled")
    await stopChildren(pass, { ledger: outcome.snapshot.ledger, parent: outcome.snapshot.issue.key });
  if (state === "merged" && task.branch) {
    await afterMerge(pass, outcome);
    await unless([403, 404, 422], api.octokit.rest.git.deleteRef({ ...api.repo, ref: `heads/${task.branch}` }));
  }

  if (task.branch && pull && errandOf(outcome.snapshot.ledger)) {
    // The branch is its author's again, and its new head needs the neutral checks that any of theirs gets.
    await updateTask(pass, { branch: null });
    await standAside(pass, { repo: await repositoryOf(pass.db, task), number: pull.number });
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
  await journal(pass, [standing]);
  await updateTask(pass, { view: { standing, steps, waiting: undefined } });
  await show(pass, outcome, state);
  await lease.write((trx) => trx.deleteFrom("changes").where("task_id", "=", task.id).execute());
  await updateTask(pass, { state, ended_at: clock.now(), blocked: 0 });
  // Legion takes no notice of its own events, so what this issue blocked would not hear that it has closed.
  const blocked = await pass.db
    .selectFrom("tasks")
    .select("id")
    .where("blocked", "=", 1)
    .where("repo_id", "=", task.repo_id)
    .execute();
  await pass.wake(blocked.map(({ id }) => id));
  return task.view.endUnshown ? 0 : undefined;
}
