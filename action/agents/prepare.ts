import type { Agent } from "../protocol/assignment.ts";
import type { Adapter } from "./agent.ts";

const ADAPTERS: Record<Agent["cli"], () => Promise<{ prepare: Adapter }>> = {
  command: () => import("./command.ts"),
  claude: () => import("./claude.ts"),
  opencode: () => import("./opencode.ts"),
};

export const prepareAgent: Adapter = async (context) => (await ADAPTERS[context.agent.cli]()).prepare(context);
