import { CONFIG_PATHS } from "../config/parse.ts";
import type { RepoApi } from "../github/app.ts";
import { createCommit } from "../github/commits.ts";
import { unless } from "../github/errors.ts";
import { branchTip } from "../github/repository.ts";
import { editsOf } from "../github/trees.ts";
import type { Services } from "../services.ts";
import { type RepositoryRef, saveRepository } from "../store/repositories.ts";
import { checkConfigChange } from "./config-check.ts";
import { onboardedKey } from "./letters.ts";
import { type ProposedFile, propose } from "./proposal.ts";
import { SETUP_BRANCH, setUpPullBody } from "./pull-text.ts";
import { surveyRepository } from "./survey.ts";
import { CALLER_PATH } from "./workflows.ts";

const TITLE = "Set up Legion";

/** Opens the set-up pull request. GitHub, not the store, tells whether there has been one, so it is safe to repeat. */
export async function onboard(services: Services, repo: RepositoryRef): Promise<void> {
  const { db, github, clock, settings } = services;
  if (!settings.source) return;
  const api = await github.repo(await saveRepository(db, repo, clock.now()));
  const { pulls, repos } = api.octokit.rest;
  const { default_branch: base, html_url, archived } = (await repos.get(api.repo)).data;
  // An empty repository answers 409, and can have no pull request until its first commit.
  const sha = await unless([409], branchTip(api, base));
  if (!sha || archived) return;

  const earlier = await pulls.list({ ...api.repo, head: `${repo.owner}:${SETUP_BRANCH}`, state: "all" });
  const survey = earlier.data.length === 0 ? await surveyRepository(api, sha) : undefined;
  if (survey && ![CALLER_PATH, ...CONFIG_PATHS].some((path) => survey.paths.includes(path))) {
    const proposal = propose(
      { ...survey, defaultBranch: base },
      { appUrl: services.appUrl(), source: settings.source },
    );
    await ensureBranch(api, sha, proposal.config);
    const body = setUpPullBody(proposal, html_url);
    const { data } = await pulls.create({ ...api.repo, title: TITLE, head: SETUP_BRANCH, base, body });
    await checkConfigChange(services, { repo, number: data.number });
  }
  const mark = db.insertInto("meta").values({ key: onboardedKey(repo.id), value: String(clock.now()) });
  await mark.onConflict((conflict) => conflict.doNothing()).execute();
}

async function ensureBranch(api: RepoApi, base: string, { path, text }: ProposedFile): Promise<void> {
  if (await branchTip(api, SETUP_BRANCH)) return;
  const changes = [{ path, mode: "100644", base64: Buffer.from(text).toString("base64") }];
  const sha = (await createCommit(api, { parents: [base], edits: editsOf(changes), message: TITLE })) ?? base;
  await api.octokit.rest.git.createRef({ ...api.repo, ref: `refs/heads/${SETUP_BRANCH}`, sha });
}
