import { Config } from "../../config/schema.ts";
import type { Effect } from "../../engine/effects.ts";
import { type Entry, entries, errandOf } from "../../engine/ledger.ts";
import { stagesOf } from "../../engine/stages.ts";
import type { Verdict } from "../../engine/verdict.ts";
import { perform } from "../../runtime/effects/outbox.ts";
import type { Outcome } from "../../runtime/visit/advance.ts";
import type { Visit } from "../../runtime/visit/context.ts";
import { code } from "../../text/inert.ts";
import { bullets } from "../../text/words.ts";

export const READY_CHECK = "legion/ready";

export interface Gate {
  name: string;
  verdict?: Verdict;
}

export function isCleared({ verdict }: Gate): boolean {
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
export async function showReadiness(visit: Visit, { decision, snapshot, config: loaded }: Outcome): Promise<void> {
  const { pull, ledger } = snapshot;
  if (!pull || !visit.task.branch || errandOf(ledger) || decision.kind === "end") return;
  // With a broken config no gate has passed, and taking the word back needs none of its settings.
  const config = loaded ?? Config.parse({});
  const merging = stagesOf(config).find(({ step }) => step.last)?.name;
  const gates = (loaded ? decision.steps : [{ name: "config" }]).filter(({ name }) => name !== merging);
  const cleared = gates.every(isCleared);
  if (cleared && merging) return;

  const queued = cleared ? undefined : standingRequest(ledger, pull.head);
  const effects: Effect[] = [
    ...readinessEffects({ config, ledger, gates, sha: pull.head }),
    ...(queued ? [{ kind: "dequeue", key: `dequeue:${queued.key}`, sha: pull.head } as const] : []),
  ];
  for (const effect of effects) await perform(visit, effect, { snapshot, config });
}
