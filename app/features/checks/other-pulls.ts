import type { RepoApi } from "../../github/app.ts";
import { unless } from "../../github/errors.ts";
import { readRules } from "../../github/repository.ts";
import type { Services } from "../../runtime/services.ts";
import type { RepositoryRef } from "../../store/repositories.ts";
import { isLegionCheck } from "./required.ts";

const OUTPUT = {
  title: "Not Legion's pull request",
  summary: "Legion did not write this change, and gates nothing here.",
};

/**
 * A branch that requires Legion's checks would block people's own pull requests for ever, so those get them as
 * neutral: on the head, or on the commit of the merge group.
 */
export async function standAside(services: Services, given: { repo: RepositoryRef; number: number; group?: string }) {
  const api = await services.github.repo(given.repo);
  const pull = (await unless([404], api.octokit.rest.pulls.get({ ...api.repo, pull_number: given.number })))?.data;
  if (pull?.state !== "open" || pull.user.login === api.legion) return;
  const required = (await readRules(api, pull.base.ref)).checks.map(({ name }) => name).filter(isLegionCheck);
  if (required.length === 0) return;

  const loaded = await services.defaultBranches.config(api, (await services.defaultBranches.read(api)).sha);
  if (loaded.ok && !loaded.config.checks.neutral_on_other_pulls) return;
  // A check belongs to a commit: a second pull request for a task's own commit must not clear the first.
  const shared = await services.db
    .selectFrom("tasks")
    .select("id")
    .where("repo_id", "=", api.id)
    .where("state", "=", "open")
    .where("branch", "is not", null)
    .where((task) => task.or([task("head_sha", "=", pull.head.sha), task("branch", "=", pull.head.ref)]))
    .executeTakeFirst();
  if (shared) return;
  const isMember = pull.user.type === "User" && ["OWNER", "MEMBER", "COLLABORATOR"].includes(pull.author_association);
  const who = { author: pull.user.login, isMember };
  // A pull request enters a merge group only once its own checks have passed.
  const judged = given.group
    ? []
    : services.features.flatMap((feature) => feature.judges?.(who, loaded.ok ? loaded.config : undefined) ?? []);
  for (const name of new Set(required.filter((one) => !judged.includes(one))))
    await reportNeutral(api, { name, sha: given.group ?? pull.head.sha });
}

async function reportNeutral({ octokit, repo, legion }: RepoApi, { name, sha }: { name: string; sha: string }) {
  const { data } = await octokit.rest.checks.listForRef({ ...repo, ref: sha, check_name: name });
  if (data.check_runs.some((run) => `${run.app?.slug}[bot]` === legion)) return;
  await octokit.rest.checks.create({ ...repo, name, head_sha: sha, conclusion: "neutral", output: OUTPUT });
}
