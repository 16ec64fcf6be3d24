import { pullAccess } from "../../engine/ledger.ts";
import { withOnlySteps } from "../../engine/stages.ts";
import { handToTask } from "../../runtime/commands/receive.ts";
import type { Feature } from "../../runtime/feature.ts";
import { onAnyPull } from "../../runtime/inbox/start.ts";
import { implementStep } from "../implement/step.ts";
import { REVIEW_HANDLERS } from "./effects.ts";
import { reviewStep } from "./step.ts";

export const review: Feature = {
  name: "review",
  steps: [reviewStep],
  commands: [
    {
      name: "review",
      help: "Gives this pull request, a person's too, the cross-model review.",
      needsRepository: true,
      run: onAnyPull({ as: "review", pushes: false, reply: "The review is on its way." }),
    },
    { name: "dismiss", needs: ["id", "why"], help: "Overrules one finding of the review.", run: handToTask },
  ],
  configFor: (config, ledger) =>
    pullAccess(ledger) === "read" ? withOnlySteps(config, [implementStep.name, reviewStep.name]) : undefined,
  effects: REVIEW_HANDLERS,
};
