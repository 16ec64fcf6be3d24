import { z } from "zod";
import type { Person } from "../tracker.ts";

/** A GraphQL document, and the shape that its answer must have. */
export interface Operation<Reply> {
  query: string;
  reply: z.ZodType<Reply>;
}

export interface Page<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export const operation = <Reply>(query: string, reply: z.ZodType<Reply>): Operation<Reply> => ({ query, reply });

export const PAGE = "first: 100, after: $after";
export const PAGE_INFO = "pageInfo { hasNextPage endCursor }";
export const page = <Node>(node: z.ZodType<Node>): z.ZodType<Page<Node>> =>
  z.object({
    nodes: z.array(node),
    pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  });

export const Time = z.iso.datetime({ offset: true }).transform((text) => Date.parse(text));
export const Done = z.object({ result: z.object({ success: z.literal(true) }) });
export const Identified = z.object({ id: z.string() });

export const USER = "id name email app active";
export const User = z.object({
  id: z.string(),
  name: z.string(),
  email: z.string(),
  app: z.boolean(),
  active: z.boolean(),
});
export type UserNode = z.infer<typeof User>;

export const Label = z.object({ id: z.string(), name: z.string() });
export type LabelNode = z.infer<typeof Label>;

export const STATE = "id name type position";
export const State = z.object({ id: z.string(), name: z.string(), type: z.string(), position: z.number() });
export type StateNode = z.infer<typeof State>;

export const COMMENT = `id body url createdAt editedAt parent { id } user { ${USER} }`;
export const Comment = z.object({
  id: z.string(),
  body: z.string(),
  url: z.string(),
  createdAt: Time,
  editedAt: Time.nullable(),
  parent: Identified.nullable(),
  user: User.nullable(),
});
export type CommentNode = z.infer<typeof Comment>;

export const Change = z.object({
  createdAt: Time,
  actor: User.nullable(),
  addedLabels: z.array(Label).nullable(),
  removedLabels: z.array(Label).nullable(),
});
export type ChangeNode = z.infer<typeof Change>;

export const Edit = z.object({
  createdAt: Time,
  actor: User.nullable(),
  toTitle: z.string().nullable(),
  updatedDescription: z.boolean().nullable(),
  descriptionUpdatedBy: z.array(User).nullable(),
});

export const Delegate = z.object({ isMe: z.boolean() }).nullable();
export const DelegateChange = z.object({
  id: z.string(),
  createdAt: Time,
  actor: User.nullable(),
  botActor: z.object({ type: z.string() }).nullable(),
  fromDelegate: Delegate,
  toDelegate: Delegate,
});

export const RELATION = "id type issue { id identifier url archivedAt state { type } }";
export const Relation = z.object({
  id: z.string(),
  type: z.string(),
  issue: z.object({
    id: z.string(),
    identifier: z.string(),
    url: z.string(),
    archivedAt: Time.nullable(),
    state: z.object({ type: z.string() }),
  }),
});
export type RelationNode = z.infer<typeof Relation>;

export const Ticket = z.object({
  id: z.string(),
  identifier: z.string(),
  title: z.string(),
  description: z.string().nullable(),
  url: z.string(),
  createdAt: Time,
  archivedAt: Time.nullable(),
  trashed: z.boolean().nullable(),
  creator: User.nullable(),
  priority: z.number(),
  delegate: Delegate,
  project: z.object({ id: z.string(), name: z.string() }).nullable(),
  inverseRelations: page(Relation),
  team: z.object({ id: z.string(), key: z.string() }),
  state: State,
  labels: page(Label),
});
export type TicketNode = Omit<z.infer<typeof Ticket>, "labels"> & { labels: LabelNode[] };

export function toPerson(user: UserNode | null | undefined): Person | undefined {
  return user ? { id: user.id, name: user.name, email: user.email, bot: user.app } : undefined;
}
