import { gateOptions } from "../options.ts";
import { defineStep } from "../step.ts";
import { waitForPerson } from "../verdict.ts";

export const integrity = defineStep({
  name: "integrity",
  options: gateOptions({}),
  needs: ["change"],
  provides: "integrity",
  returns: { to: "change", rounds: 3 },
  survives: ["base-merge", "lessons"],
  decide: () => waitForPerson("This release cannot run the integrity gate.", "Take it out of `pipeline`."),
});
