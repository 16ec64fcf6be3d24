import type { RepoApi } from "../../github/app.ts";
import { readConvention } from "../../github/authorship.ts";
import { statusOf } from "../../github/errors.ts";
import { findPull, readPull } from "../../github/pulls.ts";
import { branchTip, listFolder, readFile } from "../../github/repository.ts";
import { sparingSiblings } from "../../linear/siblings.ts";
import { entries, type Fact } from "../../pipeline/ledger.ts";
import type { Snapshot } from "../../pipeline/snapshot.ts";
import type { Account } from "../../pipeline/wording/types.ts";
import { keepingEdits } from "../../reports/pull-edits.ts";
import { pullBody, pullTitle, TEMPLATE_PATHS } from "../../reports/pull-request.ts";
import { type Pass, recordFact, updateTask } from "../pass.ts";
import type { Handler } from "./handler.ts";

const GITHUB_MAX_BODY = 65_536;

export const openPull: Handler<"openPull"> = {
  movesBranch: true,

  async send(pass, { work, criteria, revision }, { snapshot }) {
    const { api, task } = pass;
    const words = (await writerFor(pass, snapshot))(work, criteria);
    const key = `worded:${entries(snapshot.ledger, "worded").length}`;
    await recordFact(pass, key, { kind: "worded", revision, ...words });
    const request = { ...api.repo, head: task.branch ?? "", base: snapshot.repo.defaultBranch, ...words };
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

/** It converges: a second try finds the new words there, and writes nothing. */
export const rewordPull: Handler<"rewordPull"> = {
  movesBranch: true,

  async send(pass, { work, first, criteria, revision }, { snapshot }) {
    const { api, task } = pass;
    const write = await writerFor(pass, snapshot);
    const wanted = write(work, criteria);
    const written = entries(snapshot.ledger, "worded").at(-1) ?? write(first, criteria);
    // Read as late as possible: an update cannot say which text it expects to replace.
    const current = await readPull(api, task.pull_number ?? 0);
    const title = current.title === written.title ? wanted.title : current.title;
    const merged = keepingEdits({ written: written.body, current: current.body, wanted: wanted.body });
    // Nobody's words are cut to make room. The summary is in its commit as well.
    const body = merged.length > GITHUB_MAX_BODY ? current.body : merged;
    const changes = { ...(title !== current.title && { title }), ...(body !== current.body && { body }) };
    if (Object.keys(changes).length > 0)
      await api.octokit.rest.pulls.update({ ...api.repo, pull_number: current.number, ...changes });
    return { kind: "worded", revision, title: wanted.title, body: body === merged ? wanted.body : written.body };
  },
};

/** Needs no `find`: it is asked for only while the head is `sha`, and the branch moves only forward from that. */
export const emptyCommit: Handler<"emptyCommit"> = {
  movesBranch: true,

  async send(pass, { sha: parent, message }) {
    const { api, task } = pass;
    const { git } = api.octokit.rest;
    const { tree } = (await git.getCommit({ ...api.repo, commit_sha: parent })).data;
    const { sha } = (await git.createCommit({ ...api.repo, message, tree: tree.sha, parents: [parent] })).data;
    await recordFact(pass, `commit:${sha}`, { kind: "commit", sha, parent, made: "work" });
    await git.updateRef({ ...api.repo, ref: `heads/${task.branch}`, sha, force: false }).catch(async (error) => {
      // A push that came first starts the checks just as well.
      if (statusOf(error) !== 422 || (await branchTip(api, task.branch ?? "")) === parent) throw error;
    });
    return { kind: "done" };
  },
};

async function writerFor({ api, task, linear }: Pass, { issue, repo }: Snapshot) {
  const [convention, template] = await Promise.all([readConvention(api, repo.sha), readTemplate(api, repo.sha)]);
  return (work: Account, criteria: string[]) => {
    const title = pullTitle({ issue, proposed: work.title, exact: work.exactTitle, ...convention });
    const body = pullBody({ ...work, issue: { ...issue, service: task.service }, criteria, template });
    return { title, body: linear ? sparingSiblings({ title, body, head: task.branch ?? "" }, issue.key) : body };
  };
}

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
