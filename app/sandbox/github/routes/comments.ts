import { z } from "zod";
import { read, takePart } from "../auth.ts";
import { findIssue } from "../issues.ts";
import { created, found, list, noContent, ok } from "../replies.ts";
import { BodyText, input, type RepoCall, repoRoute } from "../router.ts";
import { commentShape, issueShape, REACTIONS, reactionShape } from "../shapes/issues.ts";
import { type Comment, timestamp } from "../state.ts";
import { emit } from "../webhooks.ts";
import { issueAct, requireAuthor, sorted, updatedSince } from "./issues.ts";

export const CommentText = z.object({ body: BodyText.refine((text) => text.trim() !== "", "cannot be blank") });

function findComment({ repo, param }: RepoCall): Comment {
  return found(repo.comments.find(({ id }) => id === Number(param("comment_id"))));
}

function announceComment({ repo, actor }: RepoCall, comment: Comment, payload: Record<string, unknown>): void {
  comment.issue.updatedAt = timestamp(repo.hub);
  const shapes = { issue: issueShape(repo, comment.issue), comment: commentShape(repo, comment) };
  emit(repo, "issue_comment", actor(), { ...payload, ...shapes });
}

export const commentRoutes = [
  repoRoute("POST /issues/{issue_number}/comments", takePart("issues"), (call) => {
    const { repo, issue, actor: user } = issueAct(call);
    const { body } = input(call, CommentText);
    const now = timestamp(repo.hub);
    const comment: Comment = {
      id: repo.hub.nextId(),
      issue,
      body,
      user,
      createdAt: now,
      updatedAt: now,
      reactions: [],
    };
    repo.comments.push(comment);
    announceComment(call, comment, { action: "created" });
    return created(commentShape(repo, comment));
  }),

  repoRoute("GET /issues/{issue_number}/comments", read("issues"), (call) => {
    const { repo } = call;
    const issue = findIssue(repo, call.param("issue_number"));
    const comments = repo.comments.filter((comment) => comment.issue === issue).filter(updatedSince(call));
    return list(call.url, comments, (comment) => commentShape(repo, comment));
  }),

  repoRoute("GET /issues/comments", read("issues"), (call) => {
    const comments = call.repo.comments.filter(updatedSince(call));
    return list(call.url, sorted(call, comments, "asc"), (comment) => commentShape(call.repo, comment));
  }),

  repoRoute("GET /issues/comments/{comment_id}", read("issues"), (call) =>
    ok(commentShape(call.repo, findComment(call))),
  ),

  repoRoute("PATCH /issues/comments/{comment_id}", takePart("issues"), (call) => {
    const comment = findComment(call);
    requireAuthor(call, comment.user);
    const from = comment.body;
    comment.body = input(call, CommentText).body;
    if (comment.body !== from) {
      comment.updatedAt = timestamp(call.hub);
      announceComment(call, comment, { action: "edited", changes: { body: { from } } });
    }
    return ok(commentShape(call.repo, comment));
  }),

  repoRoute("DELETE /issues/comments/{comment_id}", takePart("issues"), (call) => {
    const comment = findComment(call);
    requireAuthor(call, comment.user);
    call.repo.comments = call.repo.comments.filter((other) => other !== comment);
    announceComment(call, comment, { action: "deleted" });
    return noContent;
  }),

  repoRoute("POST /issues/comments/{comment_id}/reactions", takePart("issues"), (call) => {
    const { reactions } = findComment(call);
    const { content } = input(call, z.object({ content: z.enum(REACTIONS) }));
    const user = call.actor();
    const earlier = reactions.find((reaction) => reaction.user === user && reaction.content === content);
    if (earlier) return ok(reactionShape(call.repo, earlier));
    const reaction = { id: call.hub.nextId(), content, user, createdAt: timestamp(call.hub) };
    reactions.push(reaction);
    return created(reactionShape(call.repo, reaction));
  }),

  repoRoute("GET /issues/comments/{comment_id}/reactions", read("issues"), (call) => {
    const reactions = findComment(call).reactions.filter(
      ({ content }) => (call.query("content") ?? content) === content,
    );
    return list(call.url, reactions, (reaction) => reactionShape(call.repo, reaction));
  }),
];
