import type { Signature } from "./git/objects.ts";
import { type Hub, type Repo, timestamp, type User } from "./state.ts";

export function emailOf(user: User): string {
  return `${user.id}+${user.login}@users.noreply.github.com`;
}

export function signatureOf(hub: Hub, user: User): Signature {
  return { name: user.login, email: emailOf(user), date: timestamp(hub) };
}

export interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
  author: User;
}

/** A commit that GitHub makes and signs for someone. */
export function signedCommit(repo: Repo, { author, ...content }: NewCommit): string {
  const committer = { name: "GitHub", email: "noreply@github.com", date: timestamp(repo.hub) };
  const sha = repo.git.objects.writeCommit({ ...content, author: signatureOf(repo.hub, author), committer });
  repo.signed.add(sha);
  return sha;
}

export function subjectOf(repo: Repo, sha: string): string {
  return repo.git.objects.commit(sha).message.split("\n", 1).join();
}
