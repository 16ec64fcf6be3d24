import { LRUCache } from "lru-cache";
import { digest } from "../../../digest.ts";
import type { RepoApi } from "../../../github/app.ts";
import { unless } from "../../../github/errors.ts";
import { readFile } from "../../../github/repository.ts";
import { CALLER_FILE } from "../../../github/workflow-runs.ts";
import { isWorkflowPath } from "./file.ts";
import { pullJobs } from "./jobs.ts";

type Files = Record<string, string>;

const MOST_FILES = 100;

/** By what the folder lists, which most commits leave as it was. */
const known = new LRUCache<string, Files>({
  maxSize: 20_000_000,
  sizeCalculation: (files) => Object.values(files).reduce((size, text) => size + text.length, 1000),
});

/** The text of each workflow at a commit, by path, apart from the one that runs Legion's workers. */
async function readWorkflowFiles(api: RepoApi, ref: string): Promise<Files> {
  const listing = api.octokit.rest.repos.getContent({ ...api.repo, path: ".github/workflows", ref });
  const data = (await unless([404], listing))?.data;
  const listed = (Array.isArray(data) ? data : [])
    .filter(({ type, path }) => type === "file" && isWorkflowPath(path) && !path.endsWith(`/${CALLER_FILE}`))
    .slice(0, MOST_FILES);
  const key = digest(listed.map(({ path, sha }) => [path, sha]));
  const files = { ...known.get(key) };
  for (const { path } of listed) files[path] ??= (await readFile(api, path, ref)) ?? "";
  known.set(key, files);
  return files;
}

/** What the workflows at `sha` run for a pull request from `branch` into `base`. */
export async function readPullJobs(api: RepoApi, given: { base: string; sha: string; branch: string | null }) {
  const repository = `${api.repo.owner}/${api.repo.repo}`;
  const setting = { base: given.base, repository, branch: given.branch ?? undefined };
  return pullJobs(await readWorkflowFiles(api, given.sha), setting);
}
