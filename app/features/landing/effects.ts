import { epochOf } from "../../engine/ledger.ts";
import { messageOf, UserError } from "../../errors.ts";
import { statusOf } from "../../github/errors.ts";
import { check } from "../../runtime/effects/pull.ts";
import { type Handler, type Handlers, recordFact, updateTask } from "../../runtime/visit/context.ts";
import { giveWay } from "../../runtime/visit/runs.ts";
import { joinQueue } from "../../store/merge-queue.ts";
import { stillStands } from "./last-look.ts";
import { leaveGitHubQueue, readQueueEntry, requestQueue } from "./merge-queue.ts";
import { changeState } from "./queue-state.ts";
import { READY_CHECK, standingRequest } from "./ready.ts";
import { buildTrain, dropTrain } from "./train-effects.ts";
import type { LandingEffects } from "./types.ts";

/** GitHub also answers 405 for passing reasons, so it takes this many failures in a row to be believed. */
const REFUSED_AFTER = 8;

/** Needs no `find`: it names its sha, and a merged pull request is seen before any step is asked again. */
const merge: Handler<"merge"> = {
  movesBranch: true,

  async send(visit, { sha, method, title, message }, { snapshot }) {
    const { api, task } = visit;
    if (!(await stillStands(visit, snapshot))) {
      await visit.wake([task.id]);
      return undefined;
    }
    await recordFact(visit, `merging:${sha}`, { kind: "merging", sha });
    const text = method === "rebase" ? {} : { commit_title: title, commit_message: message };
    try {
      await api.octokit.rest.pulls.merge({
        ...api.repo,
        pull_number: task.pull_number ?? 0,
        sha,
        merge_method: method,
        ...text,
      });
    } catch (error) {
      if (statusOf(error) === 405 && task.failures >= REFUSED_AFTER) throw new UserError(messageOf(error));
      // 409: the head moved, and the gates will judge the new one.
      if (statusOf(error) !== 409) throw error;
    }
    return undefined;
  },
};

const readiness: Handler<"readiness"> = {
  // The branch may require this check, and then it changes whether the pull request is blocked.
  movesBranch: true,
  advances: ({ passed }) => passed,

  async send(visit, effect, basis) {
    await check.send(visit, { ...effect, kind: "check", name: READY_CHECK }, basis);
    return { kind: "readiness", sha: effect.sha, passed: effect.passed };
  },

  async find(visit, effect) {
    const found = await check.find?.(visit, { ...effect, kind: "check", name: READY_CHECK });
    return found && { kind: "readiness", sha: effect.sha, passed: effect.passed };
  },
};

export const LANDING_HANDLERS: Handlers<keyof LandingEffects> = {
  merge,
  readiness,
  buildTrain,
  dropTrain,
  noteQueue: { send: async (visit, { change }) => void (await changeState(visit, () => change)) },
  joinQueue: {
    async send(visit) {
      const { lease, task } = visit;
      await updateTask(visit, { view: { queue: {} } });
      task.queue_rank = await lease.write((trx) => joinQueue(trx, task));
      return undefined;
    },
  },
  leaveQueue: { send: async (visit) => void (await giveWay(visit)) },
  giveWay: {
    async send(visit, { why }) {
      await giveWay(visit);
      return { kind: "gaveWay", why };
    },
  },

  enqueue: {
    movesBranch: true,

    async send(visit, { sha }, { snapshot }) {
      if (!(await stillStands(visit, snapshot))) {
        await visit.wake([visit.task.id]);
        return undefined;
      }
      const request = await requestQueue(visit.api, { number: visit.task.pull_number ?? 0, sha });
      return { kind: "enqueued", sha, request, epoch: epochOf(snapshot.ledger) };
    },
  },

  dequeue: {
    async send({ api, task }, { sha }, { snapshot }) {
      const number = task.pull_number ?? 0;
      const { request } = standingRequest(snapshot.ledger, sha) ?? {};
      const { state } = await readQueueEntry(api, { number, base: snapshot.repo.base, request });
      if (state === "pending") throw new Error("GitHub has yet to put the pull request in its queue.");
      await leaveGitHubQueue(api, number);
      return { kind: "dequeued", sha };
    },
  },
};
