import { z } from "zod";
import { signatureOf, signedCommit, subjectOf } from "../commits.ts";
import { moveRef } from "../refs.ts";
import { Refusal } from "../replies.ts";
import { baseTip } from "./compare.ts";
import { markMerged, type PullAct } from "./lifecycle.ts";
import { pullRequestRules, rulesOn, violations } from "./rules.ts";

export const MergeRequest = z.object({
  sha: z.string().optional(),
  merge_method: z.enum(["merge", "squash", "rebase"]).default("merge"),
  commit_title: z.string().optional(),
  commit_message: z.string().optional(),
});
type MergeRequest = z.infer<typeof MergeRequest>;

const METHODS = {
  merge: { setting: "allow_merge_commit", name: "Merge commits" },
  squash: { setting: "allow_squash_merge", name: "Squash merges" },
  rebase: { setting: "allow_rebase_merge", name: "Rebase merges" },
} as const;

function refuseMethod({ repo, pull }: PullAct, method: MergeRequest["merge_method"]): void {
  const allowed =
    repo.settings[METHODS[method].setting] &&
    pullRequestRules(repo, pull).every((rule) => rule.allowed_merge_methods.includes(method)) &&
    !(method === "merge" && rulesOn(repo, pull.base.ref, "required_linear_history").length > 0);
  if (!allowed) throw new Refusal(405, `${METHODS[method].name} are not allowed on this repository.`);
}

function defaultMessage({ repo, pull, issue }: PullAct, method: "merge" | "squash") {
  if (method === "merge")
    return {
      title: `Merge pull request #${issue.number} from ${repo.owner.login}/${pull.head.ref}`,
      body: issue.title,
    };
  const commits = repo.git.between(baseTip(repo, pull), pull.head.sha);
  const fromCommit = commits.length === 1 && repo.settings.squash_merge_commit_title === "COMMIT_OR_PR_TITLE";
  const bodies = {
    BLANK: "",
    PR_BODY: issue.body ?? "",
    COMMIT_MESSAGES: commits.map((sha) => `* ${repo.git.objects.commit(sha).message}`).join("\n\n"),
  };
  const title = `${fromCommit ? subjectOf(repo, pull.head.sha) : issue.title} (#${issue.number})`;
  return { title, body: bodies[repo.settings.squash_merge_commit_message] };
}

function rebase({ repo, pull, actor }: PullAct, mergedTree: string): string {
  const { git } = repo;
  let tip = baseTip(repo, pull);
  for (const commit of git.between(tip, pull.head.sha).map((sha) => git.objects.commit(sha))) {
    if (commit.parents.length > 1) continue;
    // Git 2.38 cannot be told the merge base, so the tip's tree is given the commit's parent instead.
    const tree = git.mergedTree(git.objects.writeCommit({ ...commit, tree: git.objects.commit(tip).tree }), commit.sha);
    if (!tree) throw new Refusal(405, "This branch can't be rebased");
    tip = git.objects.writeCommit({ ...commit, tree, parents: [tip], committer: signatureOf(repo.hub, actor) });
  }
  if (git.objects.commit(tip).tree !== mergedTree) throw new Refusal(405, "This branch can't be rebased");
  return tip;
}

function commitFor(act: PullAct, request: MergeRequest, tree: string): string {
  const { repo, pull, actor } = act;
  if (request.merge_method === "rebase") return rebase(act, tree);
  const { title, body } = defaultMessage(act, request.merge_method);
  const message = `${request.commit_title ?? title}\n\n${request.commit_message ?? body}`;
  const base = baseTip(repo, pull);
  return request.merge_method === "squash"
    ? signedCommit(repo, { tree, parents: [base], message, author: pull.issue.user })
    : signedCommit(repo, { tree, parents: [base, pull.head.sha], message, author: actor });
}

/** Merges, or refuses as GitHub would. Returns the base's new tip. */
export function merge(act: PullAct, request: MergeRequest): string {
  const { repo, pull, actor } = act;
  if (pull.issue.state !== "open") throw new Refusal(405, "Pull Request is not mergeable");
  if (request.sha !== undefined && request.sha !== pull.head.sha)
    throw new Refusal(409, "Head branch was modified. Review and try the merge again.");
  if (pull.draft) throw new Refusal(405, "Pull Request is still a draft");
  refuseMethod(act, request.merge_method);
  const tree = repo.git.mergedTree(baseTip(repo, pull), pull.head.sha);
  if (!tree) throw new Refusal(405, "Pull Request is not mergeable");
  const queues = rulesOn(repo, pull.base.ref, "merge_queue");
  const broken = [...violations(repo, pull), ...queues.map(() => "Changes must be made through the merge queue.")];
  if (broken.length > 0) throw new Refusal(405, ["Repository rule violations found", ...broken].join("\n\n"));

  const sha = commitFor(act, request, tree);
  markMerged(act, sha);
  moveRef(repo, { ref: `refs/heads/${pull.base.ref}`, after: sha, actor });
  if (repo.settings.delete_branch_on_merge && pull.head.ref !== repo.settings.default_branch)
    moveRef(repo, { ref: `refs/heads/${pull.head.ref}`, after: undefined, actor });
  return sha;
}
