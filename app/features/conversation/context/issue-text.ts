import { entries, pullAccess } from "../../../engine/ledger.ts";
import type { Feature } from "../../../runtime/feature.ts";
import { trackerService } from "../../../runtime/trackers.ts";
import { loadBlob, saveBlob } from "../../../store/blobs.ts";
import { loadLedger } from "../../../store/ledger.ts";
import { replyOnce } from "../../../trackers/tracker.ts";

const NOT_TAKEN =
  "Someone without write access has edited this issue since the work began, so Legion goes on from the earlier text. Say `/legion start` to take the edit in.";

interface Vouched {
  title: string;
  body: string;
  /** How many times the task had been started by then. */
  starts: number;
}

/** Keeps the issue's text as someone with write access last left it, or last started the work on it. */
export const withVouchedText: Feature["onIssue"] = async (visit, issue) => {
  const { db, api, task, tracker } = visit;
  const outsiderEdited = trackerService(visit, task.service).background?.(visit, api, task.issue_ref).outsiderEdited;
  if (!outsiderEdited) return issue;
  const key = `issue-text:${task.id}`;
  const stored = await loadBlob(db, key);
  const known: Vouched | undefined = stored && JSON.parse(Buffer.from(stored, "base64").toString());
  const ledger = await loadLedger(db, task.id);
  const starts = entries(ledger, "start").length;
  const { title, body } = issue;
  if (known?.starts === starts) {
    const changed = { title: title !== known.title, body: body !== known.body };
    if (!changed.title && !changed.body) return issue;
    if (await outsiderEdited(task.issue_ref, changed)) {
      if (pullAccess(ledger) === "own") await replyOnce(tracker, `reply:edit:${task.id}:${starts}`, NOT_TAKEN);
      return { ...issue, title: known.title, body: known.body };
    }
  }
  const base64 = Buffer.from(JSON.stringify({ title, body, starts })).toString("base64");
  await saveBlob(db, {
    key,
    kind: "conversation",
    repo_id: task.repo_id,
    task_id: task.id,
    base64,
    at: visit.clock.now(),
  });
  return issue;
};
