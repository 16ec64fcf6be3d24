import type { RepoApi } from "../../github/app.ts";
import { findPull } from "../../github/pulls.ts";
import { listFolder, readFile, recentSubjects } from "../../github/repository.ts";
import { sparingSiblings } from "../../linear/siblings.ts";
import type { Fact } from "../../pipeline/ledger.ts";
import { pullBody, pullTitle, TEMPLATE_PATHS } from "../../reports/pull-request.ts";
import { type Pass, recordFact, updateTask } from "../pass.ts";
import type { Handler } from "./handler.ts";

export const openPull: Handler<"openPull"> = {
  movesBranch: true,

  async send(pass, { work, criteria }, { snapshot }) {
    const { api, task } = pass;
    const { issue, repo } = snapshot;
    const [recentTitles, template] = await Promise.all([recentSubjects(api, repo.sha), readTemplate(api, repo.sha)]);
    const request = {
      ...api.repo,
      head: task.branch ?? "",
      base: repo.defaultBranch,
      title: pullTitle({ issue, proposed: work.title, recentTitles }),
      body: pullBody({ ...work, issue: { ...issue, service: task.service }, criteria, template }),
    };
    if (pass.linear) request.body = sparingSiblings(request, issue.key);
    const created = await api.octokit.rest.pulls.create(request).catch(async (error) => {
      // A person, or an earlier try that GitHub was slow to list, may have opened it.
      if (await findPull(api, request.head)) return undefined;
      throw error;
    });
    if (!created) return findOpened(pass);
    // No comment can be older than the pull request, so each of them comes after this head.
    await recordFact(pass, "seen:0", { kind: "seen", sha: created.data.head.sha, mark: 0 });
    return opened(pass, created.data.number);
  },

  find: findOpened,
};

async function findOpened(pass: Pass): Promise<Fact | undefined> {
  const number = await findPull(pass.api, pass.task.branch ?? "");
  return number ? opened(pass, number) : undefined;
}

async function opened(pass: Pass, number: number): Promise<Fact> {
  await updateTask(pass, { pull_number: number });
  return { kind: "opened", number };
}

async function readTemplate(api: RepoApi, sha: string): Promise<string | undefined> {
  const folders = await Promise.all([".github", "", "docs"].map((folder) => listFolder(api, folder, sha)));
  const path = folders.flat().find((candidate) => TEMPLATE_PATHS.test(candidate));
  return path && readFile(api, path, sha);
}
