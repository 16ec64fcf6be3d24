import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import type { FileChange } from "../../action/protocol/messages.ts";
import type { RepoApi } from "./app.ts";

/** Text goes inside a tree request, which saves a request per file, while that request stays small. */
const INLINE_BYTES = 2_000_000;
const TREE_ENTRIES = 500;
/** With more uploads than this, it pays to ask first what the tree already holds, as after moving a folder. */
const FEW_UPLOADS = 10;

/** A file, link or submodule. It has `bytes` if GitHub may not hold it yet. */
interface Entry {
  mode: string;
  sha: string;
  bytes?: Buffer;
}

/** By path. Undefined deletes. */
export type Edits = Map<string, Entry | undefined>;

/** The blobs that earlier tries have sent, so that a rate limit does not start the upload again. */
export interface Uploads {
  done: string[];
  remember(shas: string[]): Promise<void>;
}

type Mode = "100644" | "100755" | "120000" | "160000";
type Item = { path: string; mode: Mode; type: "blob" | "commit"; sha?: string | null; content?: string };

const same = (one?: Entry, other?: Entry) => one?.mode === other?.mode && one?.sha === other?.sha;
const isInlined = (bytes: Buffer) =>
  bytes.length > 0 && bytes.length <= INLINE_BYTES && isUtf8(bytes) && !bytes.includes(0);

function entryOf(change: FileChange): Entry | undefined {
  if ("deleted" in change) return undefined;
  const bytes = Buffer.from(change.base64, "base64");
  // A submodule is reported as the id of its commit.
  if (change.mode === "160000") return { mode: change.mode, sha: bytes.toString() };
  const sha = createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
  return { mode: change.mode, sha, bytes };
}

const isIncoming = (change: FileChange) => "incoming" in change && change.incoming;

export const editsOf = (changes: FileChange[]): Edits => new Map(changes.map((one) => [one.path, entryOf(one)]));

/** All that a commit or tree holds. GitHub cuts a long listing short, and then it is read folder by folder. */
export async function listFiles(api: RepoApi, tree_sha: string, prefix = ""): Promise<Map<string, Entry>> {
  const { getTree } = api.octokit.rest.git;
  const whole = (await getTree({ ...api.repo, tree_sha, recursive: "1" })).data;
  const { tree } = whole.truncated ? (await getTree({ ...api.repo, tree_sha })).data : whole;
  const files = new Map<string, Entry>();
  for (const { path, mode, type, sha } of tree) {
    if (type !== "tree") files.set(prefix + path, { mode, sha });
    else if (whole.truncated) for (const file of await listFiles(api, sha, `${prefix}${path}/`)) files.set(...file);
  }
  return files;
}

/** The changes that would not leave their path exactly as this commit has it. */
export async function differingFrom(api: RepoApi, sha: string, changes: FileChange[]): Promise<FileChange[]> {
  const theirs = await listFiles(api, sha);
  return changes.filter((change) => !isIncoming(change) && !same(entryOf(change), theirs.get(change.path)));
}

/** A merge, which is reported as changes to `head`, as edits of `base`. What the base holds is then not among them. */
export async function editsOfBase(
  api: RepoApi,
  { head, base, changes }: { head: string; base: string; changes: FileChange[] },
): Promise<Edits> {
  const [ours, theirs] = await Promise.all([listFiles(api, head), listFiles(api, base)]);
  const merged: Edits = new Map([...ours, ...editsOf(changes)]);
  for (const { path } of changes.filter(isIncoming)) merged.set(path, theirs.get(path));
  const paths = [...new Set([...merged.keys(), ...theirs.keys()])];
  return new Map(
    paths.filter((path) => !same(merged.get(path), theirs.get(path))).map((path) => [path, merged.get(path)]),
  );
}

export async function writeTree(
  api: RepoApi,
  { from, edits, uploads }: { from: string; edits: Edits; uploads?: Uploads },
): Promise<string> {
  await uploadBlobs(api, { from, edits, uploads });
  let tree = from;
  for (const batch of batchesOf(edits))
    tree = (await api.octokit.rest.git.createTree({ ...api.repo, base_tree: tree, tree: batch })).data.sha;
  return tree;
}

async function uploadBlobs(api: RepoApi, { from, edits, uploads }: Parameters<typeof writeTree>[1]): Promise<void> {
  const blobs = new Map<string, Buffer>();
  for (const entry of edits.values()) if (entry?.bytes && !isInlined(entry.bytes)) blobs.set(entry.sha, entry.bytes);
  if (blobs.size > FEW_UPLOADS) for (const { sha } of (await listFiles(api, from)).values()) blobs.delete(sha);
  for (const sha of uploads?.done ?? []) blobs.delete(sha);
  const sent: string[] = [];
  try {
    for (const [sha, bytes] of blobs) {
      await api.octokit.rest.git.createBlob({ ...api.repo, content: bytes.toString("base64"), encoding: "base64" });
      sent.push(sha);
    }
  } finally {
    if (sent.length > 0) await uploads?.remember(sent);
  }
}

function itemOf(path: string, entry: Entry | undefined): Item {
  if (!entry) return { path, mode: "100644", type: "blob", sha: null };
  const { bytes, sha } = entry;
  // The change policy has refused every other mode.
  const mode = entry.mode as Mode;
  const type = mode === "160000" ? "commit" : "blob";
  return { path, mode, type, ...(bytes && isInlined(bytes) ? { content: bytes.toString() } : { sha }) };
}

/** Deletions come first, so that a file can take the place of a folder. */
function* batchesOf(edits: Edits): Generator<Item[]> {
  let [batch, bytes]: [Item[], number] = [[], 0];
  for (const [path, entry] of [...edits].sort(([, one], [, other]) => Number(!!one) - Number(!!other))) {
    const item = itemOf(path, entry);
    const size = Buffer.byteLength(item.content ?? "");
    if (batch.length === TREE_ENTRIES || bytes + size > INLINE_BYTES) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(item);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}
