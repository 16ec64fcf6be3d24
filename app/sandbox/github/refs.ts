import { startPushCi } from "./actions/ci.ts";
import { closeMentioned } from "./issues.ts";
import { followBranch } from "./pulls/lifecycle.ts";
import { mustUsePull } from "./pulls/rules.ts";
import { Refusal } from "./replies.ts";
import { pushShape } from "./shapes/git.ts";
import type { Repo, User } from "./state.ts";
import { emit } from "./webhooks.ts";

export interface RefUpdate {
  ref: string;
  /** Undefined for a new ref. */
  before: string | undefined;
  /** Undefined for a deleted one. */
  after: string | undefined;
  actor: User;
}

export function moveRef(repo: Repo, { ref, after, actor }: Omit<RefUpdate, "before">): void {
  const before = repo.git.refs.get(ref);
  if (before === after) return;
  repo.git.setRef(ref, after);
  announceRef(repo, { ref, before, after, actor });
}

/** Moves a ref outside a pull request, which the branch's rules may forbid. */
export function writeRef(repo: Repo, update: Omit<RefUpdate, "before">, refusalStatus = 409): void {
  if (mustUsePull(repo, update.ref.replace("refs/heads/", ""), update.actor))
    throw new Refusal(
      refusalStatus,
      "Repository rule violations found\n\nChanges must be made through a pull request.",
    );
  moveRef(repo, update);
}

/** All that follows when a ref has moved: the push event, pull requests, closed issues and CI. */
export function announceRef(repo: Repo, update: RefUpdate): void {
  const { ref, before, after, actor } = update;
  const commits = before && after ? repo.git.between(before, after) : [];
  emit(repo, "push", actor, pushShape(repo, update, commits));
  if (!ref.startsWith("refs/heads/")) return;
  const branch = ref.slice("refs/heads/".length);
  followBranch(repo, { branch, gained: commits, actor });
  if (!after) return;
  if (branch !== repo.settings.default_branch) {
    const paths = () =>
      repo.git.changes(before ?? repo.git.tip(repo.settings.default_branch), after).map(({ path }) => path);
    if (repo.hub.runner.startsOnPush?.(paths())) startPushCi(repo, { sha: after, branch, actor });
    return;
  }
  for (const commit of commits) closeMentioned(repo, { text: repo.git.objects.commit(commit).message, actor, commit });
  if (repo.ciOnPush) startPushCi(repo, { sha: after, branch, actor });
}
