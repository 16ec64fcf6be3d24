import type { FileChange } from "../../../action/protocol/messages.ts";
import type { Effect } from "../../engine/effects.ts";
import { entries, epochOf, type Fact } from "../../engine/ledger.ts";
import type { Run, RunFailure } from "../../engine/run.ts";
import { messageOf, UserError } from "../../errors.ts";
import { compare, createCommit, readCommit } from "../../github/commits.ts";
import { statusOf, unless } from "../../github/errors.ts";
import { branchTip } from "../../github/repository.ts";
import { editsOf, editsOfBase, type Uploads } from "../../github/trees.ts";
import { loadLedger } from "../../store/ledger.ts";
import { loadChanges, updateRun } from "../../store/runs.ts";
import { type Basis, type Handler, recordFact, updateTask, type Visit } from "../visit/context.ts";
import { refusals } from "../workers/change-policy.ts";
import { pathProblem } from "../workers/path-policy.ts";

const OVERTAKEN: RunFailure = {
  kind: "overtaken",
  message: "Someone changed the branch meanwhile. Do the work again on top of their commits, and keep what they did.",
};
const BASE_MOVED: RunFailure = {
  kind: "overtaken",
  message: "The default branch changed meanwhile, and GitHub refuses work on its older state. Do the work again.",
};
const EMPTY: RunFailure = { kind: "change", message: "The changes left every file as it was." };

export const commit: Handler<"commit"> = {
  movesBranch: true,

  async send(visit, effect, basis) {
    const { api, db, task } = visit;
    const run = basis.snapshot.runs.find(({ id }) => id === effect.run);
    if (!run) throw new Error(`There is no run ${effect.run} to commit.`);
    const changes = run.changedFiles > 0 ? await loadChanges(db, run.id) : [];
    // Read again just before the write: moving a ref cannot say which commit it expects to replace.
    const tip = basis.snapshot.head && task.branch ? await branchTip(api, task.branch) : undefined;
    const work = { effect, basis, run, changes, tip };
    try {
      return await commitOn(visit, tip ?? run.sha, work);
    } catch (error) {
      if (statusOf(error) !== 403) throw error;
      // GitHub takes workflow files that no branch holds any more for the App's own edit, whatever the commit changed.
      const base = await branchTip(api, basis.snapshot.repo.base);
      if (base && !tip && base !== run.sha) return commitOn(visit, base, work);
      if (!run.request.merge) throw error;
      if (base !== run.request.merge) return takeBack(visit, run, BASE_MOVED);
      throw mayNotUpdate(error, "Resolve the conflict and push to the branch.");
    }
  },

  async find({ api, db, task }, effect) {
    const made = entries(await loadLedger(db, task.id), "commit").findLast((entry) => entry.run === effect.run);
    const tip = made && task.branch && (await branchTip(api, task.branch));
    const landed = tip && (tip === made.sha || (await compare(api, made.sha, tip)).containsBase);
    return landed ? { kind: "landed", sha: made.sha, parent: made.parent } : undefined;
  },
};

interface Work {
  effect: Effect<"commit">;
  basis: Basis;
  run: Run;
  changes: FileChange[];
  /** Undefined while there is no branch. */
  tip: string | undefined;
}

async function commitOn(visit: Visit, parent: string, work: Work): Promise<Fact | undefined> {
  const { effect, basis, run, changes, tip } = work;
  const { merge } = run.request;
  if (parent !== run.sha && (merge || !(await appliesOnTop(visit, { from: run.sha, to: parent, changes })))) {
    return takeBack(visit, run, tip ? OVERTAKEN : BASE_MOVED);
  }
  const edits = merge ? await editsOfBase(visit.api, { head: parent, base: merge, changes }) : editsOf(changes);
  const undone = merge && (await undoesProtected(visit, { head: parent, base: merge, paths: [...edits.keys()] }));
  if (undone) return takeBack(visit, run, { kind: "change", message: undone });
  const sha = await createCommit(visit.api, {
    parents: merge ? [parent, merge] : [parent],
    edits,
    message: effect.message,
    uploads: uploadsOf(visit, basis),
  });
  if (!sha) return effect.made === "lessons" ? keepUnchanged(visit, run) : takeBack(visit, run, EMPTY);

  const authors = { family: run.agent?.family, reliefFamily: run.takenOverBy?.family };
  await recordFact(visit, `commit:${sha}`, { kind: "commit", sha, parent, made: effect.made, run: run.id, ...authors });
  if (!tip) await createBranch(visit, { sha, basis });
  else if (!(await advanceBranch(visit, { from: tip, to: sha }))) return undefined;
  return { kind: "landed", sha, parent };
}

/** GitHub may in time discard a blob that no commit holds, so a person's retry sends them all again. */
function uploadsOf(visit: Visit, { snapshot: { ledger } }: Basis): Uploads {
  const epoch = epochOf(ledger);
  return {
    done: entries(ledger, "uploaded").flatMap((entry) => (entry.epoch === epoch ? entry.blobs : [])),
    remember: (blobs) => recordFact(visit, `uploaded:${epoch}:${blobs[0]}`, { kind: "uploaded", blobs, epoch }),
  };
}

function mayNotUpdate(error: unknown, remedy: string): UserError {
  const cause = "It refuses an App an update that brings in changes to workflow files, and Legion may not write those.";
  return new UserError(`GitHub says: ${messageOf(error)}\n${cause} ${remedy}`);
}

/** Whole files are written, so a person's commits are safe only if they touched none of the same paths. */
async function appliesOnTop({ api }: Visit, given: { from: string; to: string; changes: FileChange[] }) {
  const between = await compare(api, given.from, given.to);
  const within = (inner: string, outer: string) => `${inner}/`.startsWith(`${outer}/`);
  const overlaps = given.changes.some(({ path }) =>
    between.paths.some((theirs) => within(path, theirs) || within(theirs, path)),
  );
  return between.containsBase && between.complete && !overlaps;
}

/**
 * A merge can also change a protected file by leaving out what the base did to it. `paths` is where it differs from
 * the base. One that the base left alone differs by a person's commit on the branch, since no worker may write it.
 */
async function undoesProtected({ api }: Visit, given: { head: string; base: string; paths: string[] }) {
  const guarded = given.paths.filter((path) => pathProblem(path));
  if (guarded.length === 0) return undefined;
  const theirs = await compare(api, given.head, given.base);
  const undone = guarded.filter((path) => !theirs.complete || theirs.paths.includes(path));
  const asChanges = undone.map((path): FileChange => ({ path, deleted: true }));
  return (await refusals(asChanges, "anywhere")).join("\n");
}

/** A second retro may write down what the first has already recorded, which is no failure. */
async function keepUnchanged({ lease }: Visit, { id, result, notes }: Run): Promise<undefined> {
  await lease.write((trx) => updateRun(trx, id, { outcome: JSON.stringify({ result, notes, changedFiles: 0 }) }));
  return undefined;
}

/** The run's work is void, and its step will ask for it again. */
async function takeBack({ lease }: Visit, run: Run, failure: RunFailure): Promise<undefined> {
  await lease.write((trx) => updateRun(trx, run.id, { status: "failed", outcome: JSON.stringify({ failure }) }));
  return undefined;
}

/** Returns false if someone pushed first. Any other refusal, such as by a branch rule, is thrown. */
async function advanceBranch({ api, task }: Visit, { from, to }: { from: string; to: string }): Promise<boolean> {
  const branch = task.branch ?? "";
  try {
    await api.octokit.rest.git.updateRef({ ...api.repo, ref: `heads/${branch}`, sha: to, force: false });
    return true;
  } catch (error) {
    if (statusOf(error) === 422 && (await branchTip(api, branch)) !== from) return false;
    throw error;
  }
}

/** A branch of that name that is already there is someone else's, and is left alone. */
async function createBranch(visit: Visit, { sha, basis }: { sha: string; basis: Basis }): Promise<void> {
  const { key, title } = basis.snapshot.issue;
  const words =
    `${key} ${title}`
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const name = basis.config.branch_prefix + words.join("-").slice(0, 50).replace(/-$/, "");
  const create = async (branch: string) => {
    await updateTask(visit, { branch });
    return visit.api.octokit.rest.git.createRef({ ...visit.api.repo, ref: `refs/heads/${branch}`, sha });
  };
  // Git cannot hold `legion/x` beside a branch named `legion`, so the last resort has no slash.
  const unique = `${name}-${sha.slice(0, 7)}`;
  if ((await unless([422], create(name))) ?? (await unless([422], create(unique)))) return;
  await create(unique.replaceAll("/", "-"));
}

export const updateBranch: Handler<"updateBranch"> = {
  movesBranch: true,

  async send({ api, task }, { base, message }) {
    const merging = api.octokit.rest.repos.merge({
      ...api.repo,
      base: task.branch ?? "",
      head: base,
      commit_message: message,
    });
    const { status, data } = await merging.catch((error) => {
      throw statusOf(error) === 403 ? mayNotUpdate(error, "Press Update branch on the pull request.") : error;
    });
    // 204: it was up to date after all. The first parent is whatever the head was by then, a person's push included.
    const parent = status === 201 ? data.parents[0]?.sha : undefined;
    return parent ? { kind: "commit", sha: data.sha, parent, made: "base-merge" } : undefined;
  },

  async find({ api, task }, effect) {
    const sha = await branchTip(api, task.branch ?? "");
    if (!sha || sha === effect.sha) return undefined;
    const { parents, signedFor } = await readCommit(api, sha);
    const ours = signedFor === api.legion && parents.join() === [effect.sha, effect.base].join();
    return ours ? { kind: "commit", sha, parent: effect.sha, made: "base-merge" } : undefined;
  },
};
