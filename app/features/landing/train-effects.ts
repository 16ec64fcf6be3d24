import { MINUTE } from "../../clock.ts";
import { type Entry, entries } from "../../engine/ledger.ts";
import type { Repository } from "../../engine/snapshot.ts";
import { messageOf, UserError } from "../../errors.ts";
import type { RepoApi } from "../../github/app.ts";
import { isRefusal, statusOf, unless } from "../../github/errors.ts";
import { findPull, readPull } from "../../github/pulls.ts";
import { branchTip } from "../../github/repository.ts";
import { githubThread } from "../../github/threads.ts";
import { postInParts } from "../../runtime/effects/comment.ts";
import { removeCopies } from "../../runtime/late-writes/comments.ts";
import { type Basis, type Handler, recordFact, updateTask, type Visit } from "../../runtime/visit/context.ts";
import { loadQueue, moveToFront } from "../../store/merge-queue.ts";
import { inertLine } from "../../text/inert.ts";
import { changeState, loadState } from "./queue-state.ts";
import { cutShort, trainText } from "./train-wording.ts";
import type { Built, Departed, QueueState, Train } from "./types.ts";

// A train's branch is named in the store before it exists, so all of this can be done again after a crash.

/** For this long, what reaches the base while a train is built is treated like what does while it is tested. */
const RESUME_MS = 15 * MINUTE;

/** A task can come to the front during a visit that read the base before the last merge. */
async function baseHasMoved(visit: Visit, { snapshot: { repo } }: Basis): Promise<boolean> {
  const moved = (await branchTip(visit.api, repo.base)) !== repo.sha;
  if (moved) await visit.wake([visit.task.id]);
  return moved;
}

export const buildTrain: Handler<"buildTrain"> = {
  advances: () => true,

  async send(visit, _effect, basis) {
    const { train } = await loadState(visit.db, visit.task);
    if (!train || "pull" in train || (await baseHasMoved(visit, basis))) return undefined;
    const { repo } = basis.snapshot;
    try {
      const built = await assemble(visit, train, repo);
      if (!built) return remove(visit, train, { next: { suspects: [visit.task.id] } });
      const departed = { ...built, pull: await openPull(visit.api, built, repo.base), at: visit.uptime.now() };
      const ids = departed.cars.map(({ task }) => task);
      await changeState(visit, async (_state, trx) => {
        await moveToFront(trx, visit.task, ids);
        return { train: departed };
      });
      await visit.wake(ids.slice(1));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      // GitHub refuses a branch at a commit whose workflow files are no longer the base's.
      if (await baseHasMoved(visit, basis)) return undefined;
      const why = `GitHub refused a merge train: ${inertLine(messageOf(error))}`;
      const off = { at: visit.uptime.now(), why, remedy: "Let Legion create and update its `train-` branches" };
      await remove(visit, train, { next: train.draft && /draft/i.test(why) ? { noDrafts: true } : { off } });
    }
    return undefined;
  },
};

/** A branch rule refuses a merge with the same status as a conflict. */
function unlessConflict(error: unknown): undefined {
  if (statusOf(error) !== 409) throw error;
  if (/rule violation|protected branch/i.test(messageOf(error))) throw new UserError(messageOf(error));
  return undefined;
}

/** Leaves out what conflicts or could not merge. Undefined if that leaves fewer than two, or not the first. */
async function assemble(
  visit: Visit,
  train: Train,
  repo: Repository,
): Promise<Omit<Departed, "pull" | "at"> | undefined> {
  const { api, uptime } = visit;
  const { git, repos } = api.octokit.rest;
  const ref = `heads/${train.branch}`;
  const begun = train.built;
  const goesOn = begun && (begun.base === repo.sha || uptime.now() - begun.since < RESUME_MS);
  let built: Built = goesOn ? begun : { base: repo.sha, since: uptime.now(), tried: 0, cars: [], tree: "" };
  const end = () => built.cars.at(-1)?.sha ?? built.base;
  const tip = await branchTip(api, train.branch);
  if (!tip) await git.createRef({ ...api.repo, ref: `refs/${ref}`, sha: end() });
  else if (tip !== end()) await git.updateRef({ ...api.repo, ref, sha: end(), force: true });

  for (const car of train.cars.slice(built.tried)) {
    const pull = await readPull(api, car.number);
    const fits =
      pull.state === "open" && pull.head === car.head && pull.base === repo.base && !pull.draft && !pull.blocked;
    // CI that starts on every push is to run for the last commit alone.
    const request = { base: train.branch, head: car.head, commit_message: `Add pull request ${car.number} [skip ci]` };
    const merged = fits ? await repos.merge({ ...api.repo, ...request }).catch(unlessConflict) : undefined;
    if (merged?.status === 201) {
      const { sha, parents, commit } = merged.data;
      if (parents[0]?.sha !== end()) throw new Error(`Someone else moved ${train.branch} while it was being built.`);
      built = { ...built, cars: [...built.cars, { ...car, sha }], tree: commit.tree.sha };
    } else if (built.cars.length === 0) return undefined;
    built = { ...built, tried: built.tried + 1 };
    await changeState(visit, () => ({ train: { ...train, built } }));
  }
  const { base, cars, tree } = built;
  if (cars.length < 2) return undefined;
  const message = `chore: test merge train ${train.branch}`;
  const { sha } = (await git.createCommit({ ...api.repo, message, tree, parents: [end()] })).data;
  await git.updateRef({ ...api.repo, ref, sha, force: false });
  return { ...train, built: undefined, base, cars, sha };
}

async function openPull(api: RepoApi, { branch, cars, draft }: Train, base: string) {
  const { pulls } = api.octokit.rest;
  const text = trainText({ base, cars });
  const pull_number = await findPull(api, branch);
  const { data } = pull_number
    ? await pulls.update({ ...api.repo, pull_number, ...text })
    : await pulls.create({ ...api.repo, head: branch, base, draft, ...text });
  return { number: data.number, url: data.html_url };
}

export const dropTrain: Handler<"dropTrain"> = {
  async send(visit, { branch, note, next }, basis) {
    const { train } = await loadState(visit.db, visit.task);
    if (train?.branch !== branch || (await baseHasMoved(visit, basis))) return undefined;
    await remove(visit, train, { note, next });
    await visit.wake(train.cars.slice(1).map(({ task }) => task));
    return undefined;
  },
};

/** Deleting its branch closes its pull request. */
async function remove(visit: Visit, train: Train, { note, next }: { note?: string; next?: QueueState }) {
  const { octokit, repo } = visit.api;
  const pull = "pull" in train ? train.pull.number : undefined;
  if (pull && note) {
    const thread = githubThread(visit.api, pull, { urgent: true });
    await recordFact(visit, `train-note:${pull}`, { kind: "trainNote", pull });
    // A locked conversation must not hold up the queue.
    if ((await thread.find("train-closed")).length === 0)
      await unless([403, 404], postInParts(thread, "train-closed", note));
  }
  const deleted = await unless([403, 404, 422], octokit.rest.git.deleteRef({ ...repo, ref: `heads/${train.branch}` }));
  if (pull && !deleted)
    await unless([403, 404, 422], octokit.rest.pulls.update({ ...repo, pull_number: pull, state: "closed" }));
  await changeState(visit, (state) => (state.train?.branch === train.branch ? { ...next, train: undefined } : {}));
  return undefined;
}

/** For a request that landed late. A train's pull request is no task's, so nothing else would look there. */
export async function removeSecondNotes({ api }: Visit, ledger: Entry[]): Promise<void> {
  for (const { pull } of entries(ledger, "trainNote")) await removeCopies(githubThread(api, pull));
}

/** Keeps a queued task's train on it. One that has left tells the queue if it merged, and the last out removes the train. */
export async function followTrain(visit: Visit): Promise<void> {
  const { db, task } = visit;
  if (task.queue_rank === null && !task.view.queue) return;
  const isCar = (train: Train, id: number) => train.cars.some((car) => car.task === id);
  if (task.state === "merged") await changeState(visit, (state) => afterMergeOf(task.id, state));
  const { train } = await loadState(db, task);
  if (task.queue_rank !== null) {
    const own = train && "pull" in train && isCar(train, task.id) ? train : undefined;
    const queue = { train: own && { ...own.pull, pulls: own.cars.map(({ number }) => number) } };
    if (JSON.stringify(queue) !== JSON.stringify(task.view.queue)) await updateTask(visit, { view: { queue } });
    return;
  }
  if (train && !(await loadQueue(db, task)).some(({ id }) => isCar(train, id))) {
    const { landed = [] } = train;
    const unmerged = await Promise.all(
      train.cars.map(
        async ({ number }) => !landed.includes(number) && (await readPull(visit.api, number)).state !== "merged",
      ),
    );
    await remove(visit, train, { note: landed.length > 0 && unmerged.includes(true) ? cutShort(landed) : undefined });
  }
  await updateTask(visit, { view: { queue: undefined } });
}

function afterMergeOf(id: number, { train, suspects }: QueueState): QueueState {
  const car = train?.cars.find(({ task }) => task === id);
  return {
    ...{ lost: undefined, stalled: undefined, suspects: suspects?.filter((task) => task !== id) },
    ...(train &&
      car && { failures: undefined, train: { ...train, landed: [...new Set([...(train.landed ?? []), car.number])] } }),
  };
}
