import { pullAccess } from "../../engine/ledger.ts";
import { splitEntry, withOnlySteps } from "../../engine/stages.ts";
import type { Feature } from "../../runtime/feature.ts";
import { onAnyPull } from "../../runtime/inbox/start.ts";
import { checksStep } from "../checks/step.ts";
import { implementStep } from "../implement/step.ts";
import { withConversation } from "./context/index.ts";
import { withVouchedText } from "./context/issue-text.ts";
import { configForAnswers, onRealIssue } from "./replies/apart.ts";
import { askCommand, replies } from "./replies/index.ts";

/** What people ask for on a pull request. */
export const conversation: Feature = {
  name: "conversation",
  commands: [
    askCommand,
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
    if (pullAccess(ledger) !== "push") return configForAnswers(config, ledger);
    const isGated = config.pipeline.some((entry) => splitEntry(entry).name === checksStep.name);
    return withOnlySteps(config, [implementStep.name, ...(isGated ? [checksStep.name] : [])]);
  },
  onIssue: withVouchedText,
  beforeAssign: (services, given) => withConversation(services, { ...given, task: onRealIssue(given.task) }),
  ...replies,
};
