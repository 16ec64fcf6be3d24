import { compare, readCommit } from "../../github/commits.ts";
import type { Visit } from "../../runtime/visit/context.ts";
import { loadChanges, loadRuns } from "../../store/runs.ts";
import { taskOfPull } from "../../store/tasks.ts";
import { code } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { visibleText } from "../../text/visible.ts";
import type { ConflictSides } from "./types.ts";

// The mediator's workspace has both histories in full, so what it is handed may be cut short.
const MOST_FILES = 20;
const MOST_COMMITS = 30;
const MOST_RIVALS = 5;
const MOST_TEXT = 6000;

/** The files that both sides changed, and what the base's commits to them were for. */
export async function readConflictSides(visit: Visit, ends: { head: string; base: string }): Promise<ConflictSides> {
  const { octokit, repo } = visit.api;
  const side = async (basehead: string) =>
    (await octokit.rest.repos.compareCommitsWithBasehead({ ...repo, basehead })).data;
  const [ours, theirs] = await Promise.all([side(`${ends.base}...${ends.head}`), side(`${ends.head}...${ends.base}`)]);
  const origin = (file: { filename: string; previous_filename?: string }) => file.previous_filename ?? file.filename;
  const patch = (file: { status: string; patch?: string }) => clip(file.patch ?? `(${file.status})`, MOST_TEXT);
  const files = (ours.files ?? []).flatMap((own) => {
    const other = theirs.files?.find((file) => origin(file) === origin(own) || file.filename === own.filename);
    return other ? [{ path: other.filename, ours: patch(own), theirs: patch(other) }] : [];
  });

  const rivals: ConflictSides["theirs"] = [];
  for (const { sha, commit } of theirs.commits.slice(-MOST_COMMITS).toReversed()) {
    const { paths } = await readCommit(visit.api, sha);
    if (files.length > 0 && !files.some(({ path }) => paths.includes(path))) continue;
    const rival = await intentOf(visit, { sha, message: commit.message });
    if (!rivals.some(({ title }) => title === rival.title)) rivals.push(rival);
    if (rivals.length === MOST_RIVALS) break;
  }
  return { files: files.slice(0, MOST_FILES), theirs: rivals };
}

/** The issue and requirements, if the commit was Legion's; else its pull request's text; else its message. */
async function intentOf({ api, db }: Visit, { sha, message }: { sha: string; message: string }) {
  const { data } = await api.octokit.rest.repos.listPullRequestsAssociatedWithCommit({ ...api.repo, commit_sha: sha });
  const pull = data.find(({ merged_at }) => merged_at);
  const task = pull && (await taskOfPull(db, api.id, pull.number));
  const run = task && (await loadRuns(db, task.id)).findLast(({ request }) => request.role === "implementer");
  return {
    commit: sha,
    title: run?.issue.title ?? pull?.title ?? message.split("\n", 1).join(),
    intent: clip(run?.issue.body ?? visibleText(pull?.body ?? message), MOST_TEXT),
    requirements: run?.request.handoffs.requirements,
  };
}

/** A merge commit says that the base's work is in it, so a resolution that leaves some out would undo that work. */
export async function mediationFaults({ api, db, task }: Visit, id: string): Promise<string[]> {
  const run = (await loadRuns(db, task.id)).find((one) => one.id === id);
  const base = run?.request.merge;
  if (!run || !base) throw new Error(`The run ${id} merged nothing.`);
  const changes = run.changedFiles > 0 ? await loadChanges(db, id) : [];
  const [ours, theirs] = await Promise.all([compare(api, base, run.sha), compare(api, run.sha, base)]);
  const covered = new Set([...ours.paths, ...changes.map(({ path }) => path)]);
  const dropped = ours.complete ? theirs.paths.filter((path) => !covered.has(path)) : [];
  return dropped.slice(0, MOST_FILES).map((path) => `The base's change to ${code(path)} is left out.`);
}
