import type { RepoApi } from "../../github/app.ts";
import { readFile } from "../../github/repository.ts";
import { readChecks } from "../checks/github.ts";
import { isLegionCheck, newestAttempts } from "../checks/required.ts";
import type { Check } from "../checks/types.ts";
import { withoutMatrix } from "../checks/workflows/names.ts";
import { type FoundCheck, isTelling, type Survey } from "./project.ts";

const MOST_FILES = 60;
const RECENT_PULLS = 3;

export async function surveyRepository(api: RepoApi, sha: string): Promise<Survey & { repository: string }> {
  const { git } = api.octokit.rest;
  const { data } = await git.getTree({ ...api.repo, tree_sha: sha, recursive: "1" });
  // A tree that is cut short may lack the manifests at its root.
  const root = data.truncated ? (await git.getTree({ ...api.repo, tree_sha: sha })).data.tree : [];
  const regular = [...data.tree, ...root].filter(({ mode }) => mode.startsWith("100"));
  const paths = [...new Set(regular.map(({ path }) => path))];
  const files: Survey["files"] = {};
  for (const path of paths.filter(isTelling).slice(-MOST_FILES)) files[path] = (await readFile(api, path, sha)) ?? "";
  const merged = (await recentChecks(api)).filter((pull) => pull.merged);
  const repository = `${api.repo.owner}/${api.repo.repo}`;
  return { paths, files, repository, reported: passedOnAll(merged.map(({ checks }) => checks)) };
}

/** What reported on the heads of the latest pull requests, open or merged, apart from Legion itself. */
export async function recentChecks(api: RepoApi): Promise<{ merged: boolean; checks: Check[] }[]> {
  const query = { ...api.repo, state: "all", sort: "created", direction: "desc", per_page: 30 } as const;
  const { data } = await api.octokit.rest.pulls.list(query);
  const latest = [data.filter((pull) => pull.merged_at), data.filter((pull) => pull.state === "open")];
  return Promise.all(
    latest
      .flatMap((pulls) => pulls.slice(0, RECENT_PULLS))
      .map(async (pull) => ({
        merged: Boolean(pull.merged_at),
        checks: newestAttempts(await readChecks(api, pull.head.sha)).filter(({ name }) => !isLegionCheck(name)),
      })),
  );
}

function passedOnAll(pulls: Check[][]): FoundCheck[] {
  const passed = pulls.map((checks) =>
    checks.flatMap(({ name, by: { app }, conclusion }) =>
      app && conclusion === "success" ? [{ name: withoutMatrix(name), app }] : [],
    ),
  );
  const everywhere = passed[0]?.filter((one) => passed.every((list) => list.some(({ name }) => name === one.name)));
  return [...new Map(everywhere?.map((check) => [check.name, check])).values()];
}
