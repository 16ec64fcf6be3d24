import { execFileSync } from "node:child_process";

export const fileOf = (issue) => `task_${issue}.py`;

/** A file's text at a commit of the sandbox's repository, or "" if it has none. */
export function readAt(gitDir, sha, path) {
  try {
    return execFileSync("git", ["--git-dir", gitDir, "show", `${sha}:${path}`], { encoding: "utf8", stdio: "pipe" });
  } catch {
    return "";
  }
}

/** What happened on the sandbox's GitHub, in order, whether or not the App was told. Call it before any fault is set. */
export function recordHistory({ github, repository }) {
  const history = [];
  const issueOf = new Map();
  const textAt = (sha, pull) => readAt(repository.gitDir, sha, fileOf(issueOf.get(pull)));
  const READERS = {
    "issues opened": ({ issue }) => ({ kind: "issue", issue: issue.number }),
    "pull_request opened"({ pull_request: { number, head, body } }) {
      issueOf.set(number, Number(/#(\d+)/.exec(body)?.[1]));
      return { kind: "pull", pull: number, issue: issueOf.get(number), text: textAt(head.sha, number) };
    },
    "pull_request synchronize": ({ pull_request: { number, head } }) => ({
      kind: "push",
      pull: number,
      text: textAt(head.sha, number),
    }),
    "pull_request closed": ({ pull_request: { number, head, merged, merge_commit_sha } }) =>
      merged
        ? { kind: "merge", pull: number, sha: head.sha, text: textAt(merge_commit_sha, number) }
        : { kind: "close", pull: number },
    "check_run completed": ({ check_run: { name, head_sha, conclusion } }) => ({
      kind: "check",
      name,
      sha: head_sha,
      conclusion,
    }),
    "issue_comment created": ({ issue, comment: { id, user, body } }) => ({
      kind: "comment",
      id,
      on: issue.number,
      by: user.login,
      line: body.split("\n")[0],
    }),
  };
  github.filterDeliveries(({ event, payload }) => {
    const entry = READERS[`${event} ${payload.action}`]?.(payload);
    if (entry) history.push(entry);
    return true;
  });
  github.onExchange(({ method, url, body, status, reply }) => {
    if (status >= 300) return;
    const [, pull, review] = /\/pulls\/(\d+)\/reviews(?:\/(\d+))?$/.exec(url) ?? [];
    const [, comment] = /\/issues\/comments\/(\d+)$/.exec(url) ?? [];
    if (pull && method === "POST")
      history.push({ kind: "review", id: reply.id, pull: Number(pull), sha: body.commit_id });
    if (review && method === "PUT") history.push({ kind: "withdrawal", of: "review", id: Number(review) });
    if (comment && method === "DELETE") history.push({ kind: "withdrawal", of: "comment", id: Number(comment) });
  });
  return history;
}
