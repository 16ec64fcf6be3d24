import { MINUTE } from "../../clock.ts";
import type { StepContext } from "../step.ts";

/** For a wait that ends in something milder than an escalation. `key` is its deadline's. */
export function hasWaited({ task, now }: StepContext, { key, minutes }: { key: string; minutes: number }): boolean {
  return task.waiting?.key.endsWith(`:${key}`) === true && now - task.waiting.since >= minutes * MINUTE;
}
