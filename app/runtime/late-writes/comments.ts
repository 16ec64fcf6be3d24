import { type Entry, entries } from "../../engine/ledger.ts";
import { deleteReviewComment, listReviewComments, listReviews } from "../../github/reviews.ts";
import { marker } from "../../github/threads.ts";
import type { Thread } from "../../trackers/tracker.ts";
import { threadOf, type Visit } from "../visit/context.ts";
import { STATUS_KEY } from "../visit/wording.ts";

/** The marker that a body begins with. Legion sends each once to a place. */
function markerOf(body: string): string | undefined {
  return /^<!-- legion:.+ -->\n/.exec(body)?.[0];
}

/** Of the items that share an identity, all but one: the one that `isKept` picks, or else the first. */
function copiesAmong<T>(
  items: T[],
  identity: (item: T) => string | undefined,
  isKept: (item: T) => boolean = () => false,
): { copy: T; kept: T }[] {
  const keepers = new Map<string | undefined, T>();
  for (const item of items) if (!keepers.has(identity(item)) || isKept(item)) keepers.set(identity(item), item);
  keepers.delete(undefined);
  return items.flatMap((copy) => {
    const kept = keepers.get(identity(copy));
    return kept && kept !== copy ? { copy, kept } : [];
  });
}

/** Whole comments, parts and replies alike. The one in the ledger stays, since approvals are ordered against it. */
export async function removeSecondComments(visit: Visit, ledger: Entry[]): Promise<void> {
  const positions = entries(ledger, "posted").map(({ position }) => position);
  const threads = [visit.tracker, ...(visit.task.pull_number ? [threadOf(visit, "pull")] : [])];
  for (const thread of threads.filter(({ service }) => service === "github")) await removeCopies(thread, positions);
}

export async function removeCopies(thread: Thread, keptPositions: number[] = []): Promise<void> {
  // Which status stays is settled when it is next shown.
  const own = (await thread.comments()).filter(
    ({ byLegion, body }) => byLegion && markerOf(body) !== marker(STATUS_KEY),
  );
  const copies = copiesAmong(
    own,
    ({ body }) => markerOf(body),
    ({ position }) => keptPositions.includes(position),
  );
  for (const { copy } of copies) await thread.remove(copy.id);
}

/** GitHub cannot delete a review, so a copy loses its comments and its text. */
export async function emptySecondReviews({ api, task: { pull_number } }: Visit, ledger: Entry[]): Promise<void> {
  if (!pull_number) return;
  const urls = entries(ledger, "done").map(({ url }) => url);
  const own = (await listReviews(api, pull_number)).filter(({ user }) => user?.login === api.legion);
  const copies = copiesAmong(
    own,
    ({ body }) => markerOf(body),
    ({ html_url }) => urls.includes(html_url),
  );
  for (const { copy, kept } of copies) {
    const review_id = Number(copy.id);
    for (const { id, pull_request_review_id } of await listReviewComments(api, pull_number))
      if (Number(pull_request_review_id) === review_id) await deleteReviewComment(api, Number(id));
    const body = `A repeat of ${kept.html_url}.`;
    await api.octokit.rest.pulls.updateReview({ ...api.repo, pull_number, review_id, body });
  }
}

/** One effect may reply in many review threads, but only once in each. */
export async function removeSecondReplies({ api, task: { pull_number } }: Visit): Promise<void> {
  if (!pull_number) return;
  const replies = (await listReviewComments(api, pull_number)).filter(
    ({ user, in_reply_to_id, body }) => user?.login === api.legion && in_reply_to_id && markerOf(body),
  );
  for (const { copy } of copiesAmong(replies, ({ in_reply_to_id, body }) => `${in_reply_to_id} ${markerOf(body)}`))
    await deleteReviewComment(api, Number(copy.id));
}
