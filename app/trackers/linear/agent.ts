import { activitiesOf } from "./activities.ts";
import { ignore } from "./failures.ts";
import { operations } from "./operations.ts";
import { readPrompts } from "./prompts.ts";
import { toPerson } from "./shapes.ts";
import { type TicketOptions, toComment } from "./thread.ts";
import { readTicket } from "./ticket.ts";
import type { Installation, LinearAgent } from "./workspace.ts";

export function linearAgent(given: Omit<TicketOptions, "issueId"> & { installation: Installation }): LinearAgent {
  const { api, ids, installation } = given;
  return {
    installation,

    async session(id) {
      const session = (await api.send(operations.session, { id }).catch(ignore("gone")))?.agentSession;
      if (!session?.appUser.isMe || !session.issue) return undefined;
      const { createdAt, creator, comment, sourceComment, issue } = session;
      const mention = sourceComment ?? (comment?.isArtificialAgentSessionRoot ? null : comment);
      return {
        createdAt,
        creator: toPerson(creator),
        commentId: comment?.id,
        mention: mention ? toComment(mention, { ids, issueId: issue.id }) : undefined,
      };
    },

    async say({ issueId, sessionId }, key, activity) {
      await activitiesOf({ api, ids, issueId }).say(sessionId, key, activity);
    },

    prompts: async (wanted) => (await readPrompts(api, wanted)).map(({ prompt }) => prompt),

    async delegation(id) {
      const ticket = await readTicket(api, id);
      if (!ticket?.delegate?.isMe) return undefined;
      const history = await api.all(operations.delegates, { id }, ({ issue }) => issue.history);
      const [last] = history.nodes
        .filter(({ fromDelegate, toDelegate }) => fromDelegate || toDelegate)
        .sort((a, b) => b.createdAt - a.createdAt);
      // History does not list what a ticket was created with.
      if (!last) return { position: ticket.createdAt, by: toPerson(ticket.creator) };
      // If the last entry is not this delegation, history has yet to show it.
      const byPerson = last.toDelegate?.isMe && !last.botActor;
      return { position: last.createdAt, by: byPerson ? toPerson(last.actor) : undefined };
    },
  };
}
