import type { Activity, Comment, Session } from "../tracker.ts";
import { ignore } from "./failures.ts";
import { toLinearMarkdown } from "./markdown.ts";
import type { SaidNode } from "./operations/agent.ts";
import { operations } from "./operations.ts";
import type { TicketOptions } from "./thread.ts";

const MOST_ITEMS = 100;

function inputOf(activity: Activity) {
  if (activity.type === "action") return { content: activity };
  const content = { type: activity.type, body: toLinearMarkdown(activity.body) };
  if (activity.type === "thought") return { content, ephemeral: activity.ephemeral };
  if (activity.type !== "elicitation" || activity.choices.length === 0) return { content };
  return { content, signal: "select", signalMetadata: { options: activity.choices.slice(0, MOST_ITEMS) } };
}

function asComment({ id, createdAt, agentSession }: SaidNode): Comment {
  const url = agentSession.url ?? agentSession.issue?.url ?? "";
  return { id, position: createdAt, createdAt, url, body: "", author: undefined, byLegion: true, edited: false };
}

/** What Legion says in a ticket's sessions. An activity's id comes from its key, so Linear takes each key once. */
export function activitiesOf({ api, ids, issueId }: TicketOptions) {
  const idOf = (key: string) => ids.derive({ issueId, authorId: "activity" }, key, 0);
  return {
    /** Undefined if it had been said already, or the session is gone. */
    async say(agentSessionId: string, key: string, activity: Activity): Promise<Comment | undefined> {
      const input = { id: idOf(key), agentSessionId, ...inputOf(activity) };
      const reply = await api.send(operations.say, { input }).catch(ignore("conflict")).catch(ignore("gone"));
      return reply && asComment(reply.result.agentActivity);
    },
    async find(key: string): Promise<Comment[]> {
      return (await api.send(operations.said, { id: idOf(key) })).agentActivities.nodes.map(asComment);
    },
  };
}

export function sessionOf(options: TicketOptions, { id, since }: Pick<Session, "id" | "since">): Session {
  return {
    id,
    since,
    async say(key, activity) {
      await activitiesOf(options).say(id, key, activity);
    },
    async outline({ plan, links }) {
      const input = { externalUrls: links, plan: plan.length > 0 ? plan.slice(0, MOST_ITEMS) : undefined };
      await options.api.send(operations.outline, { id, input }).catch(ignore("gone"));
    },
  };
}
