import { asks } from "../../engine/approvals.ts";
import type { Services } from "../../runtime/services.ts";
import { loadLedger, record } from "../../store/ledger.ts";
import { openTasks, type Task } from "../../store/tasks.ts";
import { shortSha } from "../../text/words.ts";
import type { Comment } from "../../trackers/tracker.ts";

/**
 * Passes an approval on a parent to each child that had asked for one before it was written, as if it had been given
 * there. Each child then binds it to its own content. Grandchildren, whom the parent does not show, are left out.
 */
export async function approveChildren(
  services: Services,
  given: { parent: Task; comment: Comment; by: string },
): Promise<string[]> {
  const { db, clock, wake } = services;
  const { parent, comment, by } = given;
  const approved: string[] = [];
  for (const child of await openTasks(db, { parent_id: parent.id })) {
    const asked = asks(await loadLedger(db, child.id)).findLast(({ service }) => service === parent.service);
    const { standing, pull } = child.view;
    if (standing?.needs !== "pull-approval" || asked?.ask.step !== standing.step || asked.position > comment.position)
      continue;
    const key = `command:parent:${comment.id}`;
    const place = { thread: asked.thread, service: parent.service, position: comment.position };
    const now = clock.now();
    await record(db, { taskId: child.id, key: `answered:${key}`, fact: { kind: "done" }, now });
    await record(db, {
      taskId: child.id,
      key,
      fact: { kind: "command", name: "approve", argument: "", by, commentId: comment.id, ...place },
      now,
    });
    await wake([child.id]);
    approved.push(`[#${pull?.number}](${pull?.url}) at ${shortSha(asked.ask.revision)}`);
  }
  return approved;
}
