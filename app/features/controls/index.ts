import { explainSwitch } from "../../engine/budget.ts";
import { NO_TASK } from "../../runtime/commands/usage.ts";
import type { Command, Feature, Given } from "../../runtime/feature.ts";
import type { Services } from "../../runtime/services.ts";
import { momentOf, setSwitch, switchesFor } from "../../store/switches.ts";

const DONE = {
  paused: "Paused: running workers finish, and nothing new begins",
  killed: "Stopped: runs are cancelled, and nothing is dispatched or merged",
  on: "Resumed",
};

async function throwSwitch(
  services: Services,
  { origin, task, argument, by, comment }: Given,
  state: keyof typeof DONE,
): Promise<string> {
  const wholeRepo = /^repo(sitory)?\b/i.test(argument);
  if (!wholeRepo && /^(all|everything)\b/i.test(argument))
    return "Only the operator can do that for everything. `repo` covers this repository.";
  if (!wholeRepo && task?.state !== "open") return `${NO_TASK} Add \`repo\` to mean the whole repository.`;
  const scope = !wholeRepo && task ? { taskId: task.id } : { repoId: origin.repo_id };
  const refusal = await setSwitch(services, { scope, state, by, said: momentOf(comment) });
  if (refusal) return refusal;
  const within = task && !wholeRepo ? task : { id: 0, repo_id: origin.repo_id, parent_id: null, root_id: null };
  const [wider] = state === "on" ? await switchesFor(services.db, within) : [];
  if (wider) return `The work is still held. ${explainSwitch(wider).join(" ")}`;
  const undo = state === "on" ? "" : ` \`/legion resume${wholeRepo ? " repo" : ""}\` undoes it.`;
  return `${DONE[state]} for this ${wholeRepo ? "repository" : "task"}.${undo}`;
}

function switchCommand(name: string, state: keyof typeof DONE, help: string): Command {
  const run: Command["run"] = (services, given) => throwSwitch(services, given, state);
  return { name, options: ["repo"], help, objects: state !== "on", needsRepository: true, run };
}

export const controls: Feature = {
  name: "controls",
  commands: [
    switchCommand("pause", "paused", "Lets running workers finish, and begins nothing new."),
    switchCommand("kill", "killed", "The kill switch: cancels the runs too, and stops every merge."),
    switchCommand("resume", "on", "Undoes `pause` or `kill`."),
  ],
};
