import { z } from "zod";
import { addComment } from "./comments.ts";
import { forbidden, found, invalidArgument } from "./errors.ts";
import { type Context, type Feature, type Optional, PAYLOAD_FIELDS, payload } from "./feature.ts";
import { filterSdl } from "./filters.ts";
import { connection, connectionSdl, PAGE_ARGS } from "./paging.ts";
import { announceSession } from "./sessions.ts";
import type { Activity, Issue, Session, Store } from "./store.ts";

type ActivityInput = { agentSessionId: string; content: unknown } & Optional<{
  id: string;
  signal: string;
  signalMetadata: unknown;
  ephemeral: boolean;
}>;
type SessionInput = Optional<{ plan: unknown; externalUrls: Session["externalLinks"] }>;

// The schema leaves these as untyped JSON.
const Body = z.string().min(1).max(250_000);
const Content = z.union([
  z.strictObject({ type: z.enum(["thought", "elicitation", "response", "error"]), body: Body }),
  z.strictObject({ type: z.literal("action"), action: Body, parameter: z.string(), result: Body.optional() }),
]);
const upToAHundred = <Item>(item: z.ZodType<Item>) => z.array(item).min(1).max(100);
const Select = z.object({ options: upToAHundred(z.object({ value: z.string(), label: z.string().optional() })) });
const Plan = upToAHundred(
  z.strictObject({ content: z.string(), status: z.enum(["pending", "inProgress", "completed", "canceled"]) }),
);

/** These types also post a comment. Any other makes the session active. */
const STATUS_AFTER: Record<string, string> = { elicitation: "awaitingInput", response: "complete", error: "error" };

function checked<T>(name: string, schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw invalidArgument(`${name} is not valid: ${z.prettifyError(parsed.error)}`);
  return parsed.data;
}

function sessionById(store: Store, id: string): Session {
  const session = store.sessions.find((each) => each.id === id);
  return found("AgentSession", session);
}

function ownSession({ store, viewer }: Context, id: string): Session {
  const session = sessionById(store, id);
  if (session.appUser !== viewer) throw forbidden("Only the session's agent can write to it");
  return session;
}

function addActivity(
  { store, viewer }: Context,
  input: ActivityInput,
  { session, content }: { session: Session; content: Activity["content"] },
): Activity {
  const typeName = `AgentActivity${content.type.replace(/^./, (first) => first.toUpperCase())}Content`;
  const activity = {
    ...store.newEntity("AgentActivity", input.id),
    ...{ agentSession: session, agentSessionId: session.id, user: viewer, type: content.type, typeName, content },
    ...{ signal: input.signal, signalMetadata: input.signalMetadata, ephemeral: input.ephemeral ?? false },
  };
  store.activities.push(activity);
  session.status = (input.signal !== "continue" && STATUS_AFTER[content.type]) || "active";
  return activity;
}

function create(_: unknown, { input }: { input: ActivityInput }, context: Context) {
  const session = ownSession(context, input.agentSessionId);
  const content = checked("content", Content, input.content);
  if (input.ephemeral && content.type in STATUS_AFTER) throw invalidArgument(`A ${content.type} cannot be ephemeral`);
  if (input.signal === "select") checked("signalMetadata", Select, input.signalMetadata);
  const agentActivity = addActivity(context, input, { session, content });
  if ("body" in content && content.type in STATUS_AFTER) {
    addComment(context, { issue: session.issue, parent: session.comment, body: content.body });
  }
  return payload(context.store, { agentActivity });
}

function prompt(_: unknown, { input }: { input: ActivityInput }, context: Context) {
  if (context.viewer.app) throw forbidden("Only a person can write a prompt");
  const session = sessionById(context.store, input.agentSessionId);
  const { body } = checked("content", z.object({ body: Body }), input.content);
  const agentActivity = addActivity(context, input, { session, content: { type: "prompt", body } });
  if (input.signal !== "stop") {
    agentActivity.sourceComment = addComment(context, { issue: session.issue, parent: session.comment, body });
  }
  announceSession(context, session, agentActivity);
  return payload(context.store, { agentActivity });
}

function update(_: unknown, { id, input }: { id: string; input: SessionInput }, context: Context) {
  const agentSession = ownSession(context, id);
  const plan = input.plan ? checked("plan", Plan, input.plan) : undefined;
  if (input.externalUrls?.some(({ url }) => !URL.canParse(url))) throw invalidArgument("url must be a URL");
  if (plan && agentSession.status !== "error") agentSession.plan = plan;
  if (input.externalUrls) agentSession.externalLinks = input.externalUrls;
  return payload(context.store, { agentSession });
}

const WITH_BODY = ["Prompt", "Thought", "Elicitation", "Response", "Error"].map(
  (name) => `AgentActivity${name}Content`,
);
const ACTIVITY_INPUT = "id: String agentSessionId: String! signal: AgentActivitySignal signalMetadata: JSONObject";
const ACTIVITIES = `(${PAGE_ARGS} filter: AgentActivityFilter): AgentActivityConnection!`;

export const agents: Feature = {
  sdl: `
    scalar JSON
    scalar JSONObject
    enum AgentSessionStatus { pending active awaitingInput complete error stale }
    enum AgentActivityType { action elicitation error prompt response thought }
    enum AgentActivitySignal { auth continue select stop }
    type AgentSessionExternalLink { label: String! url: String! }
    type AgentSession {
      id: ID! createdAt: DateTime! updatedAt: DateTime! status: AgentSessionStatus! url: String plan: JSON
      appUser: User! creator: User issue: Issue comment: Comment sourceComment: Comment
      externalLinks: [AgentSessionExternalLink!]! activities${ACTIVITIES}
    }
    ${WITH_BODY.map((name) => `type ${name} { type: AgentActivityType! body: String! }`).join("\n")}
    type AgentActivityActionContent { type: AgentActivityType! action: String! parameter: String! result: String }
    union AgentActivityContent = AgentActivityActionContent | ${WITH_BODY.join(" | ")}
    type AgentActivity {
      id: ID! createdAt: DateTime! agentSession: AgentSession! content: AgentActivityContent! user: User!
      ephemeral: Boolean! signal: AgentActivitySignal signalMetadata: JSON sourceComment: Comment
    }
    ${connectionSdl("AgentSession")}
    ${connectionSdl("AgentActivity")}
    ${filterSdl("AgentActivityFilter", "id: IDComparator agentSessionId: StringComparator type: StringComparator")}
    input AgentActivityCreateInput { ${ACTIVITY_INPUT} content: JSONObject! ephemeral: Boolean }
    input AgentActivityPromptCreateInputContent { body: String }
    input AgentActivityCreatePromptInput { ${ACTIVITY_INPUT} content: AgentActivityPromptCreateInputContent! }
    input AgentSessionExternalUrlInput { label: String! url: String! }
    input AgentSessionUpdateInput { plan: JSONObject externalUrls: [AgentSessionExternalUrlInput!] }
    type AgentActivityPayload { ${PAYLOAD_FIELDS} agentActivity: AgentActivity! }
    type AgentSessionPayload { ${PAYLOAD_FIELDS} agentSession: AgentSession! }
    extend type Issue { agentSessions(${PAGE_ARGS}): AgentSessionConnection! }
    extend type Query {
      agentSession(id: String!): AgentSession!
      agentSessions(${PAGE_ARGS}): AgentSessionConnection!
      agentActivities${ACTIVITIES}
    }
    extend type Mutation {
      agentActivityCreate(input: AgentActivityCreateInput!): AgentActivityPayload!
      agentActivityCreatePrompt(input: AgentActivityCreatePromptInput!): AgentActivityPayload!
      agentSessionUpdate(id: String!, input: AgentSessionUpdateInput!): AgentSessionPayload!
    }`,
  resolvers: {
    Query: {
      agentSession: (_, { id }: { id: string }, { store }) => sessionById(store, id),
      agentSessions: connection((_, { store }) => store.sessions),
      agentActivities: connection((_, { store }) => store.activities),
    },
    Issue: {
      agentSessions: connection((issue: Issue, { store }) => store.sessions.filter((each) => each.issue === issue)),
    },
    AgentSession: {
      activities: connection((session: Session, { store }) =>
        store.activities.filter(({ agentSession }) => agentSession === session),
      ),
    },
    AgentActivity: { content: ({ content, typeName }: Activity) => ({ ...content, __typename: typeName }) },
    Mutation: { agentActivityCreate: create, agentActivityCreatePrompt: prompt, agentSessionUpdate: update },
  },
};
