import { z } from "zod";
import { read, write } from "../auth.ts";
import { signedCommit } from "../commits.ts";
import { commitsOf } from "../pulls/compare.ts";
import { writeRef } from "../refs.ts";
import { created, found, list, noContent, paged, plainText, Refusal } from "../replies.ts";
import { input, type RepoCall, repoRoute } from "../router.ts";
import { apiUrl, links, webUrl } from "../shapes/accounts.ts";
import { changeShape, commitShape, lineCounts } from "../shapes/git.ts";
import { pullSummaryShape } from "../shapes/pulls.ts";
import type { Repo } from "../state.ts";

const MOST_FILES = 300;
const MOST_COMMITS = 250;

const Merge = z.object({ base: z.string(), head: z.string(), commit_message: z.string().optional() });

export function commitNamed(repo: Repo, name: string): string {
  const sha = repo.git.resolve(name === "HEAD" ? repo.settings.default_branch : name);
  if (!sha) throw new Refusal(422, `No commit found for SHA: ${name}`);
  return sha;
}

function compare({ repo, url, param, query, accept }: RepoCall) {
  const names = param("basehead").split("...");
  const side = (index: number) => found(repo.git.resolve(found(names[index]).replace(`${repo.owner.login}:`, "")));
  const [base, head] = [side(0), side(1)];
  const common = repo.git.mergeBase(base, head);
  if (!common) throw new Refusal(404, `No common ancestor between ${names.join(" and ")}.`);
  if (accept.includes("diff")) return plainText(repo.git.unifiedDiff(common, head));
  const ahead = repo.git.between(base, head);
  const behind = common === base ? 0 : repo.git.between(head, base).length;
  const whenAhead = behind > 0 ? "diverged" : "ahead";
  const otherwise = behind > 0 ? "behind" : "identical";
  const files = Number(query("page") ?? 1) > 1 ? [] : repo.git.changes(common, head).slice(0, MOST_FILES);
  const shape = (commits: string[]) => ({
    url: `${apiUrl(repo)}/compare/${base}...${head}`,
    ...links(`${webUrl(repo)}/compare/${base}...${head}`, { html: "", permalink: "", diff: ".diff", patch: ".patch" }),
    base_commit: commitShape(repo, base),
    merge_base_commit: commitShape(repo, common),
    status: ahead.length > 0 ? whenAhead : otherwise,
    ahead_by: ahead.length,
    behind_by: behind,
    total_commits: ahead.length,
    commits: commits.map((sha) => commitShape(repo, sha)),
    files: files.map((change) => changeShape(repo, head, change)),
  });
  return query("page") || query("per_page")
    ? paged(url, ahead, shape)
    : { status: 200, body: shape(ahead.slice(-MOST_COMMITS)) };
}

export const commitRoutes = [
  repoRoute("GET /commits", read("contents"), ({ repo, url, query }) => {
    const head = found(repo.git.resolve(query("sha") ?? repo.settings.default_branch));
    return list(url, repo.git.history(head, query("path")), (sha) => commitShape(repo, sha));
  }),

  repoRoute("GET /commits/{ref}", read("contents"), ({ repo, url, param, query, accept }) => {
    const sha = commitNamed(repo, param("ref"));
    if (/vnd\.github(\.v3)?\.sha/.test(accept)) return plainText(sha);
    const changes = repo.git.changes(repo.git.objects.commit(sha).parents[0], sha);
    const counts = lineCounts(changes);
    const shape = (page: typeof changes) => ({
      ...commitShape(repo, sha),
      stats: { ...counts, total: counts.additions + counts.deletions },
      files: page.map((change) => changeShape(repo, sha, change)),
    });
    return query("per_page") ? paged(url, changes, shape) : { status: 200, body: shape(changes.slice(0, MOST_FILES)) };
  }),

  repoRoute("GET /commits/{commit_sha}/pulls", read("pull_requests"), ({ repo, url, param }) => {
    const sha = commitNamed(repo, param("commit_sha"));
    const pulls = [...repo.pulls.values()].filter(
      (pull) => pull.merge?.sha === sha || pull.merge?.commits.includes(sha) || commitsOf(repo, pull).includes(sha),
    );
    return list(url, pulls, (pull) => pullSummaryShape(repo, pull));
  }),

  repoRoute("GET /compare/{basehead}", read("contents"), compare),

  repoRoute("POST /merges", write("contents"), (call) => {
    const { repo } = call;
    const request = input(call, Merge);
    const [base, head] = [repo.git.tip(request.base), repo.git.resolve(request.head)];
    if (!base || !head) throw new Refusal(404, `${base ? "Head" : "Base"} does not exist`);
    if (repo.git.isAncestor(head, base)) return noContent;
    const tree = repo.git.mergedTree(base, head);
    if (!tree) throw new Refusal(409, "Merge conflict");
    const message = request.commit_message ?? `Merge ${request.head} into ${request.base}`;
    const after = signedCommit(repo, { tree, parents: [base, head], message, author: call.actor() });
    writeRef(repo, { ref: `refs/heads/${request.base}`, after, actor: call.actor() });
    return created(commitShape(repo, after));
  }),
];
