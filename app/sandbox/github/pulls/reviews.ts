import { z } from "zod";
import { diffLines } from "../git/diff.ts";
import { record } from "../issues.ts";
import { Refusal } from "../replies.ts";
import { pullSummaryShape, reviewCommentShape, reviewShape } from "../shapes/pulls.ts";
import { type Review, type ReviewComment, timestamp } from "../state.ts";
import { emit } from "../webhooks.ts";
import { changesOf } from "./compare.ts";
import type { PullAct } from "./lifecycle.ts";

export const Anchor = z.object({
  path: z.string(),
  position: z.int().optional(),
  line: z.int().optional(),
  side: z.enum(["LEFT", "RIGHT"]).default("RIGHT"),
  start_line: z.int().optional(),
  start_side: z.enum(["LEFT", "RIGHT"]).optional(),
});

export type DraftComment = Omit<ReviewComment, "id" | "review" | "resolved">;

export function unprocessable(reason: string): Refusal {
  return new Refusal(422, "Unprocessable Entity", [reason]);
}

/** Finds an anchor in the diff at `commit`, or refuses it. */
export function locate({ repo, pull }: PullAct, commit: string, anchor: z.infer<typeof Anchor>) {
  const { path, side, start_line: startLine = null } = anchor;
  const patch = changesOf(repo, pull, commit).find((change) => change.path === path)?.patch;
  if (patch === undefined) throw unprocessable("Path could not be resolved");
  const lines = diffLines(patch);
  const end = lines.find((line) => (anchor.line ? line[side] === anchor.line : line.position === anchor.position));
  if (!end) throw unprocessable("Line could not be resolved");
  if (startLine !== null) {
    const start = lines.find((line) => line[anchor.start_side ?? side] === startLine);
    if (start?.hunk !== end.hunk) throw unprocessable("Start line must be part of the same hunk as the line");
    if (start.position >= end.position) throw unprocessable("Start line must precede the end line");
  }
  const hunk = patch
    .split("\n")
    .slice(end.hunk, end.position + 1)
    .join("\n");
  return { path, side, startLine, line: end[side] ?? end.LEFT ?? 1, position: end.position, hunk };
}

function announceReview({ repo, pull, actor }: PullAct, review: Review, action: string): void {
  pull.issue.updatedAt = timestamp(repo.hub);
  // Webhooks spell the state in lower case, unlike the REST API.
  const shape = { ...reviewShape(repo, pull, review), state: review.state.toLowerCase(), body: review.body || null };
  emit(repo, "pull_request_review", actor, { action, review: shape, pull_request: pullSummaryShape(repo, pull) });
}

export function addReview(act: PullAct, fields: Pick<Review, "body" | "state" | "commit">, drafts: DraftComment[]) {
  const { repo, pull, actor } = act;
  const review: Review = { ...fields, id: repo.hub.nextId(), user: actor, submittedAt: timestamp(repo.hub) };
  pull.reviews.push(review);
  if (review.state === "PENDING") return { review, comments: [] };
  const comments = drafts.map((draft) => ({ ...draft, id: repo.hub.nextId(), review, resolved: false }));
  pull.comments.push(...comments);
  pull.requested = pull.requested.filter((request) => request.user !== actor);
  announceReview(act, review, "submitted");
  for (const comment of comments) {
    const payload = { comment: reviewCommentShape(repo, pull, comment), pull_request: pullSummaryShape(repo, pull) };
    emit(repo, "pull_request_review_comment", actor, { action: "created", ...payload });
  }
  return { review, comments };
}

export function dismiss(act: PullAct, review: Review, message: string | null): void {
  const dismissed_review = { state: review.state.toLowerCase(), review_id: review.id, dismissal_message: message };
  review.state = "DISMISSED";
  record(act, "review_dismissed", { details: { dismissed_review } });
  announceReview(act, review, "dismissed");
}
