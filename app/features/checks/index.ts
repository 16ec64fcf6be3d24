import { compare } from "../../github/commits.ts";
import { unless } from "../../github/errors.ts";
import { MAX_BODY } from "../../github/threads.ts";
import type { Handler, Handlers, Readers, Visit } from "../../runtime/visit/context.ts";
import type { World } from "../../runtime/visit/observe.ts";
import type { RepositoryRef } from "../../store/repositories.ts";
import type { Db } from "../../store/schema.ts";
import { shorten } from "../../text/shorten.ts";
import { mediationFaults, readConflictSides } from "../landing/conflict.ts";
import { QUEUE_HANDLERS } from "../landing/effects.ts";
import { readQueueEntry } from "../landing/merge-queue.ts";
import { READY_CHECK } from "../landing/ready.ts";
import { PAUSED } from "./base-failure.ts";
import { readCheckFailure, readChecks } from "./github.ts";
import type { CheckEffects, CheckFacets } from "./types.ts";
import { pullJobs } from "./workflows/jobs.ts";
import { readWorkflowFiles } from "./workflows/read.ts";

export function checkReaders(visit: Visit, { repo, pull, afresh, head = repo.sha }: World): Readers<CheckFacets> {
  const { api } = visit;
  return {
    checks: (sha = head) => readChecks(api, sha),
    checkFailure: (id) => readCheckFailure(api, id),
    rules: () => visit.defaultBranches.rules(api, repo.defaultBranch, { afresh }),
    touchedPaths: () => compare(api, repo.sha, head),
    async pathsBetween(one, other) {
      const sides = await Promise.all([compare(api, one, other), compare(api, other, one)]);
      return { paths: sides.flatMap(({ paths }) => paths), complete: sides.every(({ complete }) => complete) };
    },
    async ciJobs() {
      const repository = `${api.repo.owner}/${api.repo.repo}`;
      const setting = { base: repo.defaultBranch, repository, branch: visit.task.branch ?? undefined };
      return pullJobs(await readWorkflowFiles(api, repo.sha), setting);
    },
    queueEntry: (request) => readQueueEntry(api, { number: pull?.number ?? 0, base: repo.defaultBranch, request }),
    conflictSides: () => readConflictSides(visit, { head, base: repo.sha }),
    mediationFaults: (run) => mediationFaults(visit, run),
  };
}

const check: Handler<"check"> = {
  async send({ api }, { key, name, sha, passed, title, summary }) {
    const { data } = await api.octokit.rest.checks.create({
      ...api.repo,
      name,
      head_sha: sha,
      external_id: key,
      conclusion: passed ? "success" : "failure",
      output: { title, summary: shorten(summary, MAX_BODY) },
    });
    return { kind: "done", url: data.html_url ?? undefined };
  },

  async find({ api }, { key, name, sha }) {
    const { data } = await api.octokit.rest.checks.listForRef({ ...api.repo, ref: sha, check_name: name });
    return data.check_runs.some((run) => run.external_id === key) ? { kind: "done" } : undefined;
  },
};

const readiness: Handler<"readiness"> = {
  // The branch may require this check, and then it changes whether the pull request is blocked.
  movesBranch: true,

  async send(visit, effect, basis) {
    await check.send(visit, { ...effect, kind: "check", name: READY_CHECK }, basis);
    return { kind: "readiness", sha: effect.sha, passed: effect.passed };
  },

  async find(visit, effect) {
    const found = await check.find?.(visit, { ...effect, kind: "check", name: READY_CHECK });
    return found && { kind: "readiness", sha: effect.sha, passed: effect.passed };
  },
};

const rerun: Handler<"rerun"> = {
  async send({ api }, { sha, run, checks }) {
    const again = api.octokit.rest.actions.reRunWorkflowFailedJobs({ ...api.repo, run_id: run });
    return { kind: "rerun", sha, checks, refused: !(await unless([403, 404], again)) };
  },

  async find({ api }, { sha, run, attempt, checks }) {
    const { data } = await api.octokit.rest.actions.getWorkflowRun({ ...api.repo, run_id: run });
    return (data.run_attempt ?? 1) > attempt ? { kind: "rerun", sha, checks } : undefined;
  },
};

export const CHECK_HANDLERS: Handlers<keyof CheckEffects> = { check, readiness, rerun, ...QUEUE_HANDLERS };

/** The tasks whose head this is, and any that was paused for its base: the commit may be the base's new tip. */
export async function awaitingChecks(db: Db, { repo, sha }: { repo: RepositoryRef; sha: string }): Promise<number[]> {
  const open = db.selectFrom("tasks").select("id").where("repo_id", "=", repo.id).where("state", "=", "open");
  const waiting = open.where(({ or, eb, exists, selectFrom }) => {
    const own = selectFrom("ledger").select("ledger.id").whereRef("ledger.task_id", "=", "tasks.id");
    return or([eb("head_sha", "=", sha), exists(own.where("ledger.key", "like", `${PAUSED}%`))]);
  });
  return (await waiting.execute()).map(({ id }) => id);
}
