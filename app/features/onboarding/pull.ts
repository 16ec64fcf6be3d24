import { CONFIG_PATHS } from "../../config/schema.ts";
import type { RepoApi } from "../../github/app.ts";
import { createCommit } from "../../github/commits.ts";
import { unless } from "../../github/errors.ts";
import { branchTip, readFile } from "../../github/repository.ts";
import { editsOf } from "../../github/trees.ts";
import type { Services } from "../../runtime/services.ts";
import { type RepositoryRef, saveRepository } from "../../store/repositories.ts";
import { checkConfigChange } from "./config-check.ts";
import { type Proposal, type ProposedFile, propose } from "./proposal.ts";
import { SETUP_BRANCH, setUpPullBody } from "./pull-text.ts";
import { surveyRepository } from "./survey.ts";
import { CALLER_PATH } from "./workflows.ts";

const TITLE = "Set up Legion";
const SCHEMA_LINE = /^# yaml-language-server: .*/;

/** The latest, whether it is open, merged or closed. */
export async function findSetUpPull({ octokit, repo }: RepoApi) {
  return (await octokit.rest.pulls.list({ ...repo, head: `${repo.owner}:${SETUP_BRANCH}`, state: "all" })).data[0];
}

/**
 * Opens the set-up pull request, or brings an open one up to date. GitHub tells whether there has been one, so it is
 * safe to repeat. False where there can be none yet.
 */
export async function convergeSetUpPull(
  services: Services,
  repo: RepositoryRef,
  { source, mayOpen }: { source: string; mayOpen: boolean },
): Promise<boolean> {
  const { db, github, clock } = services;
  const api = await github.repo(await saveRepository(db, repo, clock.now()));
  const { pulls, repos } = api.octokit.rest;
  const earlier = await findSetUpPull(api);
  if (earlier ? earlier.state !== "open" : !mayOpen) return true;
  const { default_branch: base, html_url, archived } = (await repos.get(api.repo)).data;
  // An empty repository answers 409, and can have no pull request until its first commit.
  const sha = await unless([409], branchTip(api, base));
  if (!sha || archived) return false;

  const survey = await surveyRepository(api, sha);
  const proposal = propose({ ...survey, defaultBranch: base }, { appUrl: services.appUrl(), source });
  if (earlier) await refresh(api, earlier, { proposal, repoUrl: html_url });
  else if (![CALLER_PATH, ...CONFIG_PATHS].some((path) => survey.paths.includes(path))) {
    await ensureBranch(api, sha, proposal.config);
    const body = setUpPullBody(proposal, html_url);
    const { data } = await pulls.create({ ...api.repo, title: TITLE, head: SETUP_BRANCH, base, body });
    await checkConfigChange(services, { repo, number: data.number });
  }
  return true;
}

async function ensureBranch(api: RepoApi, base: string, config: ProposedFile): Promise<void> {
  if (await branchTip(api, SETUP_BRANCH)) return;
  const sha = (await commitFile(api, { parent: base, file: config, message: TITLE })) ?? base;
  await api.octokit.rest.git.createRef({ ...api.repo, ref: `refs/heads/${SETUP_BRANCH}`, sha });
}

/** A person may have edited the config, so only its line with the App's address is replaced. */
async function refresh(
  api: RepoApi,
  pull: { number: number; body: string | null; head: { sha: string } },
  { proposal, repoUrl }: { proposal: Proposal; repoUrl: string },
): Promise<void> {
  const { git, pulls } = api.octokit.rest;
  const { config, workflows } = proposal;
  const parent = pull.head.sha;
  const present = await readFile(api, config.path, parent);
  const text = present?.replace(SCHEMA_LINE, () => config.text.split("\n", 1).join());
  const message = "Use Legion's new address";
  const sha = text && text !== present && (await commitFile(api, { parent, file: { ...config, text }, message }));
  if (sha) await git.updateRef({ ...api.repo, ref: `heads/${SETUP_BRANCH}`, sha });

  // A body that someone has saved in a browser, as by ticking a box, has CRLF.
  const shown = pull.body?.replaceAll("\r\n", "\n") ?? "";
  if (workflows.every((file) => shown.includes(file.text.trimEnd()))) return;
  const committed: Record<string, string | undefined> = {};
  for (const { path } of workflows) committed[path] = await readFile(api, path, parent);
  await pulls.update({ ...api.repo, pull_number: pull.number, body: setUpPullBody(proposal, repoUrl, committed) });
}

function commitFile(api: RepoApi, { parent, file, message }: { parent: string; file: ProposedFile; message: string }) {
  const changes = [{ path: file.path, mode: "100644", base64: Buffer.from(file.text).toString("base64") }];
  return createCommit(api, { parents: [parent], edits: editsOf(changes), message });
}
