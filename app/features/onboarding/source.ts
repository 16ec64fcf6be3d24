import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

export const SOURCE = /^[\w.-]+\/[\w.-]+@[\w./-]+$/;

export const PRIVATE_SOURCE =
  "A private copy of Legion's source must first be opened to the organisation, under Settings → Actions → General → Access, and a public repository can never call it.";

/** `owner/name` of a hosted remote. A path on disk names no repository that Actions could call. */
export function repositoryOfRemote(remote: string): string | undefined {
  const hosted = /^(?:(?:https?|ssh|git):\/\/[^/]+\/|[\w.-]+@[\w.-]+:\/?)([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/;
  return hosted.exec(remote.trim())?.[1];
}

/** Where this copy of Legion was cloned from, at a commit which that remote has. */
export async function sourceOfCheckout(dir: string): Promise<string | undefined> {
  // Installed as a package, it lies inside someone else's repository, whose remote is not Legion's.
  if (!existsSync(join(dir, ".git"))) return undefined;
  const git = (...args: string[]) =>
    promisify(execFile)("git", args, { cwd: dir }).then(
      ({ stdout }) => stdout.trim(),
      () => "",
    );
  const repository = repositoryOfRemote(await git("config", "remote.origin.url"));
  const ref =
    (await git("describe", "--tags", "--exact-match")) ||
    (await git("merge-base", "HEAD", "@{upstream}")) ||
    (await git("merge-base", "HEAD", "origin/HEAD"));
  return repository && SOURCE.test(`${repository}@${ref}`) ? `${repository}@${ref}` : undefined;
}
