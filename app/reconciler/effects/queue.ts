import { leaveGitHubQueue, readQueueEntry, requestQueue } from "../../github/merge-queue.ts";
import { epochOf } from "../../pipeline/ledger.ts";
import { standingRequest } from "../../pipeline/merging/ready.ts";
import { giveWay } from "../give-way.ts";
import type { Handlers } from "./handler.ts";
import { stillStands } from "./merge.ts";

export const QUEUE_HANDLERS: Handlers<"giveWay" | "enqueue" | "dequeue"> = {
  giveWay: {
    async send(pass, { why }) {
      await giveWay(pass);
      return { kind: "gaveWay", why };
    },
  },

  enqueue: {
    movesBranch: true,

    async send(pass, { sha }, { snapshot }) {
      if (!(await stillStands(pass, snapshot))) {
        await pass.wake([pass.task.id]);
        return undefined;
      }
      const request = await requestQueue(pass.api, { number: pass.task.pull_number ?? 0, sha });
      return { kind: "enqueued", sha, request, epoch: epochOf(snapshot.ledger) };
    },
  },

  dequeue: {
    async send({ api, task }, { sha }, { snapshot }) {
      const number = task.pull_number ?? 0;
      const { request } = standingRequest(snapshot.ledger, sha) ?? {};
      const { state } = await readQueueEntry(api, { number, base: snapshot.repo.defaultBranch, request });
      if (state === "pending") throw new Error("GitHub has yet to put the pull request in its queue.");
      await leaveGitHubQueue(api, number);
      return { kind: "dequeued", sha };
    },
  },
};
