import { load } from "../../bench/simulation/load.js";

const { Objects } = await load("app/sandbox/github/git/objects");
const { differences, entryAt } = await load("app/sandbox/github/git/trees");

/** Spread over folders, as a project of a thousand files would be. */
export const fileOf = (issue) => `tasks/${issue % 40}/task_${issue}.py`;

/** Reads the sandbox's repository with no process started, which would take most of a long run's time. */
export function filesOf({ gitDir }) {
  const objects = new Objects(gitDir);
  const textOf = (entry) => (entry && objects.read(entry.sha, "blob")?.toString()) ?? "";
  const treeOf = (sha) => sha && objects.commit(sha).tree;
  /** The files of one commit that the other lacks, or has otherwise. With no other, all of them. */
  const beyond = (sha, other) =>
    differences(objects, { before: treeOf(other), after: treeOf(sha) }).flatMap(({ path, after }) =>
      after ? { path, text: textOf(after) } : [],
    );
  return {
    /** A file's text at a commit, or "" if it has none. */
    read: (sha, path) => textOf(entryAt(objects, treeOf(sha), path)),
    beyond,
    /** Whether it holds both of a pair that fail together. */
    clashes(sha) {
      const pairs = beyond(sha).flatMap(({ text }) => /PAIR\d+/.exec(text) ?? []);
      return new Set(pairs).size < pairs.length;
    },
    anyHolds: (sha, word) => beyond(sha).some(({ text }) => text.includes(word)),
  };
}

/** What happened on the sandbox's GitHub, in order, whether or not the App was told. Call it before any fault is set. */
export function recordHistory({ github, repository }) {
  const history = [];
  const issueOf = new Map();
  const { read, beyond, clashes } = filesOf(repository);
  const trains = new Map();
  const textAt = (sha, pull) => read(sha, fileOf(issueOf.get(pull)));
  const READERS = {
    "issues opened": ({ issue }) => ({ kind: "issue", issue: issue.number }),
    "pull_request opened"({ pull_request: { number, head, body } }) {
      if (head.ref.startsWith("legion/train-")) {
        trains.set(number, head.sha);
        return { kind: "train", sha: head.sha, clashes: clashes(head.sha) };
      }
      issueOf.set(number, Number(/#(\d+)/.exec(body)?.[1]));
      return {
        kind: "pull",
        pull: number,
        issue: issueOf.get(number),
        branch: head.ref,
        text: textAt(head.sha, number),
      };
    },
    "pull_request synchronize": ({ pull_request: { number, head } }) => ({
      kind: "push",
      pull: number,
      text: textAt(head.sha, number),
    }),
    "pull_request closed": ({ pull_request: { number, head, merged, merge_commit_sha } }) =>
      merged
        ? {
            kind: "merge",
            pull: number,
            sha: head.sha,
            text: textAt(merge_commit_sha, number),
            issue: issueOf.get(number),
            clashes: clashes(merge_commit_sha),
            candidates: [head.sha, ...trains.values()].map((sha) => ({ sha, untested: beyond(merge_commit_sha, sha) })),
          }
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
      statesPast: body.includes('"landed_past"'),
    }),
  };
  github.filterDeliveries(({ event, payload }) => {
    // A train's own pull request is no task's. One that merged would be a merge with no gates, and is kept.
    const { number, merged } = payload.pull_request ?? {};
    if (trains.has(number) && !merged) {
      if (payload.action === "closed") trains.delete(number);
      else trains.set(number, payload.pull_request.head.sha);
      return true;
    }
    const entry = READERS[`${event} ${payload.action}`]?.(payload);
    if (entry) history.push(entry);
    return true;
  });
  github.onExchange((exchange) => {
    const { method, url, body, status } = exchange;
    if (status >= 300) return;
    const [, pull, review] = /\/pulls\/(\d+)\/reviews(?:\/(\d+))?$/.exec(url) ?? [];
    const [, comment] = /\/issues\/comments\/(\d+)$/.exec(url) ?? [];
    if (pull && method === "POST")
      history.push({ kind: "review", id: exchange.reply.id, pull: Number(pull), sha: body.commit_id });
    if (review && method === "PUT") history.push({ kind: "withdrawal", of: "review", id: Number(review) });
    if (comment && method === "DELETE") history.push({ kind: "withdrawal", of: "comment", id: Number(comment) });
  });
  return history;
}
