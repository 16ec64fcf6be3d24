import type { Step } from "../../engine/step.ts";
import { approveMerge } from "../../features/approvals/merge-step.ts";
import { approveRequirements } from "../../features/approvals/requirements-step.ts";
import { checks } from "../../features/checks/step.ts";
import { test } from "../../features/e2e/index.ts";
import { implement } from "../../features/implement/step.ts";
import { merge } from "../../features/landing/step.ts";
import { retro } from "../../features/lessons/index.ts";
import { plan } from "../../features/plan/index.ts";
import { integrity } from "../../features/proof/integrity-step.ts";
import { tdd } from "../../features/proof/tdd-step.ts";
import { architect } from "../../features/requirements/index.ts";
import { review } from "../../features/review/step.ts";

/** Every step, in the order of the default pipeline. */
export const allSteps = (): Step[] => [
  architect,
  approveRequirements,
  plan,
  implement,
  checks,
  integrity,
  tdd,
  test,
  review,
  retro,
  approveMerge,
  merge,
];
