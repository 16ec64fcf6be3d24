import { isIP } from "node:net";
import type { RepoApi } from "../../github/app.ts";
import { listFolder, recentSubjects } from "../../github/repository.ts";
import type { Contribution } from "./commit-message.ts";
import type { Convention } from "./pull-title.ts";

/** The settings of tools that hold commits to Conventional Commits. */
const LINTER = /^(?:\.commitlintrc(?:\.\w+)?|commitlint\.config\.\w+|\.?cz\.(?:toml|json|ya?ml)|cog\.toml)$/;

export async function readConvention(api: RepoApi, sha: string): Promise<Convention> {
  const [recentTitles, root] = await Promise.all([recentSubjects(api, sha), listFolder(api, "", sha)]);
  return { recentTitles, linted: root.some((path) => LINTER.test(path)) };
}

/** The author that GitHub gives the App's commits, which a sign-off must match. */
export async function readOwnIdentity({ octokit, legion }: RepoApi): Promise<string> {
  const { data } = await octokit.rest.users.getByUsername({ username: legion });
  const { hostname } = new URL(data.html_url);
  // Enterprise Server has a mail domain of its own, which a bare address cannot be.
  return `${legion} <${data.id}+${legion}@users.noreply.${isIP(hostname) ? "github.com" : hostname}>`;
}

/** Merging the base in writes none of the change. */
export async function readContributions(api: RepoApi, pull_number: number): Promise<Contribution[]> {
  const { octokit, repo, legion } = api;
  const commits = await octokit.paginate(octokit.rest.pulls.listCommits, { ...repo, pull_number, per_page: 100 });
  return commits
    .filter(({ author, parents }) => parents.length === 1 && !(author && "login" in author && author.login === legion))
    .map(({ commit: { author, message } }) => ({ author: `${author?.name} <${author?.email}>`, message }));
}
