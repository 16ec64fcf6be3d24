import { entries, pullAccess } from "../../engine/ledger.ts";
import type { Repository } from "../../engine/snapshot.ts";
import type { TaskContext } from "../../engine/step.ts";
import { type Verdict, waitForPerson } from "../../engine/verdict.ts";
import { branchTip } from "../../github/repository.ts";
import { authoriseStart, trackerService } from "../../runtime/trackers.ts";
import { updateTask, type Visit, type World } from "../../runtime/visit/context.ts";
import { loadLedger } from "../../store/ledger.ts";
import { loadRuns } from "../../store/runs.ts";
import { loadTask } from "../../store/tasks.ts";
import { code } from "../../text/inert.ts";

const BASE_LABEL = "legion-base:";

declare module "../../engine/snapshot.ts" {
  interface Repository {
    /** Why the work cannot go on against the base that was asked for. */
    baseProblem?: Verdict;
  }
}

export const noSuchBranch = (branch: string) => `This repository has no branch ${code(branch)}.`;

export const holdForBase = ({ repo }: TaskContext): Verdict | undefined => repo.baseProblem;

/** Points the task at the branch that it lands on. That is settled by its first run, and then stays. */
export async function withBase(visit: Visit, world: World): Promise<World> {
  const { db, task } = visit;
  const { defaultBranch } = world.repo;
  const ledger = await loadLedger(db, task.id);
  if (pullAccess(ledger) !== "own" || !world.issue.open) return withTip(visit, world);
  const named = entries(ledger, "start").findLast(({ base }) => base)?.base ?? (await labelledBase(visit, world));
  if (typeof named === "object") return withTip(visit, world, named);

  if ((await loadRuns(db, task.id)).length === 0) {
    const inherited = task.parent_id ? ((await loadTask(db, task.parent_id)).view.base ?? defaultBranch) : undefined;
    const chosen = inherited ?? named ?? (await configuredBase(visit, world.repo));
    const base = chosen === defaultBranch ? undefined : chosen;
    if (base !== task.view.base) await updateTask(visit, { view: { base } });
  }
  const base = task.view.base ?? defaultBranch;
  if (!named || named === base) return withTip(visit, world);
  const reason = `The work began on ${code(base)}, and ${code(named)} is now asked for.`;
  const remedy = `Say ${code(`/legion start --base ${base}`)} to go on, or \`/legion cancel\` and start again on the other branch.`;
  return withTip(visit, world, waitForPerson(reason, remedy));
}

async function withTip({ api, task }: Visit, world: World, problem?: Verdict): Promise<World> {
  const { repo } = world;
  const { base = repo.base } = task.view;
  const sha = base === repo.base ? repo.sha : await branchTip(api, base);
  const remedy = "Create it and say `/legion retry`, or say `/legion start --base <branch>`.";
  const baseProblem = problem ?? (sha ? undefined : waitForPerson(noSuchBranch(base), remedy));
  return { ...world, repo: { ...repo, base, sha: sha ?? repo.sha, baseProblem } };
}

/** An issue form can add a label for anyone, so it counts only from a person who could have named the branch. */
async function labelledBase(visit: Visit, { issue }: World): Promise<string | Verdict | undefined> {
  const { api, task, tracker } = visit;
  const labels = issue.labels.filter((name) => name.startsWith(BASE_LABEL));
  const [label] = labels;
  if (!label) return undefined;
  if (labels.length > 1) return waitForPerson("Several labels name a base branch.", "Leave one of them.");
  const name = label.slice(BASE_LABEL.length).trim();
  if (task.view.base?.toLowerCase() === name) return task.view.base;
  const added = (await tracker.labelEvents()).findLast((event) => event.label === label);
  if (!(await authoriseStart(visit, { api, service: task.service, person: added?.by }))) {
    const reason = `The label ${code(label)} was not added by someone who may direct Legion.`;
    return waitForPerson(reason, "Remove it, or say `/legion start --base <branch>`.");
  }
  if (await branchTip(api, name)) return name;
  // Labels are read in lower case.
  const branches = await api.octokit.paginate(api.octokit.rest.repos.listBranches, { ...api.repo, per_page: 100 });
  return branches.find((branch) => branch.name.toLowerCase() === name)?.name ?? name;
}

async function configuredBase(visit: Visit, repo: Repository): Promise<string | undefined> {
  const { baseFor } = trackerService(visit, visit.task.service);
  const loaded = baseFor && (await visit.defaultBranches.config(visit.api, repo.trustedSha));
  return loaded?.ok ? baseFor?.(visit, loaded.config) : undefined;
}
