import { signedCommit } from "../commits.ts";
import type { FileChange } from "../git/diff.ts";
import type { Pull, Repo } from "../state.ts";

export function baseTip(repo: Repo, pull: Pull): string {
  return repo.git.tip(pull.base.ref) ?? pull.base.sha;
}

/** Asking which pull requests hold a commit asks this of every one that there has been. */
const listed = new WeakMap<Pull, { base: string; head: string; commits: string[] }>();

export function commitsOf(repo: Repo, pull: Pull): string[] {
  const [base, head, known] = [pull.base.sha, pull.head.sha, listed.get(pull)];
  if (known?.base === base && known.head === head) return known.commits;
  const commits = repo.git.between(base, head);
  listed.set(pull, { base, head, commits });
  return commits;
}

export function changesOf(repo: Repo, pull: Pull, head = pull.head.sha): FileChange[] {
  return repo.git.changes(repo.git.mergeBase(pull.base.sha, head), head);
}

/** The commit at `refs/pull/N/merge`, brought up to date, or undefined when the branches conflict. */
export function testMerge(repo: Repo, pull: Pull): string | undefined {
  const [base, head] = [baseTip(repo, pull), pull.head.sha];
  const ref = `refs/pull/${pull.issue.number}/merge`;
  const known = repo.git.refs.get(ref);
  if (known && repo.git.objects.commit(known).parents.join() === [base, head].join()) return known;
  const tree = repo.git.mergedTree(base, head);
  if (!tree) return undefined;
  const message = `Merge ${head} into ${base}`;
  const sha = signedCommit(repo, { tree, parents: [base, head], message, author: pull.issue.user });
  repo.git.setRef(ref, sha);
  return sha;
}
