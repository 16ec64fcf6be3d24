import { splitEntry } from "../../engine/stages.ts";
import { handToTask } from "../../runtime/commands/receive.ts";
import type { Feature } from "../../runtime/feature.ts";
import { integrityStep } from "./integrity-step.ts";
import { proofReaders } from "./readers.ts";
import { sampleTests } from "./sample.ts";
import { tddStep } from "./tdd-step.ts";
import { PROOF_KEYS } from "./types.ts";

export const proof: Feature = {
  name: "proof",
  steps: [integrityStep, tddStep],
  config: PROOF_KEYS,
  commands: [
    {
      name: "accept",
      needs: ["id", "why"],
      help: "Lets through one weakening of the tests or checks.",
      run: handToTask,
    },
  ],
  readers: proofReaders,
  sampleTests: (paths, config) =>
    config.pipeline.some((entry) => splitEntry(entry).name === tddStep.name)
      ? { ...sampleTests(paths, config), timeout_minutes: config.tdd.timeout_minutes }
      : undefined,
};
