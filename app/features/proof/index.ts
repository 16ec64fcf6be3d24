import { splitEntry } from "../../engine/stages.ts";
import type { Feature } from "../../runtime/feature.ts";
import { toReviewers } from "./explain.ts";
import { integrityStep } from "./integrity-step.ts";
import { accept, readTwins, verifyCommand, verifyPulls } from "./pulls/intake.ts";
import { verifyPolicy, verifyStep } from "./pulls/step.ts";
import { PROOF, VERIFY_KEYS } from "./pulls/types.ts";
import { proofReaders } from "./readers.ts";
import { sampleTests } from "./sample.ts";
import { tddStep } from "./tdd-step.ts";
import { PROOF_KEYS } from "./types.ts";

export const proof: Feature = {
  name: PROOF,
  steps: [integrityStep, tddStep, verifyStep],
  config: { ...PROOF_KEYS, ...VERIFY_KEYS },
  ...toReviewers,
  ...verifyPolicy,
  ...verifyPulls,
  commands: [
    {
      name: "accept",
      needs: ["id", "why"],
      help: "Lets through one weakening of the tests or checks.",
      run: accept,
    },
    verifyCommand,
  ],
  cli: [
    {
      name: "verify",
      summary: "run the integrity and tdd gates on a branch",
      description:
        "Judges a branch's commits, and runs its tests in a temporary clone. It needs no App, key or model. Exits with 1 if anything blocks.",
      options: {
        "--repo <DIR>": "the git repository (default: this one)",
        "--base <REV>": "what the branch is to be merged into (default: origin's default branch, main or master)",
        "--head <REV>": "the commit to judge (default: HEAD)",
        "--config <FILE>": "use FILE in place of the base's .github/legion.yml",
        "--refactor": "behaviour is unchanged: require the base's tests to pass, and no new one",
      },
      run: async (options, terminal) => (await import("./cli/verify.ts")).verify(options, terminal),
    },
    {
      name: "backtest",
      summary: "show what the gates would have said of past commits",
      description:
        "Judges each of the last first-parent commits by the rules that run none of its code. It needs no App, key or model.",
      options: {
        "--repo <DIR>": "the git repository (default: this one)",
        "--last <N>": "how many commits, back from HEAD (default: 100)",
        "--config <FILE>": "use FILE in place of the repository's .github/legion.yml",
      },
      run: async (options, terminal) => (await import("./cli/backtest.ts")).backtest(options, terminal),
    },
  ],
  readers: (visit, world) => ({ ...proofReaders(visit, world), twins: (sha) => readTwins(visit, sha) }),
  sampleTests: (paths, config) =>
    config.pipeline.some((entry) => splitEntry(entry).name === tddStep.name)
      ? { ...sampleTests(paths, config), timeout_minutes: config.tdd.timeout_minutes }
      : undefined,
};
