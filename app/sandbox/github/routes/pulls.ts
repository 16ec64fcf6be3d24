import { z } from "zod";
import { startPullCi } from "../actions/ci.ts";
import { read, takePart, write } from "../auth.ts";
import { signedCommit } from "../commits.ts";
import { addIssue, announce, close, edit } from "../issues.ts";
import { baseTip, changesOf } from "../pulls/compare.ts";
import {
  actOn,
  catchUp,
  dequeue,
  findPull,
  type PullAct,
  refuseDuplicate,
  reopenPull,
  requestCodeOwners,
} from "../pulls/lifecycle.ts";
import { MergeRequest, merge } from "../pulls/merge.ts";
import { AsyncMergeRequest, mergeAsync } from "../pulls/merge-async.ts";
import { writeRef } from "../refs.ts";
import { created, found, invalid, list, noContent, ok, plainText, Refusal } from "../replies.ts";
import { BodyText, input, type RepoCall, repoRoute } from "../router.ts";
import { changeShape, commitShape, lineCounts } from "../shapes/git.ts";
import { issuePage } from "../shapes/issues.ts";
import { pullShape, pullSummaryShape } from "../shapes/pulls.ts";
import type { Pull, Repo } from "../state.ts";
import { inState, requireAuthor, sorted, Title } from "./issues.ts";

const Fields = z.object({ title: Title, body: BodyText.nullish(), base: z.string() });
const NewPull = Fields.extend({ head: z.string(), draft: z.boolean().default(false) });
const PullUpdate = Fields.partial().extend({ state: z.enum(["open", "closed"]).optional() });

export const pullOf = ({ repo, param }: RepoCall): Pull => findPull(repo, param("pull_number"));
export const pullAct = (call: RepoCall): PullAct => actOn(call.repo, pullOf(call), call.actor());

/** The two ends of a pull request, if GitHub would open one between them. */
function endsOf(repo: Repo, headRef: string, baseRef: string) {
  const end = (field: string, ref: string) => {
    const sha = repo.git.tip(ref);
    if (!sha) throw new Refusal(422, "Validation Failed", [{ resource: "PullRequest", field, code: "invalid" }]);
    return { ref, sha };
  };
  const [head, base] = [end("head", headRef), end("base", baseRef)];
  refuseDuplicate(repo, headRef, baseRef);
  const common = repo.git.mergeBase(base.sha, head.sha);
  if (!common) throw invalid("PullRequest", `The ${headRef} branch has no history in common with ${baseRef}`);
  if (common === head.sha) throw invalid("PullRequest", `No commits between ${baseRef} and ${headRef}`);
  return { head, base };
}

function retarget(act: PullAct, ref: string): void {
  const { repo, pull } = act;
  if (pull.issue.state === "closed")
    throw invalid("PullRequest", "Cannot change the base branch of a closed pull request.");
  const before = pull.base;
  pull.base = endsOf(repo, pull.head.ref, ref).base;
  catchUp(repo, pull);
  announce(act, "edited", { changes: { base: { ref: { from: before.ref }, sha: { from: before.sha } } } });
}

function diffOf(repo: Repo, pull: Pull): string {
  const changes = changesOf(repo, pull);
  const { additions, deletions } = lineCounts(changes);
  if (changes.length > 300 || additions + deletions > 20_000) throw new Refusal(406, "Sorry, the diff is too large.");
  return repo.git.unifiedDiff(found(repo.git.mergeBase(pull.base.sha, pull.head.sha)), pull.head.sha);
}

export const pullRoutes = [
  repoRoute("POST /pulls", takePart("pull_requests"), (call) => {
    const { repo } = call;
    const { title, body, head, base, draft } = input(call, NewPull);
    const ends = endsOf(repo, head.replace(`${repo.owner.login}:`, ""), base);
    const issue = addIssue(repo, { title, body: body || null, user: call.actor() });
    const pull: Pull = {
      id: repo.hub.nextId(),
      issue,
      ...ends,
      draft,
      looked: false,
      reviews: [],
      comments: [],
      requested: [],
    };
    repo.pulls.set(issue.number, pull);
    catchUp(repo, pull);
    const act = actOn(repo, pull, call.actor());
    announce(act, "opened");
    requestCodeOwners(act);
    startPullCi(repo, pull, act.actor);
    return created(pullShape(repo, pull));
  }),

  repoRoute("GET /pulls", read("pull_requests"), (call) => {
    const { repo, query } = call;
    // GitHub ignores a `head` that lacks its `owner:`.
    const head = query("head")?.includes(":") ? query("head") : undefined;
    const issues = [...repo.pulls.values()]
      .filter((pull) => inState(call, pull.issue) && [undefined, pull.base.ref].includes(query("base")))
      .filter((pull) => [undefined, `${repo.owner.login}:${pull.head.ref}`].includes(head))
      .map((pull) => pull.issue);
    const ordered = sorted(call, issues, (query("sort") ?? "created") === "created" ? "desc" : "asc");
    return list(call.url, ordered, ({ number }) => pullSummaryShape(repo, findPull(repo, number)));
  }),

  repoRoute("GET /pulls/{pull_number}", read("pull_requests"), (call) => {
    const pull = pullOf(call);
    if (call.accept.includes("diff")) return plainText(diffOf(call.repo, pull));
    const shape = pullShape(call.repo, pull);
    pull.looked = true;
    return ok(shape);
  }),

  repoRoute("PATCH /pulls/{pull_number}", takePart("pull_requests"), (call) => {
    const act = pullAct(call);
    requireAuthor(call, act.issue.user);
    const update = input(call, PullUpdate);
    if (update.state === "open") reopenPull(act);
    if (update.base !== undefined && update.base !== act.pull.base.ref) retarget(act, update.base);
    edit(act, update);
    if (update.state === "closed") {
      dequeue(act, "MANUAL");
      close(act);
    }
    return ok(pullShape(act.repo, act.pull));
  }),

  repoRoute("GET /pulls/{pull_number}/files", read("pull_requests"), (call) => {
    const pull = pullOf(call);
    const changes = changesOf(call.repo, pull).slice(0, 3000);
    return list(call.url, changes, (change) => changeShape(call.repo, pull.head.sha, change));
  }),

  repoRoute("GET /pulls/{pull_number}/commits", read("pull_requests"), (call) => {
    const { base, head } = pullOf(call);
    return list(call.url, call.repo.git.between(base.sha, head.sha).slice(0, 250), (sha) =>
      commitShape(call.repo, sha),
    );
  }),

  repoRoute("GET /pulls/{pull_number}/merge", read("pull_requests"), (call) => {
    found(pullOf(call).merge);
    return noContent;
  }),

  repoRoute("PUT /pulls/{pull_number}/merge", write("contents"), (call) => {
    const sha = merge(pullAct(call), input(call, MergeRequest));
    return ok({ sha, merged: true, message: "Pull Request successfully merged" });
  }),

  repoRoute("PUT /pulls/{pull_number}/merge-async", write("contents"), (call) =>
    mergeAsync(pullAct(call), input(call, AsyncMergeRequest)),
  ),

  repoRoute("GET /pulls/{pull_number}/merge-async/{uuid}", read("contents"), (call) =>
    ok(found(Object.entries(pullOf(call).asyncMerges ?? {}).find(([uuid]) => uuid === call.param("uuid")))[1]),
  ),

  repoRoute("PUT /pulls/{pull_number}/update-branch", write("contents"), (call) => {
    const { repo, pull, actor } = pullAct(call);
    const { expected_head_sha: expected } = input(call, z.object({ expected_head_sha: z.string().optional() }));
    const [head, base] = [pull.head.sha, baseTip(repo, pull)];
    if (pull.issue.state === "closed") throw new Refusal(422, "The pull request is closed.");
    if (expected !== undefined && expected !== head)
      throw new Refusal(422, "expected head sha didn't match current head ref.");
    if (repo.git.isAncestor(base, head)) throw new Refusal(422, "There are no new commits on the base branch.");
    const tree = repo.git.mergedTree(base, head);
    if (!tree) throw new Refusal(422, "merge conflict between base and head");
    const message = `Merge branch '${pull.base.ref}' into ${pull.head.ref}`;
    const after = signedCommit(repo, { tree, parents: [head, base], message, author: actor });
    writeRef(repo, { ref: `refs/heads/${pull.head.ref}`, after, actor }, 422);
    return { status: 202, body: { message: "Updating pull request branch.", url: issuePage(repo, pull.issue) } };
  }),
];
