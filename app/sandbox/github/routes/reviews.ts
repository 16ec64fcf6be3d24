import { z } from "zod";
import { read, takePart, write } from "../auth.ts";
import { type PullAct, requestReview } from "../pulls/lifecycle.ts";
import { Anchor, addReview, type DraftComment, dismiss, locate, unprocessable } from "../pulls/reviews.ts";
import { created, found, list, noContent, ok, Refusal } from "../replies.ts";
import { BodyText, input, type RepoCall, repoRoute } from "../router.ts";
import { userShape } from "../shapes/accounts.ts";
import { pullSummaryShape, reviewCommentShape, reviewShape } from "../shapes/pulls.ts";
import type { Review } from "../state.ts";
import { CommentText } from "./comments.ts";
import { pullAct, pullOf } from "./pulls.ts";

const STATES = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" } as const;

const InlineComment = Anchor.extend(CommentText.shape);
const NewReview = z.object({
  commit_id: z.string().optional(),
  event: z.enum(["APPROVE", "REQUEST_CHANGES", "COMMENT"]).optional(),
  body: BodyText.default(""),
  comments: z.array(InlineComment).default([]),
});

function reviewOf(call: RepoCall): Review {
  return found(pullOf(call).reviews.find(({ id }) => id === Number(call.param("review_id"))));
}

function reviewedCommit({ repo, pull }: PullAct, sha = pull.head.sha): string {
  if (!repo.git.objects.read(sha, "commit")) throw unprocessable("The commitOID is not part of the pull request");
  return sha;
}

/** A lone inline comment comes in a review of its own. */
function commentAlone(act: PullAct, commit: string, draft: DraftComment) {
  const [comment] = addReview(act, { body: "", state: "COMMENTED", commit }, [draft]).comments;
  return created(reviewCommentShape(act.repo, act.pull, found(comment)));
}

export const reviewRoutes = [
  repoRoute("POST /pulls/{pull_number}/reviews", takePart("pull_requests"), (call) => {
    const act = pullAct(call);
    const { commit_id, event, body, comments } = input(call, NewReview);
    if (act.actor === act.issue.user && event && event !== "COMMENT")
      throw unprocessable(`Can not ${event === "APPROVE" ? "approve" : "request changes on"} your own pull request`);
    if (event && event !== "APPROVE" && !body && comments.length === 0) throw unprocessable("Body can't be blank");
    const commit = reviewedCommit(act, commit_id);
    const drafts = comments.map((comment) => ({ ...locate(act, commit, comment), body: comment.body }));
    const { review } = addReview(act, { body, commit, state: event ? STATES[event] : "PENDING" }, drafts);
    return ok(reviewShape(act.repo, act.pull, review));
  }),

  repoRoute("GET /pulls/{pull_number}/reviews", read("pull_requests"), (call) => {
    const pull = pullOf(call);
    const viewer = call.caller.kind === "anonymous" ? undefined : call.caller.user;
    const reviews = pull.reviews.filter(({ state, user }) => state !== "PENDING" || user === viewer);
    return list(call.url, reviews, (review) => reviewShape(call.repo, pull, review));
  }),

  repoRoute("GET /pulls/{pull_number}/reviews/{review_id}", read("pull_requests"), (call) =>
    ok(reviewShape(call.repo, pullOf(call), reviewOf(call))),
  ),

  repoRoute("PUT /pulls/{pull_number}/reviews/{review_id}", write("pull_requests"), (call) => {
    const review = Object.assign(reviewOf(call), input(call, z.object({ body: BodyText })));
    return ok(reviewShape(call.repo, pullOf(call), review));
  }),

  repoRoute("GET /pulls/comments/{comment_id}", read("pull_requests"), ({ repo, param }) => {
    const isNamed = ({ id }: { id: number }) => id === Number(param("comment_id"));
    const pull = found([...repo.pulls.values()].find(({ comments }) => comments.some(isNamed)));
    return ok(reviewCommentShape(repo, pull, found(pull.comments.find(isNamed))));
  }),

  repoRoute("DELETE /pulls/comments/{comment_id}", write("pull_requests"), (call) => {
    const named = ({ id }: { id: number }) => id === Number(call.param("comment_id"));
    const { comments } = found([...call.repo.pulls.values()].find((pull) => pull.comments.some(named)));
    comments.splice(comments.findIndex(named), 1);
    return noContent;
  }),

  repoRoute("GET /pulls/{pull_number}/reviews/{review_id}/comments", read("pull_requests"), (call) => {
    const [pull, review] = [pullOf(call), reviewOf(call)];
    const comments = pull.comments.filter((comment) => comment.review === review);
    return list(call.url, comments, (comment) => reviewCommentShape(call.repo, pull, comment));
  }),

  repoRoute("PUT /pulls/{pull_number}/reviews/{review_id}/dismissals", write("pull_requests"), (call) => {
    const [act, review] = [pullAct(call), reviewOf(call)];
    const { message } = input(call, z.object({ message: z.string() }));
    if (review.state !== "APPROVED" && review.state !== "CHANGES_REQUESTED")
      throw unprocessable(`Can not dismiss a ${review.state.toLowerCase()} pull request review`);
    dismiss(act, review, message);
    return ok(reviewShape(act.repo, act.pull, review));
  }),

  repoRoute("GET /pulls/{pull_number}/comments", read("pull_requests"), (call) => {
    const pull = pullOf(call);
    return list(call.url, pull.comments, (comment) => reviewCommentShape(call.repo, pull, comment));
  }),

  repoRoute("POST /pulls/{pull_number}/comments", takePart("pull_requests"), (call) => {
    const act = pullAct(call);
    const comment = input(call, InlineComment.extend({ commit_id: z.string() }));
    const commit = reviewedCommit(act, comment.commit_id);
    return commentAlone(act, commit, { ...locate(act, commit, comment), body: comment.body });
  }),

  repoRoute("POST /pulls/{pull_number}/comments/{comment_id}/replies", takePart("pull_requests"), (call) => {
    const act = pullAct(call);
    const parent = found(act.pull.comments.find(({ id }) => id === Number(call.param("comment_id"))));
    const reply = { ...parent, ...input(call, CommentText), replyTo: parent.replyTo ?? parent.id };
    return commentAlone(act, parent.review.commit, reply);
  }),

  repoRoute("GET /pulls/{pull_number}/requested_reviewers", read("pull_requests"), (call) =>
    ok({ users: pullOf(call).requested.map(({ user }) => userShape(call.hub, user)), teams: [] }),
  ),

  repoRoute("POST /pulls/{pull_number}/requested_reviewers", write("pull_requests"), (call) => {
    const act = pullAct(call);
    const users = input(call, z.object({ reviewers: z.array(z.string()) })).reviewers.map((login) => {
      const user = call.hub.users.get(login.toLowerCase());
      if (user === act.issue.user) throw new Refusal(422, "Review cannot be requested from pull request author.");
      if (!user || user.permission === "none")
        throw new Refusal(422, "Reviews may only be requested from collaborators.");
      return user;
    });
    for (const user of users) requestReview(act, user, false);
    return created(pullSummaryShape(act.repo, act.pull));
  }),
];
