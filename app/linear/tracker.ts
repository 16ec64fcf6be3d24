import { UserError } from "../errors.ts";
import type { Tracker } from "../trackers/tracker.ts";
import type { LinearApi } from "./api.ts";
import { ignore } from "./failures.ts";
import { labelEventsOf, labelId } from "./labels.ts";
import { operations, type TicketNode } from "./operations.ts";
import { CLOSED_TYPES, stateFor } from "./states.ts";
import { linearThread, type TicketOptions } from "./thread.ts";

/** Undefined once the ticket is in the trash, deleted, or out of the key's sight. */
export async function readTicket(api: LinearApi, id: string): Promise<TicketNode | undefined> {
  const all = await api.all(operations.ticket, { id }, ({ issue }) => issue.labels).catch(ignore("gone"));
  return all && !all.reply.issue.trashed ? { ...all.reply.issue, labels: all.nodes } : undefined;
}

const isOpen = (ticket: TicketNode) => ticket.archivedAt === null && !CLOSED_TYPES.includes(ticket.state.type);
const lower = (name: string) => name.toLowerCase();

export function linearTracker(options: TicketOptions): Tracker {
  const { api, issueId: id } = options;
  return {
    ...linearThread(options),

    async read() {
      const ticket = await readTicket(api, id);
      if (!ticket) return undefined;
      const { identifier, title, description, url } = ticket;
      const labels = ticket.labels.map(({ name }) => lower(name));
      return { key: identifier, title, body: description ?? "", url, open: isOpen(ticket), labels };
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
      for (const name of add.filter((name) => !present.has(lower(name)))) {
        added.add(await labelId(api, { name, teamId: ticket.team.id }));
      }
      if (added.size + removed.length > 0) await api.send(operations.changeLabels, { id, added: [...added], removed });
    },

    async moveTo(stage) {
      const ticket = await readTicket(api, id);
      if (!ticket || !isOpen(ticket)) return;
      const states = await api.all(operations.states, { teamId: ticket.team.id }, ({ team }) => team.states);
      const target = stateFor(stage, ticket.state, states.nodes);
      if (!target && stage === "done") {
        throw new UserError(`The Linear team ${ticket.team.key} has no completed status. Add one to its workflow.`);
      }
      if (target && target.id !== ticket.state.id) await api.send(operations.move, { id, stateId: target.id });
    },

    async linkPull({ url, title }) {
      await api.send(operations.attach, { issueId: id, url, title }).catch(ignore("gone"));
    },
  };
}
