import { z } from "zod";
import { agentOperations } from "./operations/agent.ts";
import { pollOperations } from "./operations/poll.ts";
import { relationOperations } from "./operations/relations.ts";
import {
  Change,
  COMMENT,
  Comment,
  Delegate,
  DelegateChange,
  Done,
  Edit,
  Identified,
  operation,
  PAGE,
  PAGE_INFO,
  page,
  RELATION,
  STATE,
  State,
  Ticket,
  USER,
  User,
} from "./shapes.ts";

/** Everything Legion sends to Linear. The tool tests validate each one against Linear's schema. */
export const operations = {
  ...agentOperations,
  ...pollOperations,
  ...relationOperations,
  viewer: operation("query Viewer { viewer { id } }", z.object({ viewer: Identified })),
  user: operation(`query User($id: String!) { user(id: $id) { ${USER} } }`, z.object({ user: User })),
  users: operation(
    `query Users($filter: UserFilter, $after: String) { users(${PAGE}, filter: $filter) { nodes { ${USER} } ${PAGE_INFO} } }`,
    z.object({ users: page(User) }),
  ),
  teams: operation(
    `query Teams($after: String) { teams(${PAGE}) { nodes { key } ${PAGE_INFO} } }`,
    z.object({ teams: page(z.object({ key: z.string() })) }),
  ),
  ticket: operation(
    `query Ticket($id: String!, $after: String) {
      issue(id: $id) {
        id identifier title description url createdAt archivedAt trashed priority
        delegate { isMe } project { id name } inverseRelations(first: 25) { nodes { ${RELATION} } ${PAGE_INFO} }
        creator { ${USER} } team { id key } state { ${STATE} }
        labels(${PAGE}) { nodes { id name } ${PAGE_INFO} }
      }
    }`,
    z.object({ issue: Ticket }),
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
  edits: operation(
    `query Edits($id: String!, $after: String) {
      issue(id: $id) {
        creator { ${USER} }
        history(${PAGE}) {
          nodes { createdAt actor { ${USER} } toTitle updatedDescription descriptionUpdatedBy { ${USER} } } ${PAGE_INFO}
        }
      }
    }`,
    z.object({ issue: z.object({ creator: User.nullable(), history: page(Edit) }) }),
  ),
  delegates: operation(
    `query Delegates($id: String!, $after: String) {
      issue(id: $id) {
        delegate { isMe }
        history(${PAGE}) {
          nodes { id createdAt actor { ${USER} } botActor { type } fromDelegate { isMe } toDelegate { isMe } } ${PAGE_INFO}
        }
      }
    }`,
    z.object({ issue: z.object({ delegate: Delegate, history: page(DelegateChange) }) }),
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
    `mutation CreateLabel($name: String!, $teamId: String) {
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
