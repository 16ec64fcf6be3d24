import type { Config } from "../../engine/config.ts";
import type { Effect } from "../../engine/effects.ts";
import { type Entry, entries, pullAccess } from "../../engine/ledger.ts";
import type { TaskContext } from "../../engine/step.ts";
import type { Verdict } from "../../engine/verdict.ts";
import { code } from "../../text/inert.ts";
import { bullets } from "../../text/words.ts";

export const READY_CHECK = "legion/ready";

export interface Gate {
  name: string;
  verdict?: Verdict;
}

function isCleared({ verdict }: Gate): boolean {
  return verdict?.kind === "pass" || verdict?.kind === "skip";
}

export function gateSummary(gates: Gate[]): string {
  return bullets(
    gates.map(({ name, verdict }) => `${code(name)}: ${verdict?.reason.split("\n")[0] ?? "Not reached."}`),
  );
}

/** A commit gets `legion/ready` once its gates have passed, and a second only if that stops being true. */
export function readinessEffects(given: { config: Config; ledger: Entry[]; sha: string; gates: Gate[] }): Effect[] {
  const { config, ledger, sha, gates } = given;
  const passed = gates.every(isCleared);
  const said = entries(ledger, "readiness");
  const standing = said.findLast((entry) => entry.sha === sha)?.passed ?? false;
  if (passed === standing || (passed && !config.checks.ready_check)) return [];
  const title = passed ? "Every gate passed" : "No longer ready";
  return [{ kind: "readiness", key: `readiness:${said.length}`, sha, passed, title, summary: gateSummary(gates) }];
}

/** Legion's request to put this head in GitHub's merge queue, unless it has taken that back. */
export function standingRequest(ledger: Entry[], sha: string): Entry<"enqueued"> | undefined {
  const last = ledger.findLast((entry) => entry.kind === "enqueued" || entry.kind === "dequeued");
  return last?.kind === "enqueued" && last.sha === sha ? last : undefined;
}

/**
 * Others merge on Legion's word, so it takes that word back when a gate stops passing for the same commit.
 * It also gives `legion/ready` to a pipeline that has no step to merge with.
 */
export function readinessAtRest({ pull, ledger, config, stages }: TaskContext, steps: Gate[]): Effect[] {
  if (!pull || pullAccess(ledger) !== "own") return [];
  const merging = stages.find(({ step }) => step.last)?.name;
  // With a broken config there are no steps, and no gate has passed.
  const isGate = ({ name, verdict }: Gate) => name !== merging || verdict?.objection;
  const gates = steps.length > 0 ? steps.filter(isGate) : [{ name: "config" }];
  const cleared = gates.every(isCleared);
  if (cleared && merging) return [];
  const queued = cleared ? undefined : standingRequest(ledger, pull.head);
  return [
    ...readinessEffects({ config, ledger, gates, sha: pull.head }),
    ...(queued ? [{ kind: "dequeue", key: `dequeue:${queued.key}`, sha: pull.head } as const] : []),
  ];
}
