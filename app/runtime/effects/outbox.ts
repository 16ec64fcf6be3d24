import type { Effect, EffectKind } from "../../engine/effects.ts";
import { epochOf, type Fact, recorded } from "../../engine/ledger.ts";
import { firstOf } from "../../engine/step.ts";
import { messageOf } from "../../errors.ts";
import { isRefusal } from "../../github/errors.ts";
import { addToOutbox, loadOutbox, record, removeFromOutbox } from "../../store/ledger.ts";
import { switchesFor } from "../../store/switches.ts";
import { isOutage } from "../../trackers/tracker.ts";
import type { Services } from "../services.ts";
import type { Basis, Handler, Handlers, Visit } from "../visit/context.ts";
import { journal } from "../visit/journal.ts";
import { comment, noteHead } from "./comment.ts";
import { commit, updateBranch } from "./commit.ts";
import { noteContent } from "./content.ts";
import { dispatch } from "./dispatch.ts";
import { check, closePull, deleteBranch, threads } from "./pull.ts";

const OWN: Partial<Handlers<EffectKind>> = {
  record: { send: async (_visit, { fact }) => fact },
  journal: {
    async send(visit, { line }) {
      await journal(visit, [line]);
      return { kind: "done" };
    },
  },
  ...{ check, closePull, comment, commit, deleteBranch, dispatch, noteContent, noteHead, threads, updateBranch },
};

export function handlerOf<Kind extends EffectKind>(
  { features }: Services,
  { kind }: Effect<Kind>,
): Handler<Kind> | undefined {
  return OWN[kind] ?? firstOf(features, ({ effects }) => effects?.[kind]);
}

/** Carries an effect out once. It is recorded before it is sent, so that a lost answer is looked for, not repeated. */
export async function perform(visit: Visit, effect: Effect, basis: Basis): Promise<void> {
  const { ledger } = basis.snapshot;
  if (recorded(ledger, effect.key)) return;
  const handler = handlerOf(visit, effect);
  if (!handler) throw new Error(`No feature carries out the effect ${effect.kind}.`);
  const beginsWork = handler.advances?.(effect) ?? handler.movesBranch;
  // A switch thrown since the decision wakes the task, and the next decision will say so.
  if (beginsWork && (await switchesFor(visit.db, visit.task)).length > 0) return;
  const entry = { taskId: visit.task.id, effect, now: visit.clock.now() };
  // Either way this proves the lease, so that a holder which stalled begins nothing on what it saw before.
  await (handler.find ? visit.lease.write((trx) => addToOutbox(trx, entry)) : visit.lease.update({}));
  try {
    await settle(visit, effect, { key: effect.key, fact: await handler.send(visit, effect, basis) });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const epoch = epochOf(ledger);
    const fact = { kind: "refused", effect: effect.key, message: messageOf(error), epoch } as const;
    await settle(visit, effect, { key: `refused:${epoch}:${effect.key}`, fact });
  }
}

/** Finds out what became of each effect whose answer never came. One that did not happen is asked for anew. */
export async function recoverOutbox(visit: Visit): Promise<void> {
  for (const effect of await loadOutbox(visit.db, visit.task.id)) {
    try {
      await settle(visit, effect, { key: effect.key, fact: await handlerOf(visit, effect)?.find?.(visit, effect) });
    } catch (error) {
      if (isRefusal(error)) await settle(visit, effect, { key: effect.key, fact: undefined });
      // While the tracker is down it stays in the outbox, where it cannot be sent again, and other work goes on.
      else if (!isOutage(error)) throw error;
    }
  }
}

function settle({ lease, clock }: Visit, effect: Effect, { key, fact }: { key: string; fact: Fact | undefined }) {
  return lease.write(async (trx) => {
    if (fact) await record(trx, { taskId: lease.taskId, key, fact, now: clock.now() });
    await removeFromOutbox(trx, lease.taskId, effect.key);
  });
}
