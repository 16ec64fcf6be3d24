import { entries, pullAccess, type Start } from "../../../engine/ledger.ts";
import type { Feature } from "../../../runtime/feature.ts";
import { trackerService } from "../../../runtime/trackers.ts";
import type { Visit } from "../../../runtime/visit/context.ts";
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

const keyOf = (taskId: number) => `issue-text:${taskId}`;

async function loadVouched({ db }: Visit, taskId: number): Promise<Vouched | undefined> {
  const stored = await loadBlob(db, keyOf(taskId));
  return stored && JSON.parse(Buffer.from(stored, "base64").toString());
}

async function saveVouched({ db, task, clock }: Visit, text: Vouched): Promise<Vouched> {
  const base64 = Buffer.from(JSON.stringify(text)).toString("base64");
  const { id, repo_id } = task;
  await saveBlob(db, { key: keyOf(id), kind: "conversation", repo_id, task_id: id, base64, at: clock.now() });
  return text;
}

async function inherit(visit: Visit, follows: Start["follows"]): Promise<Vouched | undefined> {
  const text = follows && (await loadVouched(visit, follows.task));
  return text && saveVouched(visit, { ...text, starts: 1 });
}

/** Keeps the issue's text as someone with write access last left it, or last started the work on it. */
export const withVouchedText: Feature["onIssue"] = async (visit, issue) => {
  const { db, api, task, tracker } = visit;
  const outsiderEdited = trackerService(visit, task.service).background?.(visit, api, task.issue_ref).outsiderEdited;
  if (!outsiderEdited) return issue;
  const ledger = await loadLedger(db, task.id);
  const starts = entries(ledger, "start").length;
  const known = (await loadVouched(visit, task.id)) ?? (await inherit(visit, entries(ledger, "start")[0]?.follows));
  const { title, body } = issue;
  if (known?.starts === starts) {
    const changed = { title: title !== known.title, body: body !== known.body };
    if (!changed.title && !changed.body) return issue;
    if (await outsiderEdited(task.issue_ref, changed)) {
      if (pullAccess(ledger) === "own") await replyOnce(tracker, `reply:edit:${task.id}:${starts}`, NOT_TAKEN);
      return { ...issue, title: known.title, body: known.body };
    }
  }
  await saveVouched(visit, { title, body, starts });
  return issue;
};
