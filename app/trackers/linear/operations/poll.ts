import { z } from "zod";
import {
  COMMENT,
  Comment,
  Delegate,
  Identified,
  operation,
  PAGE_INFO,
  page,
  RELATION,
  Relation,
  Time,
} from "../shapes.ts";

export const pollOperations = {
  changedTickets: operation(
    `query ChangedTickets($filter: IssueFilter!, $label: String!, $after: String) {
      issues(first: 250, after: $after, includeArchived: true, filter: $filter) {
        nodes {
          id updatedAt delegate { isMe } labels(first: 1, filter: { name: { eqIgnoreCase: $label } }) { nodes { id } }
        }
        ${PAGE_INFO}
      }
    }`,
    z.object({
      issues: page(
        z.object({
          id: z.string(),
          updatedAt: Time,
          delegate: Delegate,
          labels: z.object({ nodes: z.array(Identified) }),
        }),
      ),
    }),
  ),
  blockedTickets: operation(
    `query BlockedTickets($ids: [ID!]!, $after: String) {
      issues(first: 100, after: $after, filter: { id: { in: $ids } }) {
        nodes { id inverseRelations(first: 10) { nodes { ${RELATION} } } } ${PAGE_INFO}
      }
    }`,
    z.object({ issues: page(z.object({ id: z.string(), inverseRelations: z.object({ nodes: z.array(Relation) }) })) }),
  ),
  newComments: operation(
    `query NewComments($filter: CommentFilter!, $after: String) {
      comments(first: 250, after: $after, filter: $filter) { nodes { ${COMMENT} issue { id } } ${PAGE_INFO} }
    }`,
    z.object({ comments: page(Comment.extend({ issue: Identified.nullable() })) }),
  ),
};
