import { startGroupCi } from "../actions/ci.ts";
import { signedCommit } from "../commits.ts";
import { announce } from "../issues.ts";
import { moveRef } from "../refs.ts";
import { simpleCommitShape } from "../shapes/git.ts";
import { openPulls, type Repo } from "../state.ts";
import { emit } from "../webhooks.ts";
import { baseTip } from "./compare.ts";
import { actOn, dequeue, forget, markMerged, type PullAct } from "./lifecycle.ts";
import { requiredResults, rulesOn, violations } from "./rules.ts";

// GitHub's merge queue, in which each merge group holds those ahead of it, and several are built at once.

const USUAL_GROUPS = 5;

/** Returns why not, if the pull request cannot join. */
export function enqueue(act: PullAct): string | undefined {
  const { repo, pull, actor } = act;
  if (rulesOn(repo, pull.base.ref, "merge_queue").length === 0) return "The base branch has no merge queue.";
  if (!repo.git.mergedTree(baseTip(repo, pull), pull.head.sha)) return "Pull request has merge conflicts.";
  const broken = violations(repo, pull);
  if (broken.length > 0) return broken.join(" ");
  pull.queued = { order: repo.hub.nextId(), by: actor };
  announce(act, "enqueued");
  advanceQueue(repo);
  return undefined;
}

function buildGroup(act: PullAct, base: string) {
  const { repo, pull, issue, actor } = act;
  const tree = repo.git.mergedTree(base, pull.head.sha);
  if (!tree) return undefined;
  const squashes = rulesOn(repo, pull.base.ref, "merge_queue")[0]?.parameters?.merge_method !== "MERGE";
  const parents = squashes ? [base] : [base, pull.head.sha];
  const sha = signedCommit(repo, { tree, parents, message: `${issue.title} (#${issue.number})`, author: issue.user });
  const branch = `gh-readonly-queue/${pull.base.ref}/pr-${issue.number}-${base}`;
  const ref = `refs/heads/${branch}`;
  repo.git.setRef(ref, sha);
  const ends = { head_sha: sha, head_ref: ref, base_sha: base, base_ref: `refs/heads/${pull.base.ref}` };
  const merge_group = { ...ends, head_commit: simpleCommitShape(repo, sha) };
  emit(repo, "merge_group", actor, { action: "checks_requested", merge_group });
  return { sha, ref, base, branch };
}

/** Call it whenever a check has ended or the base has moved. */
export function advanceQueue(repo: Repo): void {
  const queue = openPulls(repo)
    .filter(({ queued }) => queued)
    .sort((one, other) => (one.queued?.order ?? 0) - (other.queued?.order ?? 0));
  const [front] = queue;
  if (!front?.queued) return;
  const most = rulesOn(repo, front.base.ref, "merge_queue")[0]?.parameters?.max_entries_to_build ?? USUAL_GROUPS;
  let base = baseTip(repo, front);
  for (const pull of queue.slice(0, Number(most))) {
    const entry = pull.queued;
    if (!entry) return;
    const act = actOn(repo, pull, entry.by);
    if (entry.group?.base !== base) {
      if (entry.group) repo.git.setRef(entry.group.ref, undefined);
      const group = buildGroup(act, base);
      entry.group = group;
      if (group) startGroupCi(repo, { ...group, actor: entry.by });
    }
    if (!entry.group) {
      dequeue(act, "MERGE_CONFLICT");
      return;
    }
    base = entry.group.sha;
  }
  settleFront(actOn(repo, front, front.queued.by));
}

/** A group further back may fail for the sake of one ahead, so only the one in front is judged. */
function settleFront(act: PullAct): void {
  const { repo, pull, actor } = act;
  const sha = pull.queued?.group?.sha;
  if (!sha) return;
  const states = requiredResults(repo, pull, sha).map(({ state }) => state);
  if (states.includes("failed")) dequeue(act, "CI_FAILURE");
  else if (states.every((state) => state === "passed")) {
    forget(repo, pull);
    markMerged(act, sha);
    moveRef(repo, { ref: `refs/heads/${pull.base.ref}`, after: sha, actor });
  }
}
