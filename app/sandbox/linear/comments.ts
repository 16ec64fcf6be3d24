import { forbidden, found, inputError, invalidArgument } from "./errors.ts";
import { type Context, type Feature, type Optional, PAYLOAD_FIELDS, payload } from "./feature.ts";
import { filterSdl } from "./filters.ts";
import { issueById } from "./issues.ts";
import { connection, connectionSdl, PAGE_ARGS } from "./paging.ts";
import { openSession } from "./sessions.ts";
import type { Comment, Issue, Store } from "./store.ts";

type CommentInput = Optional<{ id: string; issueId: string; parentId: string; body: string }>;
type ReactionInput = { emoji: string } & Optional<{ id: string; commentId: string }>;

const allComments = (store: Store) => store.issues.flatMap((issue) => issue.comments);

function commentById(store: Store, id: string | null | undefined): Comment {
  const comment = allComments(store).find((comment) => comment.id === id);
  return found("Comment", comment);
}

function ownComment({ store, viewer }: Context, id: string): Comment {
  const comment = commentById(store, id);
  if (comment.user !== viewer) throw forbidden("Only its author can change a comment");
  return comment;
}

function bodyOf({ body }: CommentInput): string {
  if (!body?.trim()) throw invalidArgument("body should not be empty");
  return body.trim();
}

function announce(context: Context, action: "create" | "update" | "remove", comment: Comment, updatedFrom?: object) {
  const { id, createdAt, updatedAt, editedAt, body, url, user, issue, parent } = comment;
  const data = {
    ...{ id, createdAt, updatedAt, editedAt, body },
    issueId: issue.id,
    issue: { id: issue.id, identifier: issue.identifier, title: issue.title, url: issue.url, teamId: issue.team.id },
    userId: user.id,
    user: { id: user.id, name: user.name, email: user.email },
    parentId: parent?.id,
  };
  context.webhooks.emitChange(context, { type: "Comment", action, url, data, updatedFrom });
}

export function addComment(
  context: Context,
  { id, ...fields }: Pick<Comment, "issue" | "parent" | "body"> & { id?: string | null },
): Comment {
  const entity = context.store.newEntity("Comment", id);
  const url = `${fields.issue.url}#comment-${entity.id.slice(0, 8)}`;
  const comment = {
    ...entity,
    ...fields,
    url,
    user: context.viewer,
    reactions: [],
    isArtificialAgentSessionRoot: false,
  };
  fields.issue.comments.push(comment);
  announce(context, "create", comment);
  return comment;
}

function create(_: unknown, { input }: { input: CommentInput }, context: Context) {
  const { store, viewer } = context;
  if (!input.issueId) throw invalidArgument("issueId is required");
  const issue = issueById(store, input.issueId);
  const parent = input.parentId ? commentById(store, input.parentId) : undefined;
  if (parent && (parent.issue !== issue || parent.parent)) {
    throw inputError("The parent must be a top-level comment of the same issue");
  }
  const comment = addComment(context, { id: input.id, issue, parent, body: bodyOf(input) });
  const mentionsAgent = new RegExp(`(?:^|\\s)@${store.agent.displayName}\\b`, "i").test(comment.body);
  if (mentionsAgent && store.oauth.installed && !viewer.app) openSession(context, issue, comment);
  return payload(store, { comment });
}

function update(_: unknown, { id, input }: { id: string; input: CommentInput }, context: Context) {
  const comment = ownComment(context, id);
  const updatedFrom = { body: comment.body, updatedAt: comment.updatedAt };
  comment.body = bodyOf(input);
  comment.updatedAt = context.store.timestamp();
  comment.editedAt = comment.updatedAt;
  announce(context, "update", comment, updatedFrom);
  return payload(context.store, { comment });
}

function remove(_: unknown, { id }: { id: string }, context: Context) {
  const comment = context.viewer.admin ? commentById(context.store, id) : ownComment(context, id);
  comment.issue.comments = comment.issue.comments.filter((other) => other !== comment);
  announce(context, "remove", comment);
  return payload(context.store, { entityId: id });
}

function react(_: unknown, { input }: { input: ReactionInput }, { store, viewer }: Context) {
  const comment = commentById(store, input.commentId);
  const reaction = { ...store.newEntity("Reaction", input.id), emoji: input.emoji, user: viewer };
  comment.reactions.push(reaction);
  return payload(store, { reaction });
}

export const comments: Feature = {
  sdl: `
    type Comment {
      id: ID! body: String! url: String! createdAt: DateTime! updatedAt: DateTime! editedAt: DateTime
      user: User issue: Issue parent: Comment reactions: [Reaction!]! isArtificialAgentSessionRoot: Boolean!
    }
    type Reaction { id: ID! emoji: String! user: User }
    ${connectionSdl("Comment")}
    ${filterSdl("CommentFilter", "id: IDComparator body: StringComparator issue: NullableIssueFilter")}
    input CommentCreateInput { id: String issueId: String parentId: String body: String }
    input CommentUpdateInput { body: String }
    input ReactionCreateInput { id: String commentId: String emoji: String! }
    type CommentPayload { ${PAYLOAD_FIELDS} comment: Comment! }
    type ReactionPayload { ${PAYLOAD_FIELDS} reaction: Reaction! }
    type DeletePayload { ${PAYLOAD_FIELDS} entityId: String! }
    extend type Issue { comments(${PAGE_ARGS} filter: CommentFilter): CommentConnection! }
    extend type Query {
      comment(id: String): Comment!
      comments(${PAGE_ARGS} filter: CommentFilter): CommentConnection!
    }
    extend type Mutation {
      commentCreate(input: CommentCreateInput!): CommentPayload!
      commentUpdate(id: String!, input: CommentUpdateInput!): CommentPayload!
      commentDelete(id: String!): DeletePayload!
      reactionCreate(input: ReactionCreateInput!): ReactionPayload!
    }`,
  resolvers: {
    Query: {
      comment: (_, { id }: CommentInput, { store }) => commentById(store, id),
      comments: connection((_, { store }) => allComments(store)),
    },
    Issue: { comments: connection((issue: Issue) => issue.comments) },
    Mutation: { commentCreate: create, commentUpdate: update, commentDelete: remove, reactionCreate: react },
  },
};
