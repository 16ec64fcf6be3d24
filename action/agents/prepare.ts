import type { Adapter } from "./agent.ts";

const DRIVERS = {
  claude: () => import("./claude.ts"),
  codex: () => import("./codex.ts"),
  opencode: () => import("./opencode.ts"),
  gemini: () => import("./gemini.ts"),
};

export const prepareAgent: Adapter = async (context) => {
  const { cli } = context.agent;
  if (cli === "command") return (await import("./command.ts")).prepare(context);
  const [{ openSession }, { driver }] = await Promise.all([import("./cli-session.ts"), DRIVERS[cli]()]);
  return openSession(driver, context);
};
