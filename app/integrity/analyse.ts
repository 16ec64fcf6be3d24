import { newHooks } from "./hooks.ts";
import { identified } from "./identify.ts";
import { loosenedSettings } from "./settings/compare.ts";
import { newSuppressions } from "./suppressions.ts";
import { weakenedTests } from "./tests/compare.ts";
import type { Change, Weakening } from "./types.ts";

/** Everything in a change that weakens what judges it. */
export function analyse(change: Change): Weakening[] {
  return identified([weakenedTests, newSuppressions, loosenedSettings, newHooks].flatMap((find) => find(change)));
}
