import { Config } from "../../config/schema.ts";
import type { Effect } from "../../pipeline/effects.ts";
import { errandOf } from "../../pipeline/ledger.ts";
import { isCleared, readinessEffects, standingRequest } from "../../pipeline/merging/ready.ts";
import { stagesOf } from "../../pipeline/stages.ts";
import type { Outcome } from "../advance.ts";
import { perform } from "../outbox.ts";
import type { Pass } from "../pass.ts";

/**
 * Others merge on Legion's word, so it takes that word back when a gate stops passing for the same commit.
 * It also gives `legion/ready` to a pipeline that has no step to merge with.
 */
export async function showReadiness(pass: Pass, { decision, snapshot, config: loaded }: Outcome): Promise<void> {
  const { pull, ledger } = snapshot;
  if (!pull || !pass.task.branch || errandOf(ledger) || decision.kind === "end") return;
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
  for (const effect of effects) await perform(pass, effect, { snapshot, config });
}
