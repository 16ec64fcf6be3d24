import { z } from "zod";
import type { Equip } from "../equipment.ts";
import { untrusted } from "../prompt/prompt.ts";
import type { Assignment } from "../protocol/assignment.ts";
import { defineTool } from "./tool.ts";

type Earlier = Assignment["earlier"][number];

export const listRuns = (earlier: Earlier[]) =>
  earlier.map(({ run, step, role }) => `${run} (${role}, step ${step})`).join("; ");

/** The latest run with this id, step or role. */
export function findRun(earlier: Earlier[], name: string): Earlier {
  const found = earlier.findLast(({ run, step, role }) => [run, step, role].includes(name));
  if (!found) throw new Error(`No earlier run goes by that name. These exist: ${listRuns(earlier)}.`);
  return found;
}

export const equip: Equip = async ({ assignment: { earlier } }) => ({
  tools: [
    defineTool({
      name: "read_handoff",
      description: `Reads all that an earlier run of this task handed over. Oldest first, they are: ${listRuns(earlier)}.`,
      input: z.object({ from: z.string().describe("A run's id, or a role or step for its latest run") }),
      call: ({ from }) => untrusted(JSON.stringify(findRun(earlier, from).result ?? null, null, 2)),
    }),
  ],
});
