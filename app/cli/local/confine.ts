import { stringify } from "yaml";
import { tryBubblewrap } from "../../../action/confinement/bubblewrap.ts";
import type { Config } from "../../engine/config.ts";
import { keysSetIn } from "../config-file.ts";

export const NOT_A_BOUNDARY =
  "The sandbox is not a security boundary: agents and checks run on this machine as you, " +
  "and can reach your files and your network.";

const CONFINED =
  "Agents are confined: they see the project and this machine's programs, and reach its package sources. " +
  "Checks are not: they run the agents' code on this machine as you.";

/**
 * Confines a model's CLI, and whatever the config asks to have confined, where this machine can. Where it cannot, the
 * key is left out, so that a repository's config can be tried anywhere, and `caution` says so.
 */
export async function confineIfAble(text: string, config: Config): Promise<{ text: string; caution: string }> {
  const agents = Object.values(config.agents);
  const hasModel = agents.length === 0 || agents.some(({ cli }) => cli !== "command");
  if (!config.confinement && !hasModel) return { text, caution: NOT_A_BOUNDARY };
  const { confinement: _, ...keys } = keysSetIn(text);
  const found = await tryBubblewrap();
  if (!("problem" in found))
    return { text: config.confinement ? text : stringify({ ...keys, confinement: {} }), caution: CONFINED };
  const caution = `Agents cannot be confined on this machine. ${found.problem}\n${NOT_A_BOUNDARY}`;
  return { text: config.confinement ? stringify(keys) : text, caution };
}
