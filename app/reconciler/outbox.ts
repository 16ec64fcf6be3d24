import { messageOf } from "../errors.ts";
import { isRefusal } from "../github/errors.ts";
import type { Effect, EffectKind } from "../pipeline/effects.ts";
import { epochOf, type Fact, recorded } from "../pipeline/ledger.ts";
import { joinQueue } from "../scheduler/merge-queue.ts";
import { switchesFor } from "../scheduler/switches.ts";
import { record } from "../store/ledger.ts";
import { isOutage } from "../trackers/outage.ts";
import { CHECK_HANDLERS } from "./effects/checks.ts";
import { comment, noteHead } from "./effects/comment.ts";
import { commit, updateBranch } from "./effects/commit.ts";
import { dispatch } from "./effects/dispatch.ts";
import { GRAPH_HANDLERS } from "./effects/graph.ts";
import type { Basis, Handler, Handlers } from "./effects/handler.ts";
import { merge } from "./effects/merge.ts";
import { emptyCommit, openPull, rewordPull } from "./effects/pull.ts";
import { REVIEW_HANDLERS } from "./effects/review.ts";
import type { Pass } from "./pass.ts";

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
export async function perform(pass: Pass, effect: Effect, basis: Basis): Promise<void> {
  const { ledger } = basis.snapshot;
  if (recorded(ledger, effect.key)) return;
  const handler = handlerOf(effect);
  const beginsWork = effect.kind === "dispatch" || (effect.kind === "readiness" ? effect.passed : handler.movesBranch);
  // A switch thrown since the decision wakes the task, and the next decision will say so.
  if (beginsWork && (await switchesFor(pass.db, pass.task)).length > 0) return;
  const row = { task_id: pass.task.id, key: effect.key, effect: JSON.stringify(effect), at: pass.clock.now() };
  // Either way this proves the lease, so that a holder which stalled begins nothing on what it saw before.
  await (handler.find
    ? pass.lease.write((trx) => trx.insertInto("outbox").values(row).execute())
    : pass.lease.update({}));
  try {
    await settle(pass, effect, { key: effect.key, fact: await handler.send(pass, effect, basis) });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const epoch = epochOf(ledger);
    const fact = { kind: "refused", effect: effect.key, message: messageOf(error), epoch } as const;
    await settle(pass, effect, { key: `refused:${epoch}:${effect.key}`, fact });
  }
}

/** Finds out what became of each effect whose answer never came. One that did not happen is asked for anew. */
export async function recoverOutbox(pass: Pass): Promise<void> {
  for (const row of await pass.db.selectFrom("outbox").select("effect").where("task_id", "=", pass.task.id).execute()) {
    const effect: Effect = JSON.parse(row.effect);
    try {
      await settle(pass, effect, { key: effect.key, fact: await handlerOf(effect).find?.(pass, effect) });
    } catch (error) {
      if (isRefusal(error)) await settle(pass, effect, { key: effect.key, fact: undefined });
      // While the tracker is down it stays in the outbox, where it cannot be sent again, and other work goes on.
      else if (!isOutage(error)) throw error;
    }
  }
}

function settle({ lease, clock }: Pass, effect: Effect, { key, fact }: { key: string; fact: Fact | undefined }) {
  return lease.write(async (trx) => {
    if (fact) await record(trx, { taskId: lease.taskId, key, fact, now: clock.now() });
    await trx.deleteFrom("outbox").where("task_id", "=", lease.taskId).where("key", "=", effect.key).execute();
  });
}
