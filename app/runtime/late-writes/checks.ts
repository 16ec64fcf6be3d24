import type { Entry } from "../../engine/ledger.ts";
import type { RepoApi } from "../../github/app.ts";
import { unless } from "../../github/errors.ts";
import { loadLedger } from "../../store/ledger.ts";
import { taskIds } from "../../store/tasks.ts";
import type { Visit } from "../visit/context.ts";

const WITHDRAWN = {
  title: "Withdrawn",
  summary: "This result arrived late, and Legion no longer stood by it. The task's status says what it waits for.",
};

/**
 * GitHub goes by the newest check run of a name, and cannot delete one. So a late one is rewritten to say what the
 * ledger says last, and fails if the ledger says nothing.
 */
export async function correctLateChecks(visit: Visit, ledger: Entry[]): Promise<void> {
  const { api, task } = visit;
  if (!task.pull_number) return;
  const said = await saidOnPull(visit, task.pull_number);
  const named = ledger.flatMap((entry) => ("sha" in entry ? entry.sha : []));
  for (const sha of new Set([task.head_sha ?? [], named].flat())) {
    const runs = await keyedRuns(api, sha);
    // A key may be only a count, which the new holder may have used on another commit.
    const keys = said.filter((entry) => !("sha" in entry) || entry.sha === sha).map(({ key }) => key);
    for (const name of new Set(runs.map((run) => run.name))) {
      const alike = runs.filter((run) => run.name === name);
      const newest = alike.at(-1);
      const standing = keys.flatMap((key) => alike.find((run) => run.external_id === key) ?? []).at(-1);
      const conclusion = standing?.conclusion === "success" ? "success" : "failure";
      if (!newest || newest.conclusion === conclusion) continue;
      const { title, summary } = standing?.output ?? WITHDRAWN;
      await api.octokit.rest.checks.update({
        ...api.repo,
        check_run_id: Number(newest.id),
        // It must not be found as the answer to a later request with its key.
        external_id: `late:${newest.external_id}`,
        conclusion,
        output: { title: title ?? name, summary: summary ?? "" },
      });
    }
  }
}

/** Each `/legion review` of someone's pull request is a task of its own, and they report on the same commits. */
async function saidOnPull({ db, task }: Visit, pull: number): Promise<Entry[]> {
  const ids = await taskIds(db, { repo_id: task.repo_id, pull_number: pull });
  return (await Promise.all(ids.map((id) => loadLedger(db, id)))).flat();
}

/** The check runs that Legion's effects made on a commit, oldest first. The commit may be gone. */
async function keyedRuns({ octokit, repo, legion }: RepoApi, ref: string) {
  const query = { ...repo, ref, filter: "all", per_page: 100 } as const;
  const runs = (await unless([404, 422], octokit.paginate(octokit.rest.checks.listForRef, query))) ?? [];
  return runs
    .filter(({ app, external_id }) => `${app?.slug}[bot]` === legion && external_id)
    .sort((one, other) => Number(one.id) - Number(other.id));
}
