import type { Clock } from "../clock.ts";
import { UserError } from "../errors.ts";
import type { LinearSettings } from "../settings.ts";
import { LinearApi } from "./api.ts";
import { CommentIds } from "./comment-ids.ts";
import { ignore } from "./failures.ts";
import { operations } from "./operations.ts";
import { toPerson } from "./people.ts";
import { CLOSED_TYPES } from "./states.ts";
import { linearTracker, readTicket } from "./tracker.ts";
import { webhookReceiver } from "./webhook.ts";
import type { LinearWorkspace } from "./workspace.ts";

/** Makes no request until one is needed. */
export function connectLinear({ settings, clock }: { settings: LinearSettings; clock: Clock }): LinearWorkspace {
  if (!settings.webhookSecret) {
    throw new UserError("LINEAR_WEBHOOK_SECRET is empty. Set it to the signing secret of the webhook in Linear.");
  }
  const api = new LinearApi(settings, clock);
  const ids = new CommentIds(settings.webhookSecret);
  return {
    receive: webhookReceiver(settings.webhookSecret, ids),
    tracker: (issueId) => linearTracker({ api, ids, issueId }),
    async locate(issueId) {
      const ticket = await readTicket(api, issueId);
      return ticket && { id: ticket.id, teamKey: ticket.team.key };
    },
    async labelled(label) {
      const { nodes } = await api.all(operations.labelled, { label, closed: CLOSED_TYPES }, (reply) => reply.issues);
      return nodes.map(({ id, team }) => ({ id, teamKey: team.key }));
    },
    async person(userId) {
      const reply = await api.send(operations.user, { id: userId }).catch(ignore("gone"));
      return reply?.user.active ? toPerson(reply.user) : undefined;
    },
  };
}
