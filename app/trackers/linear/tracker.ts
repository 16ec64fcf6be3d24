import { UserError } from "../../errors.ts";
import type { Tracker } from "../tracker.ts";
import { sessionOf } from "./activities.ts";
import { ignore } from "./failures.ts";
import { labelEventsOf, labelId } from "./labels.ts";
import { operations } from "./operations.ts";
import { isBlocking, linearRelations } from "./relations.ts";
import { currentSession } from "./sessions.ts";
import { isOpen, namedState, stateFor } from "./states.ts";
import { linearThread, type TicketOptions } from "./thread.ts";
import { readTicket } from "./ticket.ts";

const lower = (name: string) => name.toLowerCase();

export function linearTracker(options: TicketOptions): Tracker {
  const { api, issueId: id, sessions } = options;
  const relations = linearRelations(options);
  return {
    ...linearThread(options),
    relations,

    async session() {
      const row = sessions && (await currentSession(sessions, id));
      return row && sessionOf(options, row);
    },

    async read() {
      const ticket = await readTicket(api, id);
      if (!ticket) return undefined;
      const { identifier, title, description, url } = ticket;
      const labels = ticket.labels.map(({ name }) => lower(name));
      const { nodes, pageInfo } = ticket.inverseRelations;
      return {
        ...{ key: identifier, title, body: description ?? "", url, open: isOpen(ticket), labels },
        blocked: nodes.some(isBlocking) || (pageInfo.hasNextPage && (await relations.blockers()).length > 0),
        delegated: ticket.delegate?.isMe ?? false,
        // Linear counts from 1, urgent, to 4, low, and has 0 for none.
        urgency: ticket.priority && 5 - ticket.priority,
      };
    },

    async labelEvents() {
      // The ticket is read first. The other way round, a label added in between would be credited to the creator.
      const ticket = await readTicket(api, id);
      if (!ticket) return [];
      const history = await api.all(operations.history, { id }, ({ issue }) => issue.history).catch(ignore("gone"));
      return history ? labelEventsOf(ticket, history.nodes) : [];
    },

    async setLabels({ add, remove }) {
      const ticket = await readTicket(api, id);
      if (!ticket || ticket.archivedAt !== null) return;
      const present = new Set(ticket.labels.map(({ name }) => lower(name)));
      const unwanted = new Set(remove.map(lower));
      const removed = ticket.labels.filter(({ name }) => unwanted.has(lower(name))).map((label) => label.id);
      const added = new Set<string>();
      let unusable: UserError | undefined;
      for (const name of add.filter((name) => !present.has(lower(name)))) {
        try {
          added.add(await labelId(api, { name, teamId: ticket.team.id }));
        } catch (error) {
          if (!(error instanceof UserError)) throw error;
          unusable = error;
        }
      }
      // A label that cannot be made must not leave an outdated one in place.
      if (added.size + removed.length > 0) await api.send(operations.changeLabels, { id, added: [...added], removed });
      if (unusable) throw unusable;
    },

    async moveTo(stage, names) {
      const ticket = await readTicket(api, id);
      if (!ticket || !isOpen(ticket)) return;
      const states = await api.all(operations.states, { teamId: ticket.team.id }, ({ team }) => team.states);
      const target =
        namedState(stage, { names, teamKey: ticket.team.key, states: states.nodes }) ??
        stateFor(stage, ticket.state, states.nodes);
      if (!target && stage === "done") {
        throw new UserError(`The Linear team ${ticket.team.key} has no completed status. Add one to its workflow.`);
      }
      if (target && target.id !== ticket.state.id) await api.send(operations.move, { id, stateId: target.id });
    },

    async reopen() {
      const ticket = await readTicket(api, id);
      if (ticket?.state.type !== "completed") return;
      const states = await api.all(operations.states, { teamId: ticket.team.id }, ({ team }) => team.states);
      const target = stateFor("started", { ...ticket.state, type: "unstarted" }, states.nodes);
      if (target) await api.send(operations.move, { id, stateId: target.id });
    },

    async linkPull({ url, title }) {
      await api.send(operations.attach, { issueId: id, url, title }).catch(ignore("gone"));
    },
  };
}
