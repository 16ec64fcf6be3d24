import { z } from "zod";

/** A GraphQL document, and the shape that its answer must have. */
export interface Operation<Reply> {
  query: string;
  reply: z.ZodType<Reply>;
}

export interface Page<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

const operation = <Reply>(query: string, reply: z.ZodType<Reply>): Operation<Reply> => ({ query, reply });

const PAGE = "first: 100, after: $after";
const PAGE_INFO = "pageInfo { hasNextPage endCursor }";
const page = <Node>(node: z.ZodType<Node>): z.ZodType<Page<Node>> =>
  z.object({
    nodes: z.array(node),
    pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  });

export const Time = z.iso.datetime({ offset: true }).transform((text) => Date.parse(text));
const Done = z.object({ result: z.object({ success: z.literal(true) }) });
const Identified = z.object({ id: z.string() });

const USER = "id name email app active";
const User = z.object({ id: z.string(), name: z.string(), email: z.string(), app: z.boolean(), active: z.boolean() });
export type UserNode = z.infer<typeof User>;

const Label = z.object({ id: z.string(), name: z.string() });
export type LabelNode = z.infer<typeof Label>;

const STATE = "id name type position";
const State = z.object({ id: z.string(), name: z.string(), type: z.string(), position: z.number() });
export type StateNode = z.infer<typeof State>;

const COMMENT = `id body url createdAt editedAt user { ${USER} }`;
const Comment = z.object({
  id: z.string(),
  body: z.string(),
  url: z.string(),
  createdAt: Time,
  editedAt: Time.nullable(),
  user: User.nullable(),
});
export type CommentNode = z.infer<typeof Comment>;

const Change = z.object({
  createdAt: Time,
  actor: User.nullable(),
  addedLabels: z.array(Label).nullable(),
  removedLabels: z.array(Label).nullable(),
});
export type ChangeNode = z.infer<typeof Change>;

const Team = z.object({ id: z.string(), key: z.string() });
const Ticket = z.object({
  id: z.string(),
  identifier: z.string(),
  title: z.string(),
  description: z.string().nullable(),
  url: z.string(),
  createdAt: Time,
  archivedAt: Time.nullable(),
  trashed: z.boolean().nullable(),
  creator: User.nullable(),
  team: Team,
  state: State,
  labels: page(Label),
});
export type TicketNode = Omit<z.infer<typeof Ticket>, "labels"> & { labels: LabelNode[] };

/** Everything Legion sends to Linear. The tool tests validate each one against Linear's schema. */
export const operations = {
  viewer: operation("query Viewer { viewer { id } }", z.object({ viewer: Identified })),
  user: operation(`query User($id: String!) { user(id: $id) { ${USER} } }`, z.object({ user: User })),
  ticket: operation(
    `query Ticket($id: String!, $after: String) {
      issue(id: $id) {
        id identifier title description url createdAt archivedAt trashed
        creator { ${USER} } team { id key } state { ${STATE} }
        labels(${PAGE}) { nodes { id name } ${PAGE_INFO} }
      }
    }`,
    z.object({ issue: Ticket }),
  ),
  labelled: operation(
    `query Labelled($label: String!, $closed: [String!]!, $after: String) {
      issues(${PAGE}, filter: { labels: { some: { name: { eqIgnoreCase: $label } } }, state: { type: { nin: $closed } } }) {
        nodes { id team { id key } } ${PAGE_INFO}
      }
    }`,
    z.object({ issues: page(z.object({ id: z.string(), team: Team })) }),
  ),
  history: operation(
    `query History($id: String!, $after: String) {
      issue(id: $id) {
        history(first: 50, after: $after) {
          nodes { createdAt actor { ${USER} } addedLabels { id name } removedLabels { id name } } ${PAGE_INFO}
        }
      }
    }`,
    z.object({ issue: z.object({ history: page(Change) }) }),
  ),
  comments: operation(
    `query Comments($id: String!, $after: String) {
      issue(id: $id) { comments(${PAGE}) { nodes { ${COMMENT} } ${PAGE_INFO} } }
    }`,
    z.object({ issue: z.object({ comments: page(Comment) }) }),
  ),
  reactions: operation(
    "query Reactions($id: String!) { comment(id: $id) { reactions { emoji user { id } } } }",
    z.object({
      comment: z.object({ reactions: z.array(z.object({ emoji: z.string(), user: Identified.nullable() })) }),
    }),
  ),
  states: operation(
    `query States($teamId: String!, $after: String) {
      team(id: $teamId) { states(${PAGE}) { nodes { ${STATE} } ${PAGE_INFO} } }
    }`,
    z.object({ team: z.object({ states: page(State) }) }),
  ),
  labelsNamed: operation(
    `query LabelsNamed($name: String!, $after: String) {
      issueLabels(${PAGE}, filter: { name: { eqIgnoreCase: $name } }) { nodes { id isGroup team { id } } ${PAGE_INFO} }
    }`,
    z.object({ issueLabels: page(z.object({ id: z.string(), isGroup: z.boolean(), team: Identified.nullable() })) }),
  ),
  createLabel: operation(
    `mutation CreateLabel($name: String!, $teamId: String!) {
      result: issueLabelCreate(input: { name: $name, teamId: $teamId }) { success issueLabel { id } }
    }`,
    z.object({ result: z.object({ success: z.literal(true), issueLabel: Identified }) }),
  ),
  changeLabels: operation(
    `mutation ChangeLabels($id: String!, $added: [String!], $removed: [String!]) {
      result: issueUpdate(id: $id, input: { addedLabelIds: $added, removedLabelIds: $removed }) { success }
    }`,
    Done,
  ),
  move: operation(
    `mutation Move($id: String!, $stateId: String!) {
      result: issueUpdate(id: $id, input: { stateId: $stateId }) { success }
    }`,
    Done,
  ),
  createComment: operation(
    `mutation CreateComment($id: String!, $issueId: String!, $body: String!) {
      result: commentCreate(input: { id: $id, issueId: $issueId, body: $body }) { success comment { ${COMMENT} } }
    }`,
    z.object({ result: z.object({ success: z.literal(true), comment: Comment }) }),
  ),
  editComment: operation(
    `mutation EditComment($id: String!, $body: String!) {
      result: commentUpdate(id: $id, input: { body: $body }) { success }
    }`,
    Done,
  ),
  deleteComment: operation("mutation DeleteComment($id: String!) { result: commentDelete(id: $id) { success } }", Done),
  react: operation(
    `mutation React($commentId: String!, $emoji: String!) {
      result: reactionCreate(input: { commentId: $commentId, emoji: $emoji }) { success }
    }`,
    Done,
  ),
  attach: operation(
    `mutation Attach($issueId: String!, $url: String!, $title: String!) {
      result: attachmentCreate(input: { issueId: $issueId, url: $url, title: $title }) { success }
    }`,
    Done,
  ),
};
