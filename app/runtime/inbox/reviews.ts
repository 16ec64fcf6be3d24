import { SECOND } from "../../clock.ts";
import type { RepoApi } from "../../github/app.ts";
import { listReviewComments, listReviews } from "../../github/reviews.ts";
import { githubThread, toPerson } from "../../github/threads.ts";
import type { Comment } from "../../trackers/tracker.ts";
import { parseCommand } from "../commands/parse.ts";
import { receiveComment } from "../commands/receive.ts";
import type { Services } from "../services.ts";
import type { Origin } from "./signal.ts";

interface Written {
  id: number | bigint;
  body?: string | null;
  html_url: string;
  user: { login: string; type?: string } | null;
  commit_id?: string | null;
  original_commit_id?: string;
  submitted_at?: string | null;
  created_at?: string;
}

/** A review's body or an inline comment, if it says anything. */
export function reviewText(kind: "review" | "inline", written: Written): Comment | undefined {
  const body = written.body ?? "";
  const at = written.submitted_at ?? written.created_at;
  if (!at || !body.trim()) return undefined;
  return {
    id: `${kind}-${written.id}`,
    position: 0,
    createdAt: Date.parse(at),
    body,
    url: written.html_url,
    author: toPerson(written.user),
    byLegion: false,
    edited: false,
    // An inline comment's `commit_id` follows the head.
    reviewedSha: written.original_commit_id ?? written.commit_id ?? "",
  };
}

export async function listReviewCommands(api: RepoApi, number: number): Promise<Comment[]> {
  return (await listReviewTexts(api, number)).filter(({ body }) => parseCommand(body));
}

/** A pull request's reviews and inline comments, of those written since an ISO time. */
export async function listReviewTexts(api: RepoApi, number: number, since = ""): Promise<Comment[]> {
  const reviews = (await listReviews(api, number)).filter(({ submitted_at }) => submitted_at && submitted_at >= since);
  // An inline comment always belongs to a review.
  const inline = reviews.some(({ user }) => user?.type !== "Bot") ? await listReviewComments(api, number) : [];
  const inlineTexts = inline.flatMap((comment) => {
    const submitted = reviews.find(({ id }) => Number(id) === Number(comment.pull_request_review_id))?.submitted_at;
    const text = reviewText("inline", comment);
    if (!submitted || !text) return [];
    // A draft may be changed until its review is submitted, which itself takes a moment.
    return { ...text, edited: Date.parse(comment.updated_at) > Date.parse(submitted) + 5 * SECOND };
  });
  return [...reviews.flatMap((review) => reviewText("review", review) ?? []), ...inlineTexts];
}

/** Reviews are numbered apart from comments, so one takes its place just after the last comment before it. */
export async function receiveReviewCommand(services: Services, origin: Origin, comment: Comment): Promise<void> {
  const comments = await githubThread(origin.api, Number(origin.issue_ref)).comments();
  const rejects = parseCommand(comment.body)?.name === "reject";
  // Times go by the second. Where that leaves the order in doubt, a rejection comes last and an approval first.
  const before = comments.findLast(({ createdAt }) => createdAt < comment.createdAt + (rejects ? 1 : 0));
  await receiveComment(services, origin, { ...comment, position: (before?.position ?? 0) + (rejects ? 0.75 : 0.5) });
}
