import { LRUCache } from "lru-cache";
import type { Objects } from "./objects.ts";

export const FOLDER = "040000";
export const SUBMODULE = "160000";

export interface Entry {
  path: string;
  mode: string;
  sha: string;
}

/** A null `sha` deletes the path. */
export type Edit = Omit<Entry, "sha"> & { sha: string | null };

export function typeOf(mode: string): "tree" | "commit" | "blob" {
  if (mode === FOLDER) return "tree";
  return mode === SUBMODULE ? "commit" : "blob";
}

export function isValidPath(path: string): boolean {
  return !path.includes("\0") && path.split("/").every((part) => !["", ".", "..", ".git"].includes(part.toLowerCase()));
}

const parsed = new LRUCache<string, Entry[], Buffer>({
  maxSize: 50_000,
  sizeCalculation: (entries) => entries.length + 1,
  memoMethod: (_sha, _stale, { context }) => parseTree(context),
});

/** The answer is shared between callers, who must not change it. */
export function readTree(objects: Objects, sha: string): Entry[] {
  const data = objects.read(sha, "tree");
  return data ? parsed.memo(sha, { context: data }) : [];
}

function parseTree(data: Buffer): Entry[] {
  const entries: Entry[] = [];
  for (let at = 0; at < data.length; ) {
    const space = data.indexOf(" ", at);
    const end = data.indexOf(0, space);
    const mode = data.toString("utf8", at, space).padStart(6, "0");
    entries.push({ mode, path: data.toString("utf8", space + 1, end), sha: data.toString("hex", end + 1, end + 21) });
    at = end + 21;
  }
  return entries;
}

export function entryAt(objects: Objects, tree: string, path: string): Entry | undefined {
  let entry: Entry | undefined = { path, mode: FOLDER, sha: tree };
  for (const name of path.split("/").filter(Boolean))
    entry = entry?.mode === FOLDER ? readTree(objects, entry.sha).find((child) => child.path === name) : undefined;
  return entry && { ...entry, path };
}

/** Each file that differs between two trees, as it is on either side. Undefined when a tree is packed. */
export function differences(
  objects: Objects,
  trees: { before?: string; after?: string },
  prefix = "",
): { path: string; before?: Entry; after?: Entry }[] | undefined {
  if (trees.before === trees.after) return [];
  if ([trees.before, trees.after].some((sha) => sha && !objects.isLoose(sha))) return undefined;
  const byName = (sha?: string) => new Map((sha ? readTree(objects, sha) : []).map((entry) => [entry.path, entry]));
  const file = (entry?: Entry) => (entry?.mode === FOLDER ? undefined : entry);
  const folder = (entry?: Entry) => (entry?.mode === FOLDER ? entry.sha : undefined);
  const [old, now] = [byName(trees.before), byName(trees.after)];
  const found = [];
  for (const name of new Set([...old.keys(), ...now.keys()])) {
    const path = prefix + name;
    if (old.get(name)?.sha === now.get(name)?.sha && old.get(name)?.mode === now.get(name)?.mode) continue;
    const [before, after] = [file(old.get(name)), file(now.get(name))];
    if (before?.sha !== after?.sha || before?.mode !== after?.mode) found.push({ path, before, after });
    const inner = differences(objects, { before: folder(old.get(name)), after: folder(now.get(name)) }, `${path}/`);
    if (!inner) return undefined;
    found.push(...inner);
  }
  return found;
}

/** Both sides' changes, if they only add and edit different files. Anything else may be a rename or a conflict. */
export function mergeApart(objects: Objects, trees: { common: string; ours: string; theirs: string }) {
  const [ours, theirs] = [trees.ours, trees.theirs].map((after) =>
    differences(objects, { before: trees.common, after }),
  );
  if (!ours || !theirs || [...ours, ...theirs].some(({ after }) => !after)) return undefined;
  const holds = (outer: string, inner: string) => `${inner}/`.startsWith(`${outer}/`);
  if (theirs.some(({ path }) => ours.some((one) => holds(one.path, path) || holds(path, one.path)))) return undefined;
  const edits = theirs.flatMap(({ path, after }) => (after ? { ...after, path } : []));
  return editTree(objects, trees.ours, edits);
}

/** Writes `base` with the edits applied, and returns the new tree. Folders left empty are dropped. */
export function editTree(objects: Objects, base: string | undefined, edits: Edit[]): string {
  const entries = new Map((base ? readTree(objects, base) : []).map((entry) => [entry.path, entry]));
  const nested = new Map<string, Edit[]>();
  for (const { path, mode, sha } of edits) {
    const [name = "", ...rest] = path.split("/");
    if (rest.length > 0) nested.set(name, [...(nested.get(name) ?? []), { path: rest.join("/"), mode, sha }]);
    else if (sha === null) entries.delete(name);
    else entries.set(name, { path, mode, sha });
  }
  for (const [path, inner] of nested) {
    const existing = entries.get(path);
    const sha = editTree(objects, existing?.mode === FOLDER ? existing.sha : undefined, inner);
    if (readTree(objects, sha).length > 0) entries.set(path, { path, mode: FOLDER, sha });
    else if (existing?.mode === FOLDER) entries.delete(path);
  }
  const sortKey = ({ path, mode }: Entry) => Buffer.from(mode === FOLDER ? `${path}/` : path);
  const records = Array.from(entries.values(), (entry) => ({ ...entry, key: sortKey(entry) }))
    .sort((a, b) => Buffer.compare(a.key, b.key))
    .flatMap(({ path, mode, sha }) => [Buffer.from(`${mode.replace(/^0/, "")} ${path}\0`), Buffer.from(sha, "hex")]);
  return objects.write("tree", Buffer.concat(records));
}
