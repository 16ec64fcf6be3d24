import type { RepoApi } from "../../github/app.ts";
import type { Issue } from "../tracker.ts";

/** Where an issue is now, if it has been transferred. GitHub redirects to it, so its answer looks like any other. */
export async function movedTo(
  { octokit, repo }: RepoApi,
  answer: { number: number; html_url: string; repository_url: string },
): Promise<Issue["movedTo"]> {
  const [owner = "", name = ""] = answer.repository_url.split("/").slice(-2);
  if (`${owner}/${name}`.toLowerCase() === `${repo.owner}/${repo.repo}`.toLowerCase()) return undefined;
  // A repository that was renamed redirects too.
  if ((await octokit.rest.repos.get(repo)).data.url === answer.repository_url) return undefined;
  return { owner, repo: name, number: answer.number, url: answer.html_url };
}
