import { z } from "zod";
import type { Clock } from "../../clock.ts";
import type { Db } from "../../store/schema.ts";
import { linearAgent } from "./agent.ts";
import { LinearApi } from "./api.ts";
import { linearBackground } from "./background.ts";
import { CommentIds } from "./comment-ids.ts";
import { ignore } from "./failures.ts";
import { installationOf } from "./oauth/installation.ts";
import { Tokens } from "./oauth/tokens.ts";
import { operations } from "./operations.ts";
import { readChanges } from "./poll.ts";
import type { LinearSettings } from "./settings.ts";
import { toPerson } from "./shapes.ts";
import { readHandover, readTicket } from "./ticket.ts";
import { linearTracker } from "./tracker.ts";
import { webhookReceiver } from "./webhook.ts";
import type { LinearWorkspace } from "./workspace.ts";

/** Makes no request until one is needed. */
export function connectLinear(given: { settings: LinearSettings; clock: Clock; db: Db }): LinearWorkspace {
  const { settings, clock, db } = given;
  const { apiUrl, apiKey = "", oauth, webhookSecret } = settings;
  const application = oauth && { oauth, apiUrl, clock, db };
  const tokens = application && new Tokens(application);
  const api = new LinearApi({ apiUrl, clock, credentials: tokens ? (refused) => tokens.current(refused) : { apiKey } });
  const ids = new CommentIds(webhookSecret || oauth?.encryptionKey || apiKey);
  return {
    agent:
      application && tokens && linearAgent({ api, ids, installation: installationOf({ ...application, tokens, api }) }),
    receive: webhookReceiver(webhookSecret, ids),
    tracker: (issueId) => linearTracker({ api, ids, issueId, sessions: oauth && db }),
    background: (issueId) => linearBackground({ api, db, settings, issueId }),
    async locate(issueId) {
      const ticket = await readTicket(api, issueId);
      if (!ticket) return undefined;
      const { id, team, project, labels } = ticket;
      return { id, teamKey: team.key, project: project?.name, labels: labels.map(({ name }) => name) };
    },
    handover: (issueId) => readHandover(api, issueId),
    changes: (watch) => readChanges({ api, ids, isAgent: Boolean(oauth) }, watch),
    async person(userId) {
      const reply = await api.send(operations.user, { id: userId }).catch(ignore("gone"));
      return reply?.user.active ? toPerson(reply.user) : undefined;
    },
    teamKeys: async () => (await api.all(operations.teams, {}, ({ teams }) => teams)).nodes.map(({ key }) => key),
    async strangers(entries) {
      const or = entries.map((entry) =>
        z.guid().safeParse(entry).success ? { id: { eq: entry.toLowerCase() } } : { email: { eqIgnoreCase: entry } },
      );
      if (or.length === 0) return [];
      const { nodes } = await api.all(operations.users, { filter: { or } }, ({ users }) => users);
      const known = nodes.flatMap(({ id, email, active, app }) => (active && !app ? [id, email.toLowerCase()] : []));
      return entries.filter((entry) => !known.includes(entry.toLowerCase()));
    },
  };
}
