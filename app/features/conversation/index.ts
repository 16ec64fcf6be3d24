import type { Effect } from "../../engine/effects.ts";
import { sentBack } from "../../engine/holds.ts";
import { commands, entries, pullAccess } from "../../engine/ledger.ts";
import { splitEntry, withOnlySteps } from "../../engine/stages.ts";
import type { TaskContext } from "../../engine/step.ts";
import type { Feature } from "../../runtime/feature.ts";
import { onAnyPull } from "../../runtime/inbox/start.ts";
import { checksStep } from "../checks/step.ts";
import { implementStep } from "../implement/step.ts";
import { withConversation } from "./context/index.ts";
import { answerPeople } from "./reviews.ts";

function fixRequests(task: TaskContext): Effect[] {
  const adopted = pullAccess(task.ledger) === "push" ? entries(task.ledger, "start").slice(0, 1) : [];
  return [...adopted.map((start) => ({ ...start, argument: start.request })), ...commands(task.ledger, "fix")].flatMap(
    ({ key, by, argument }) => sentBack(task, { cause: key, feedback: `${by} asks for a fix: ${argument}` }),
  );
}

/** What people ask for on a pull request. */
export const conversation: Feature = {
  name: "conversation",
  commands: [
    {
      name: "fix",
      needs: ["what"],
      help: "Has a worker mend this pull request.",
      objects: true,
      needsRepository: true,
      run: onAnyPull({ as: "fix", pushes: true, reply: "A worker will mend that and commit to this branch." }),
    },
  ],
  configFor(config, ledger) {
    if (pullAccess(ledger) !== "push") return undefined;
    const isGated = config.pipeline.some((entry) => splitEntry(entry).name === checksStep.name);
    return withOnlySteps(config, [implementStep.name, ...(isGated ? [checksStep.name] : [])]);
  },
  beforeAssign: withConversation,
  notes: fixRequests,
  before: (context) => (context.step.reads.includes("conversation") ? answerPeople(context) : undefined),
};
