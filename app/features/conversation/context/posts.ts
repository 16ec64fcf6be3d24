import type { Remark } from "../../../../action/protocol/conversation.ts";
import type { RepoApi } from "../../../github/app.ts";
import { listReviewComments, listReviews, readReviewState } from "../../../github/reviews.ts";
import { toComment } from "../../../github/threads.ts";
import type { Comment, Service } from "../../../trackers/tracker.ts";

/** Something written, as its tracker stores it. */
export interface Post extends Comment, Pick<Remark, "kind" | "on" | "title" | "thread" | "path" | "line"> {
  service: Service;
}

export function commentPosts(comments: Comment[], place: Pick<Post, "on" | "service">): Post[] {
  const parents = new Set(comments.map(({ parentId }) => parentId));
  return comments.map((comment) => ({
    ...comment,
    ...place,
    kind: "comment",
    thread: comment.parentId ?? (parents.has(comment.id) ? comment.id : undefined),
  }));
}

/** A pull request's reviews, and those of its open threads that a person has written in. */
export async function reviewPosts(api: RepoApi, pull: number): Promise<{ posts: Post[]; resolved: number }> {
  const place = { on: "pull", service: "github" } as const;
  const submitted = (await listReviews(api, pull)).flatMap(({ submitted_at: at, ...review }): Post[] =>
    at ? [{ ...toComment({ ...review, created_at: at, updated_at: at }, api.legion), ...place, kind: "review" }] : [],
  );
  // Every inline comment belongs to a review.
  if (submitted.every(({ byLegion }) => byLegion)) return { posts: [], resolved: 0 };

  const inline = (await listReviewComments(api, pull)).map(
    (raw): Post => ({
      ...toComment(raw, api.legion),
      ...place,
      kind: "thread",
      thread: String(raw.in_reply_to_id ?? raw.id),
      path: raw.path,
      line: raw.line ?? raw.original_line ?? undefined,
    }),
  );
  const joined = new Set(inline.filter(({ byLegion }) => !byLegion).map(({ thread }) => thread));
  const openUrls = joined.size > 0 ? (await readReviewState(api, pull)).openThreads : [];
  const open = new Set(inline.filter(({ id, url }) => joined.has(id) && openUrls.includes(url)).map(({ id }) => id));
  return {
    posts: [...submitted.filter(({ byLegion }) => !byLegion), ...inline.filter(({ thread = "" }) => open.has(thread))],
    resolved: joined.size - open.size,
  };
}
