import { entries, type Fact } from "../../engine/ledger.ts";
import type { Snapshot } from "../../engine/snapshot.ts";
import { firstOf } from "../../engine/step.ts";
import type { RepoApi } from "../../github/app.ts";
import { statusOf } from "../../github/errors.ts";
import { findPull, readPull } from "../../github/pulls.ts";
import { branchTip, listFolder, readFile } from "../../github/repository.ts";
import { type Handler, recordFact, updateTask, type Visit } from "../../runtime/visit/context.ts";
import type { Account } from "./account.ts";
import { readConvention } from "./authorship.ts";
import type { Brief } from "./brief.ts";
import { pullBody, TEMPLATE_PATHS } from "./pull-body.ts";
import { keepingEdits } from "./pull-edits.ts";
import { pullTitle } from "./pull-title.ts";

const GITHUB_MAX_BODY = 65_536;

export const openPull: Handler<"openPull"> = {
  movesBranch: true,

  async send(visit, { work, criteria, revision }, { snapshot }) {
    const { api, task } = visit;
    const words = (await writerFor(visit, snapshot))(work, criteria);
    const key = `worded:${entries(snapshot.ledger, "worded").length}`;
    await recordFact(visit, key, { kind: "worded", revision, ...words });
    const request = { ...api.repo, head: task.branch ?? "", base: snapshot.repo.base, ...words };
    const created = await api.octokit.rest.pulls.create(request).catch(async (error) => {
      // A person, or an earlier try that GitHub was slow to list, may have opened it.
      if (await findPull(api, request.head)) return undefined;
      throw error;
    });
    if (!created) return findOpened(visit);
    // No comment can be older than the pull request, so each of them comes after this head.
    await recordFact(visit, "seen:0", { kind: "seen", sha: created.data.head.sha, mark: 0 });
    return opened(visit, created.data.number);
  },

  find: findOpened,
};

/** It converges: a second try finds the new words there, and writes nothing. */
export const rewordPull: Handler<"rewordPull"> = {
  movesBranch: true,

  async send(visit, { work, first, criteria, revision, brief, briefed }, { snapshot }) {
    const { api, task } = visit;
    const write = await writerFor(visit, snapshot);
    const wanted = write(work, criteria, brief);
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
    return {
      kind: "worded",
      revision,
      briefed,
      title: wanted.title,
      body: body === merged ? wanted.body : written.body,
    };
  },
};

/** Needs no `find`: it is asked for only while the head is `sha`, and the branch moves only forward from that. */
export const emptyCommit: Handler<"emptyCommit"> = {
  movesBranch: true,

  async send(visit, { sha: parent, message }) {
    const { api, task } = visit;
    const { git } = api.octokit.rest;
    const { tree } = (await git.getCommit({ ...api.repo, commit_sha: parent })).data;
    const { sha } = (await git.createCommit({ ...api.repo, message, tree: tree.sha, parents: [parent] })).data;
    await recordFact(visit, `commit:${sha}`, { kind: "commit", sha, parent, made: "work" });
    await git.updateRef({ ...api.repo, ref: `heads/${task.branch}`, sha, force: false }).catch(async (error) => {
      // A push that came first starts the checks just as well.
      if (statusOf(error) !== 422 || (await branchTip(api, task.branch ?? "")) === parent) throw error;
    });
    return { kind: "done" };
  },
};

async function writerFor(visit: Visit, { issue, repo }: Snapshot) {
  const { api, task, features } = visit;
  const [convention, template] = await Promise.all([readConvention(api, repo.sha), readTemplate(api, repo.sha)]);
  return (work: Account, criteria: string[], brief?: Brief) => {
    const title = pullTitle({ issue, proposed: work.title, exact: work.exactTitle, ...convention });
    const body = pullBody({ ...work, issue: { ...issue, service: task.service }, criteria, brief, template });
    return {
      title,
      body: firstOf(features, (feature) => feature.pullBody?.(visit, { title, body, issueKey: issue.key })) ?? body,
    };
  };
}

async function findOpened(visit: Visit): Promise<Fact | undefined> {
  const number = await findPull(visit.api, visit.task.branch ?? "");
  return number ? opened(visit, number) : undefined;
}

async function opened(visit: Visit, number: number): Promise<Fact> {
  await updateTask(visit, { pull_number: number });
  return { kind: "opened", number };
}

async function readTemplate(api: RepoApi, sha: string): Promise<string | undefined> {
  const folders = await Promise.all([".github", "", "docs"].map((folder) => listFolder(api, folder, sha)));
  const path = folders.flat().find((candidate) => TEMPLATE_PATHS.test(candidate));
  return path && readFile(api, path, sha);
}
