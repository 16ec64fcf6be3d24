import { gateOptions } from "../options.ts";
import { defineStep } from "../step.ts";
import { waitForPerson } from "../verdict.ts";

export const tdd = defineStep({
  name: "tdd",
  options: gateOptions({}),
  needs: ["change"],
  provides: "tdd",
  returns: { to: "change", rounds: 3 },
  survives: ["base-merge", "lessons"],
  decide: () => waitForPerson("This release cannot run the tdd gate.", "Take it out of `pipeline`."),
});
