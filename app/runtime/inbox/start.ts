import { startTask } from "../../store/tasks.ts";
import { visibleText } from "../../text/visible.ts";
import { handToTask } from "../commands/receive.ts";
import type { Command } from "../feature.ts";
import type { Services } from "../services.ts";
import { trackerService } from "../trackers.ts";
import type { Origin, Start } from "./signal.ts";

/** Starts the issue's task, or asks first where a ticket could go to several repositories. */
export async function startWork(services: Services, origin: Origin, start: Start): Promise<number | undefined> {
  const { db, clock } = services;
  const { service, issue_ref, repo_id, choices = [] } = origin;
  const tracker = trackerService(services, service);
  if (choices.length > 1) return void (await tracker.askRepository?.(services, origin, start));
  const id = await startTask(db, { issue: { service, issue_ref, repo_id }, ...start, now: clock.now() });
  await tracker.started?.(services, origin);
  if (id) await services.wake([id]);
  return id;
}

/**
 * For a command that works on any pull request. On one of Legion's it goes to the task; on anyone else's it starts a
 * task of its own. One that `pushes` runs the code, with the repository's secrets in the job.
 */
export function onAnyPull({
  as,
  pushes,
  reply,
}: {
  as: "review" | "fix";
  pushes: boolean;
  reply: string;
}): Command["run"] {
  return async (services, given) => {
    const { origin, task, argument, by, comment } = given;
    const { api, service, repo_id, issue_ref } = origin;
    if (task?.state === "open") {
      return task.pull_number && (task.branch || !pushes)
        ? handToTask(services, given)
        : "Legion is not ready for that here yet.";
    }
    if (!origin.onPull) return `Say \`/legion ${as}\` on a pull request.`;
    const { data: pull } = await api.octokit.rest.pulls.get({ ...api.repo, pull_number: Number(issue_ref) });
    if (pull.state !== "open") return "This pull request is closed.";
    if (pushes && pull.head.repo?.id !== repo_id) {
      return "This pull request comes from a fork, whose code never runs beside this repository's secrets. `/legion review` is safe.";
    }
    const id = await startTask(services.db, {
      issue: { service, repo_id, issue_ref },
      trigger: `comment:${comment.id}`,
      fact: { kind: "start", trigger: "command", by, errand: as, request: visibleText(argument) },
      adopts: { pull_number: pull.number, branch: pushes ? pull.head.ref : null },
      now: services.clock.now(),
    });
    await services.wake(id ? [id] : []);
    return reply;
  };
}
