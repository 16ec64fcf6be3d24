import type { Repository } from "./checkout.ts";
import { fields } from "./git.ts";

export interface Blob {
  id: string;
  size: number;
}

/** A file's text on the default branch. A link is followed, but only inside the commit. */
export async function readTrusted({ inHistory, trusted }: Repository, path: string): Promise<string | undefined> {
  const output = String(await inHistory(["cat-file", "--batch", "--follow-symlinks"], `${trusted}:${path}\n`));
  return /^\w+ blob \d+\n(.*)\n$/s.exec(output)?.[1];
}

export async function hasCommitsBeyond({ inHistory, sha }: Repository, tip: string): Promise<boolean> {
  return sha !== tip && (await inHistory(["rev-list", "-1", `${tip}..${sha}`])).length > 0;
}

/** The files that the checkout's own commits have changed. */
export async function changedOnBranch({ inHistory, base, sha }: Repository): Promise<string[]> {
  if (sha === base) return [];
  return fields(await inHistory(["diff", "-z", "--name-only", "--no-renames", `${base}...${sha}`]));
}

/** The contents by id, from one git process. */
export async function readBlobs(git: Repository["inHistory"], blobs: Blob[]): Promise<Map<string, Buffer>> {
  const contents = new Map<string, Buffer>();
  if (blobs.length === 0) return contents;
  const output = await git(["cat-file", "--batch"], blobs.map(({ id }) => `${id}\n`).join(""));
  let offset = 0;
  for (const { id, size } of blobs) {
    const start = output.indexOf("\n", offset) + 1;
    contents.set(id, output.subarray(start, start + size));
    offset = start + size + 1;
  }
  return contents;
}
