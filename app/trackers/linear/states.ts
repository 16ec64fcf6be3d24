import type { StateNames, TicketStatus } from "../tracker.ts";
import type { StateNode } from "./shapes.ts";

export const CLOSED_TYPES = ["completed", "canceled", "duplicate"];

/** The state that a ticket belongs in at this stage, or undefined to leave it where it is. */
export function stateFor(stage: TicketStatus, current: StateNode, states: StateNode[]): StateNode | undefined {
  if (CLOSED_TYPES.includes(current.type)) return undefined;
  const ofType = (type: string) =>
    states.filter((state) => state.type === type).sort((a, b) => a.position - b.position);
  switch (stage) {
    case "started":
      return ofType("started")[0];
    case "review":
      return ofType("started").find(({ name }) => /\breview/i.test(name));
    case "done":
      return ofType("completed")[0];
    case "stopped":
      return current.type === "started" ? ofType("unstarted")[0] : undefined;
  }
}

export function isOpen({ archivedAt, state }: { archivedAt: number | null; state: { type: string } }): boolean {
  return archivedAt === null && !CLOSED_TYPES.includes(state.type);
}

/** The team's state that the config names for this stage. A closed one serves only once the work is done. */
export function namedState(
  stage: TicketStatus,
  { names, teamKey, states }: { names: StateNames | undefined; teamKey: string; states: StateNode[] },
): StateNode | undefined {
  const ofTeam = Object.entries(names?.teams ?? {}).find(([key]) => key.toLowerCase() === teamKey.toLowerCase())?.[1];
  const usable = states.filter(({ type }) => stage === "done" || !CLOSED_TYPES.includes(type));
  return [ofTeam?.[stage], names?.states[stage]]
    .map((wanted) => usable.find(({ name }) => name.toLowerCase() === wanted?.toLowerCase()))
    .find(Boolean);
}
