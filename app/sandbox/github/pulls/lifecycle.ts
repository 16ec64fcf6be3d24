import { startPullCi } from "../actions/ci.ts";
import { type Act, announce, close, closeMentioned, record, reopen } from "../issues.ts";
import { found, invalid } from "../replies.ts";
import { userShape } from "../shapes/accounts.ts";
import { openPulls, type Pull, type Repo, timestamp, type User } from "../state.ts";
import { codeOwners } from "./code-owners.ts";
import { baseTip, changesOf } from "./compare.ts";
import { dismiss } from "./reviews.ts";
import { pullRequestRules } from "./rules.ts";

export interface PullAct extends Act {
  pull: Pull;
}

export function findPull(repo: Repo, number: string | number): Pull {
  return found(repo.pulls.get(Number(number)));
}

export function actOn(repo: Repo, pull: Pull, actor: User): PullAct {
  return { repo, pull, issue: pull.issue, actor };
}

/** Points the pull request at the tips of its branches. */
export function catchUp(repo: Repo, pull: Pull): void {
  pull.head.sha = repo.git.tip(pull.head.ref) ?? pull.head.sha;
  pull.base.sha = baseTip(repo, pull);
  pull.looked = false;
  repo.git.setRef(`refs/pull/${pull.issue.number}/head`, pull.head.sha);
}

export function requestReview(act: PullAct, user: User, asCodeOwner: boolean): void {
  const { repo, pull, actor } = act;
  if (pull.requested.some((request) => request.user === user)) return;
  pull.requested.push({ user, asCodeOwner });
  const requested_reviewer = userShape(repo.hub, user);
  record(act, "review_requested", { details: { requested_reviewer, review_requester: userShape(repo.hub, actor) } });
  announce(act, "review_requested", { requested_reviewer });
}

export function requestCodeOwners(act: PullAct): void {
  const { repo, pull } = act;
  if (pull.draft) return;
  for (const owner of codeOwners(repo, pull).flat())
    if (owner !== pull.issue.user && !pull.reviews.some((review) => review.user === owner))
      requestReview(act, owner, true);
}

export function setDraft(act: PullAct, draft: boolean): void {
  if (act.pull.draft === draft) return;
  act.pull.draft = draft;
  record(act, draft ? "convert_to_draft" : "ready_for_review");
  announce(act, draft ? "converted_to_draft" : "ready_for_review");
  requestCodeOwners(act);
}

export function refuseDuplicate(repo: Repo, head: string, base: string): void {
  if (openPulls(repo).some((pull) => pull.head.ref === head && pull.base.ref === base))
    throw invalid("PullRequest", `A pull request already exists for ${repo.owner.login}:${head}.`);
}

export function reopenPull(act: PullAct): void {
  const { repo, pull, actor } = act;
  if (pull.issue.state === "open") return;
  if (pull.merge) throw invalid("PullRequest", "state cannot be changed. The pull request has been merged.");
  if (!repo.git.tip(pull.head.ref))
    throw invalid("PullRequest", `state cannot be changed. The ${pull.head.ref} branch has been deleted.`);
  refuseDuplicate(repo, pull.head.ref, pull.base.ref);
  catchUp(repo, pull);
  reopen(act);
  startPullCi(repo, pull, actor);
}

export function markMerged(act: PullAct, sha: string): void {
  const { repo, pull, actor } = act;
  const commits = repo.git.between(repo.git.tip(pull.base.ref) ?? sha, sha);
  pull.merge = { sha, commits, by: actor, at: timestamp(repo.hub) };
  record(act, "merged", { commit: sha });
  close(act);
  if (pull.base.ref === repo.settings.default_branch) closeMentioned(repo, { text: pull.issue.body ?? "", actor });
}

function synchronize(act: PullAct): void {
  const { repo, pull, actor } = act;
  const before = pull.head.sha;
  const dismisses = pullRequestRules(repo, pull).some((rule) => rule.dismiss_stale_reviews_on_push);
  // An approval goes stale when the diff changes, which a clean update from the base does not do.
  const diff = () => (dismisses ? JSON.stringify(changesOf(repo, pull)) : "");
  const approved = diff();
  dequeue(act, "MANUAL");
  catchUp(repo, pull);
  if (!repo.git.isAncestor(before, pull.head.sha)) record(act, "head_ref_force_pushed", { commit: pull.head.sha });
  announce(act, "synchronize", { before, after: pull.head.sha });
  if (diff() !== approved)
    for (const review of pull.reviews) if (review.state === "APPROVED") dismiss(act, review, null);
  requestCodeOwners(act);
  startPullCi(repo, pull, actor);
}

/** Updates the open pull requests from and into a branch that has moved. */
export function followBranch(repo: Repo, { branch, gained, actor }: { branch: string; gained: string[]; actor: User }) {
  const tip = repo.git.tip(branch);
  for (const pull of openPulls(repo)) {
    if (pull.merge || (pull.head.ref !== branch && pull.base.ref !== branch)) continue;
    const act = actOn(repo, pull, actor);
    pull.looked = false;
    if (!tip) close(act);
    else if (pull.head.ref === branch) synchronize(act);
    else if (gained.includes(pull.head.sha)) markMerged(act, tip);
  }
  repo.hub.advanceQueue(repo);
}

export function dequeue(act: PullAct, reason: "MANUAL" | "CI_FAILURE" | "MERGE_CONFLICT"): void {
  if (!act.pull.queued) return;
  forget(act.repo, act.pull);
  announce(act, "dequeued", { reason });
  act.repo.hub.advanceQueue(act.repo);
}

export function forget(repo: Repo, pull: Pull): void {
  if (pull.queued?.group) repo.git.setRef(pull.queued.group.ref, undefined);
  pull.queued = undefined;
}
