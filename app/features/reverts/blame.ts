import { isFailure } from "../checks/required.ts";
import type { Check } from "../checks/types.ts";

/** One commit of the base, with the newest attempt at each watched check. */
export interface Results {
  sha: string;
  checks: Check[];
}

/** Both lists are newest first. */
export interface History {
  earlier: Results[];
  later: Results[];
  /** The base's tip when the failure was first seen. */
  tipThen: string;
}

export type Blame =
  { kind: "clear" | "wait" | "guilty" } | { kind: "rerun"; run: number } | { kind: "unsure"; why: string };

type Outcome = "passed" | "failed" | "running" | "cancelled" | "none";

export function outcomeOf({ checks }: Pick<Results, "checks">, name: string): Outcome {
  const own = checks.filter((check) => check.name === name);
  if (own.some(isFailure)) return "failed";
  if (own.some(({ conclusion }) => conclusion === undefined)) return "running";
  if (own.some(({ conclusion }) => conclusion === "success")) return "passed";
  return own.some(({ conclusion }) => conclusion === "cancelled") ? "cancelled" : "none";
}

const isVerdict = (outcome: Outcome) => outcome === "passed" || outcome === "failed";

/** Whether a merge is to blame for a check that failed on it: that passed just before, and has now failed twice. */
export function blame({ name, workflow }: Check, { earlier, later, tipThen }: History): Blame {
  const before = earlier.map((results) => outcomeOf(results, name));
  const after = later.map((results) => outcomeOf(results, name));
  if (before.find(isVerdict) === "failed" && before.find((one) => one !== "none") !== "running")
    return { kind: "clear" };
  // The rest of a train may be about to pass. Runs that began since are not waited for: a busy base always has one.
  const known = later.findIndex(({ sha }) => sha === tipThen);
  if (known >= 0 && after.slice(known).includes("running")) return { kind: "wait" };
  const newest = after.find(isVerdict);
  if (newest === "passed") return { kind: "clear" };

  // A commit that CI left out, as for its paths, is no suspect. One whose run was cancelled is.
  const last = before.find((one) => one !== "none");
  if (last === "running") return { kind: "wait" };
  if (last === undefined) return { kind: "unsure", why: "It has no result on the commits just before." };
  if (last === "cancelled")
    return {
      kind: "unsure",
      why: "Its run for the commit before was cancelled, so an earlier merge may be the cause.",
    };

  // A later commit's run serves as the second. Running an older one again could deploy it over the newer.
  if (newest === "failed") return { kind: "guilty" };
  if (after.includes("running") || workflow?.over === false) return { kind: "wait" };
  if (!workflow) return { kind: "unsure", why: "It passed just before, but Legion cannot run it a second time." };
  return workflow.attempt > 1 ? { kind: "guilty" } : { kind: "rerun", run: workflow.run };
}
