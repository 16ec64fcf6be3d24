import type { Pull } from "../engine/snapshot.ts";
import type { RepoApi } from "./app.ts";

export async function readPull({ octokit, repo }: RepoApi, pull_number: number): Promise<Pull> {
  const { data } = await octokit.rest.pulls.get({ ...repo, pull_number });
  return {
    number: pull_number,
    url: data.html_url,
    title: data.title,
    body: data.body ?? "",
    state: data.merged ? "merged" : data.state,
    draft: data.draft ?? false,
    head: data.head.sha,
    base: data.base.ref,
    mergeable: data.mergeable,
    blocked: data.mergeable_state === "blocked",
  };
}

export async function findPull({ octokit, repo }: RepoApi, branch: string): Promise<number | undefined> {
  const { data } = await octokit.rest.pulls.list({ ...repo, head: `${repo.owner}:${branch}`, state: "open" });
  return data[0]?.number;
}
