import type { Effect, EffectKind } from "../../engine/effects.ts";
import { epochOf, type Fact, recorded } from "../../engine/ledger.ts";
import { messageOf } from "../../errors.ts";
import { CHECK_HANDLERS } from "../../features/checks/index.ts";
import { GRAPH_HANDLERS } from "../../features/graph/effects.ts";
import { emptyCommit, openPull, rewordPull } from "../../features/implement/effects.ts";
import { merge } from "../../features/landing/effects.ts";
import { REVIEW_HANDLERS } from "../../features/review/effects.ts";
import { isRefusal } from "../../github/errors.ts";
import { addToOutbox, loadOutbox, record, removeFromOutbox } from "../../store/ledger.ts";
import { joinQueue } from "../../store/merge-queue.ts";
import { switchesFor } from "../../store/switches.ts";
import { isOutage } from "../../trackers/tracker.ts";
import type { Basis, Handler, Handlers, Visit } from "../visit/context.ts";
import { comment, noteHead } from "./comment.ts";
import { commit, updateBranch } from "./commit.ts";
import { dispatch } from "./dispatch.ts";

const HANDLERS: Handlers<EffectKind> = {
  record: { send: async (_pass, { fact }) => fact },
  joinQueue: {
    async send({ lease, task }) {
      task.queue_rank = await lease.write((trx) => joinQueue(trx, task));
      return undefined;
    },
  },
  ...CHECK_HANDLERS,
  ...GRAPH_HANDLERS,
  ...REVIEW_HANDLERS,
  comment,
  commit,
  dispatch,
  emptyCommit,
  merge,
  noteHead,
  openPull,
  rewordPull,
  updateBranch,
};

function handlerOf<Kind extends EffectKind>(effect: Effect<Kind>): Handler<Kind> {
  return HANDLERS[effect.kind];
}

export function movesBranch(effect: Effect): boolean {
  return handlerOf(effect).movesBranch ?? false;
}

/** Carries an effect out once. It is recorded before it is sent, so that a lost answer is looked for, not repeated. */
export async function perform(visit: Visit, effect: Effect, basis: Basis): Promise<void> {
  const { ledger } = basis.snapshot;
  if (recorded(ledger, effect.key)) return;
  const handler = handlerOf(effect);
  const beginsWork = effect.kind === "dispatch" || (effect.kind === "readiness" ? effect.passed : handler.movesBranch);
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
      await settle(visit, effect, { key: effect.key, fact: await handlerOf(effect).find?.(visit, effect) });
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
