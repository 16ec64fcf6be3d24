import type { Change, Found } from "./findings.ts";
import { newHooks } from "./hooks.ts";
import { loosenedSettings } from "./settings/compare.ts";
import { newSuppressions } from "./suppressions.ts";
import { weakenedTests } from "./tests/compare.ts";

/** Everything in a change that weakens what judges it. */
export function analyse(change: Change): Found[] {
  return [weakenedTests, newSuppressions, loosenedSettings, newHooks].flatMap((find) => find(change));
}
