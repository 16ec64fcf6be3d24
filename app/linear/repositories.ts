import type { LinearSettings } from "./settings.ts";
import type { TicketRef } from "./workspace.ts";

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
