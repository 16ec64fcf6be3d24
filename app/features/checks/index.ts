import { pullAccess } from "../../engine/ledger.ts";
import { compare } from "../../github/commits.ts";
import { unless } from "../../github/errors.ts";
import type { Feature } from "../../runtime/feature.ts";
import {
  type Handler,
  type Handlers,
  type Readers,
  updateTask,
  type Visit,
  type World,
} from "../../runtime/visit/context.ts";
import { type RepositoryRef, repositoryOf } from "../../store/repositories.ts";
import type { Db } from "../../store/schema.ts";
import { PAUSED } from "./base-failure.ts";
import { briefChecks } from "./briefing.ts";
import { readCheckFailure, readChecks } from "./github.ts";
import { standAside } from "./other-pulls.ts";
import { checksStep } from "./step.ts";
import { CHECK_KEYS, type CheckEffects, type CheckFacets } from "./types.ts";
import { readPullJobs } from "./workflows/read.ts";

function readers(visit: Visit, { repo, head = repo.sha }: World): Readers<CheckFacets> {
  const { api } = visit;
  return {
    checks: (sha = head) => readChecks(api, sha),
    checkFailure: (id) => readCheckFailure(api, id),

    touchedPaths: () => compare(api, repo.sha, head),
    async pathsBetween(one, other) {
      const sides = await Promise.all([compare(api, one, other), compare(api, other, one)]);
      return { paths: sides.flatMap(({ paths }) => paths), complete: sides.every(({ complete }) => complete) };
    },
    ciJobs: () => readPullJobs(api, { base: repo.base, sha: repo.sha, branch: visit.task.branch }),
  };
}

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

/** The tasks whose head this is, and any that was paused for its base: the commit may be the base's new tip. */
async function awaitingChecks(db: Db, { repo, sha }: { repo: RepositoryRef; sha: string }): Promise<number[]> {
  const open = db.selectFrom("tasks").select("id").where("repo_id", "=", repo.id).where("state", "=", "open");
  const waiting = open.where(({ or, eb, exists, selectFrom }) => {
    const own = selectFrom("ledger").select("ledger.id").whereRef("ledger.task_id", "=", "tasks.id");
    return or([eb("head_sha", "=", sha), exists(own.where("ledger.key", "like", `${PAUSED}%`))]);
  });
  return (await waiting.execute()).map(({ id }) => id);
}

const handBack: Handler<"handBack"> = {
  async send(visit, { pull }) {
    await updateTask(visit, { branch: null });
    await standAside(visit, { repo: await repositoryOf(visit.db, visit.task), number: pull });
    return undefined;
  },
};

export const checks: Feature = {
  name: "checks",
  steps: [checksStep],
  config: CHECK_KEYS,
  beforeAssign: briefChecks,
  atEnd: ({ task, pull, ledger }) =>
    task.branch && pull && pullAccess(ledger) === "push"
      ? [{ kind: "handBack", key: "hand-back", pull: pull.number }]
      : [],
  readers,
  effects: { rerun, handBack } satisfies Handlers<keyof CheckEffects>,

  async onSignal(services, signal, task) {
    if (signal.kind === "checked") await services.wake(await awaitingChecks(services.db, signal));
    if (task?.branch) return false;
    if (signal.kind === "merge-group") await standAside(services, { ...signal, group: signal.sha });
    if (signal.kind === "changed" && "repo" in signal.subject && signal.subject.isPull)
      await standAside(services, signal.subject);
    return false;
  },
};
