import type { LinearApi } from "./api.ts";
import { ignore } from "./failures.ts";
import { operations } from "./operations.ts";
import type { LinearSettings } from "./settings.ts";
import type { TicketNode } from "./shapes.ts";
import { toPerson } from "./shapes.ts";
import type { Handover, TicketRef } from "./workspace.ts";

/** Undefined once the ticket is in the trash, deleted, or out of the key's sight. */
export async function readTicket(api: LinearApi, id: string): Promise<TicketNode | undefined> {
  const all = await api.all(operations.ticket, { id }, ({ issue }) => issue.labels).catch(ignore("gone"));
  return all && !all.reply.issue.trashed ? { ...all.reply.issue, labels: all.nodes } : undefined;
}

/** The ticket's last change of delegate, if that took it from Legion or gave it to another agent. */
export async function readHandover(api: LinearApi, id: string): Promise<Handover | undefined> {
  const history = await api.all(operations.delegates, { id }, ({ issue }) => issue.history).catch(ignore("gone"));
  if (!history || history.reply.issue.delegate?.isMe) return undefined;
  const [last] = history.nodes
    .filter(({ fromDelegate, toDelegate }) => fromDelegate || toDelegate)
    .sort((a, b) => b.createdAt - a.createdAt);
  if (!last?.fromDelegate?.isMe && !last?.toDelegate) return undefined;
  return { id: last.id, at: last.createdAt, by: toPerson(last.actor) };
}

/**
 * The repositories that the operator allows for a ticket. The most particular rule that fits decides: labels, then
 * the project, then the team, then `*`. More than one is a question for a person.
 */
export function repositoriesFor(ticket: Omit<TicketRef, "id">, rules: LinearSettings["repositories"]): string[] {
  const bySelector = new Map(Object.entries(rules).map(([selector, names]) => [selector.toLowerCase(), names]));
  const levels = [
    ticket.labels.map((label) => `label:${label}`),
    ticket.project ? [`project:${ticket.project}`] : [],
    [ticket.teamKey],
    ["*"],
  ];
  const found = levels
    .map((selectors) => selectors.flatMap((selector) => bySelector.get(selector.toLowerCase())?.split("|") ?? []))
    .find((names) => names.length > 0);
  return [...new Set(found)].sort();
}
