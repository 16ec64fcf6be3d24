import { z } from "zod";
import { COMMENT, Comment, Done, Identified, operation, PAGE, PAGE_INFO, page, Time, USER, User } from "../shapes.ts";

const SAID = "id createdAt agentSession { url issue { url } }";
const Said = z.object({
  id: z.string(),
  createdAt: Time,
  agentSession: z.object({ url: z.string().nullable(), issue: z.object({ url: z.string() }).nullable() }),
});
export type SaidNode = z.infer<typeof Said>;

const OWNER = "id createdAt appUser { isMe } issue { id }";
const Owner = z.object({
  id: z.string(),
  createdAt: Time,
  appUser: z.object({ isMe: z.boolean() }),
  issue: Identified.nullable(),
});

const Prompt = z.object({
  id: z.string(),
  createdAt: Time,
  signal: z.string().nullable(),
  user: Identified,
  sourceComment: Identified.nullable(),
  content: z.object({ body: z.string().optional() }),
  agentSession: Owner,
});

export const agentOperations = {
  organization: operation(
    "query Organization { organization { id name urlKey } }",
    z.object({ organization: z.object({ id: z.string(), name: z.string(), urlKey: z.string() }) }),
  ),
  session: operation(
    `query Session($id: String!) {
      agentSession(id: $id) {
        ${OWNER} creator { ${USER} } comment { ${COMMENT} isArtificialAgentSessionRoot } sourceComment { ${COMMENT} }
      }
    }`,
    z.object({
      agentSession: Owner.extend({
        creator: User.nullable(),
        comment: Comment.extend({ isArtificialAgentSessionRoot: z.boolean() }).nullable(),
        sourceComment: Comment.nullable(),
      }),
    }),
  ),
  sessions: operation(
    `query Sessions($after: String) {
      agentSessions(first: 50, after: $after, orderBy: createdAt) { nodes { ${OWNER} } ${PAGE_INFO} }
    }`,
    z.object({ agentSessions: page(Owner) }),
  ),
  prompts: operation(
    `query Prompts($since: DateTimeOrDuration!, $session: StringComparator, $after: String) {
      agentActivities(${PAGE}, filter: { type: { eq: "prompt" }, createdAt: { gt: $since }, agentSessionId: $session }) {
        nodes {
          id createdAt signal user { id } sourceComment { id } agentSession { ${OWNER} }
          content { ... on AgentActivityPromptContent { body } }
        }
        ${PAGE_INFO}
      }
    }`,
    z.object({ agentActivities: page(Prompt) }),
  ),
  said: operation(
    `query Said($id: ID!) { agentActivities(first: 1, filter: { id: { eq: $id } }) { nodes { ${SAID} } } }`,
    z.object({ agentActivities: z.object({ nodes: z.array(Said) }) }),
  ),
  say: operation(
    `mutation Say($input: AgentActivityCreateInput!) {
      result: agentActivityCreate(input: $input) { success agentActivity { ${SAID} } }
    }`,
    z.object({ result: z.object({ success: z.literal(true), agentActivity: Said }) }),
  ),
  outline: operation(
    `mutation Outline($id: String!, $input: AgentSessionUpdateInput!) {
      result: agentSessionUpdate(id: $id, input: $input) { success }
    }`,
    Done,
  ),
};
