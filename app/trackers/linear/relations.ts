import { UserError } from "../../errors.ts";
import type { Relations, Written } from "../tracker.ts";
import { ignore } from "./failures.ts";
import { toLinearMarkdown } from "./markdown.ts";
import type { WrittenNode } from "./operations/relations.ts";
import { operations } from "./operations.ts";
import type { RelationNode } from "./shapes.ts";
import { isOpen } from "./states.ts";
import type { TicketOptions } from "./thread.ts";
import { readTicket } from "./ticket.ts";

/** Of a ticket's inverse relations: Linear has no type for "blocked by". */
export function isBlocking({ type, issue }: RelationNode): boolean {
  return type === "blocks" && isOpen(issue);
}

function written({ id, identifier, url, title, description }: WrittenNode): Written {
  return { ref: id, key: identifier, url, title, body: description ?? "" };
}

export function linearRelations({ api, ids, issueId: id }: TicketOptions): Relations {
  const childId = (key: string) => ids.derive({ issueId: id, authorId: "sub-issue" }, key, 0);
  const inverse = async () =>
    (await api.all(operations.relations, { id }, ({ issue }) => issue.inverseRelations).catch(ignore("gone")))?.nodes ??
    [];

  return {
    async createChild(key, { title, body }) {
      const parent = await readTicket(api, id);
      if (!parent) throw new UserError("The ticket has been deleted, so it can have no sub-issue.");
      const place = { parentId: id, teamId: parent.team.id, projectId: parent.project?.id, priority: parent.priority };
      const input = { id: childId(key), title, description: toLinearMarkdown(body), ...place };
      const created = await api.send(operations.createChild, { input }).catch(ignore("conflict"));
      return written((created?.result ?? (await api.send(operations.written, { id: input.id }))).issue);
    },
    async findChild(key) {
      const found = await api.send(operations.written, { id: childId(key) }).catch(ignore("gone"));
      return found && written(found.issue);
    },
    async rewrite({ title, body }) {
      const { result } = await api.send(operations.rewrite, { id, title, description: toLinearMarkdown(body) });
      return written(result.issue);
    },
    async blockers() {
      return (await inverse()).filter(isBlocking).map(({ issue }) => ({ key: issue.identifier, url: issue.url }));
    },
    async setBlockers({ add, remove }) {
      const present = (await inverse()).filter(({ type }) => type === "blocks");
      for (const relation of present.filter(({ issue }) => remove.includes(issue.id))) {
        await api.send(operations.unblock, { id: relation.id }).catch(ignore("gone"));
      }
      for (const blocker of add.filter((ref) => !present.some(({ issue }) => issue.id === ref))) {
        await api.send(operations.block, { blocker, blocked: id }).catch(ignore("gone")).catch(ignore("conflict"));
      }
    },
    async drop() {
      const ticket = await readTicket(api, id);
      if (!ticket || !isOpen(ticket)) return;
      const states = await api.all(operations.states, { teamId: ticket.team.id }, ({ team }) => team.states);
      const [target] = states.nodes.filter(({ type }) => type === "canceled").sort((a, b) => a.position - b.position);
      if (!target) throw new UserError(`The Linear team ${ticket.team.key} has no canceled status. Add one.`);
      await api.send(operations.move, { id, stateId: target.id });
    },
  };
}
