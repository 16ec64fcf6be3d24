import type { Stage } from "../trackers/tracker.ts";
import type { StateNode } from "./operations.ts";

export const CLOSED_TYPES = ["completed", "canceled", "duplicate"];

/** The state that a ticket belongs in at this stage, or undefined to leave it where it is. */
export function stateFor(stage: Stage, current: StateNode, states: StateNode[]): StateNode | undefined {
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
