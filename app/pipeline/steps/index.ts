import type { Step } from "../step.ts";
import { approveMerge } from "./approve-merge.ts";
import { approveRequirements } from "./approve-requirements.ts";
import { architect } from "./architect.ts";
import { checks } from "./checks.ts";
import { implement } from "./implement.ts";
import { integrity } from "./integrity.ts";
import { merge } from "./merge.ts";
import { plan } from "./plan.ts";
import { retro } from "./retro.ts";
import { review } from "./review.ts";
import { tdd } from "./tdd.ts";
import { test } from "./test.ts";

/** Every step, in the order of the default pipeline. */
export const STEPS: Step[] = [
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
