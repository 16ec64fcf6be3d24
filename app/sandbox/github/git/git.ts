import { existsSync, mkdirSync, readdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { LRUCache } from "lru-cache";
import { Ancestry } from "./ancestry.ts";
import { type FileChange, parseDiff } from "./diff.ts";
import { Objects, replaceFile } from "./objects.ts";
import { askGit, runGit } from "./program.ts";
import { differences, type Entry, entryAt, FOLDER, mergeApart, readTree, typeOf } from "./trees.ts";

const CONFIG = `[core]
repositoryformatversion = 0
bare = true
[gc]
auto = 0
[maintenance]
auto = false
[receive]
autogc = false
unpackLimit = 10000
hideRefs = refs/pull
[uploadpack]
allowAnySHA1InWant = true
allowFilter = true
`;

/** Git's diffs by the entries that differ, which is all that they depend on, whatever the commits or the repository. */
const diffs = new LRUCache<string, string>({
  maxSize: 8 * 2 ** 20,
  sizeCalculation: (diff, key) => diff.length + key.length,
});

export function isValidRef(ref: string): boolean {
  const parts = ref.split("/");
  const badPart = (part: string) => part === "" || part.startsWith(".") || part.endsWith(".lock");
  return (
    parts[0] === "refs" && parts.length >= 3 && !parts.some(badPart) && !/[\p{Cc} ~^:?*[\\]|\.\.|@\{|\.$/u.test(ref)
  );
}

type ListedEntry = Entry & { size?: number };

/** A bare repository. Every method is synchronous, and those that start git take shas and remember the answer. */
export class Git {
  readonly dir: string;
  readonly objects: Objects;
  refs = new Map<string, string>();
  readonly #ancestry: Ancestry;
  readonly #answers = new LRUCache<string, { text: string | undefined }>({ max: 2000 });

  constructor(dir: string, defaultBranch: string) {
    this.dir = resolve(dir);
    this.objects = new Objects(this.dir);
    this.#ancestry = new Ancestry(this.objects);
    for (const folder of ["objects", "refs/heads", "refs/tags"]) mkdirSync(join(this.dir, folder), { recursive: true });
    writeFileSync(join(this.dir, "config"), CONFIG);
    this.setDefaultBranch(defaultBranch);
  }

  copyHead(source: string, branch: string): void {
    const refspec = `HEAD:refs/heads/${branch}`;
    runGit(this.dir, ["fetch", "--quiet", "--no-tags", "--update-shallow", resolve(source), refspec]);
    this.refs = this.refsOnDisk();
  }

  refsOnDisk(): Map<string, string> {
    const lines = runGit(this.dir, ["for-each-ref", "--format=%(objectname)%(refname)"]).split("\n");
    return new Map(lines.filter(Boolean).map((line) => [line.slice(40), line.slice(0, 40)]));
  }

  setRef(ref: string, sha: string | undefined): void {
    if (this.refs.get(ref) === sha) return;
    if (sha) {
      replaceFile(join(this.dir, ref), `${sha}\n`);
      this.refs.set(ref, sha);
    } else {
      if (existsSync(join(this.dir, "packed-refs"))) runGit(this.dir, ["update-ref", "-d", ref]);
      else this.#removeLooseRef(ref);
      this.refs.delete(ref);
    }
  }

  setDefaultBranch(branch: string): void {
    replaceFile(join(this.dir, "HEAD"), `ref: refs/heads/${branch}\n`);
  }

  tip(branch: string): string | undefined {
    return this.refs.get(`refs/heads/${branch}`);
  }

  /** The commit that a branch, tag, ref or (short) sha names. */
  resolve(name: string): string | undefined {
    const candidates = [name, `refs/${name}`, `refs/heads/${name}`, `refs/tags/${name}`];
    const sha = candidates.map((ref) => this.refs.get(ref)).find(Boolean) ?? name;
    if (this.objects.read(sha, "commit")) return sha;
    if (!/^[0-9a-f]{7,40}$/.test(sha)) return undefined;
    return askGit(this.dir, ["rev-parse", "--verify", "--quiet", `${sha}^{commit}`])
      ?.toString()
      .trim();
  }

  entry(commit: string, path: string): Entry | undefined {
    return entryAt(this.objects, this.objects.commit(commit).tree, path);
  }

  text(commit: string, path: string): string | undefined {
    const entry = this.entry(commit, path);
    return entry && this.objects.read(entry.sha, "blob")?.toString();
  }

  listTree(tree: string, recursive: boolean): ListedEntry[] {
    return this.#listLooseTree(tree, recursive) ?? this.#askForTree(tree, recursive);
  }

  /** Undefined at the first packed object: reading those takes a process each. */
  #listLooseTree(tree: string, recursive: boolean, prefix = ""): ListedEntry[] | undefined {
    if (!this.objects.isLoose(tree) || !this.objects.read(tree, "tree")) return undefined;
    const listed: ListedEntry[] = [];
    for (const { path, mode, sha } of readTree(this.objects, tree)) {
      const isBlob = typeOf(mode) === "blob";
      if (isBlob && !this.objects.isLoose(sha)) return undefined;
      const inner = recursive && mode === FOLDER ? this.#listLooseTree(sha, true, `${prefix}${path}/`) : [];
      if (!inner) return undefined;
      const size = isBlob ? this.objects.read(sha, "blob")?.length : undefined;
      listed.push({ path: prefix + path, mode, sha, size }, ...inner);
    }
    return listed;
  }

  #askForTree(tree: string, recursive: boolean): ListedEntry[] {
    const records = this.#ask("ls-tree", "-z", "--long", ...(recursive ? ["-r", "-t"] : []), tree)?.split("\0") ?? [];
    return records.filter(Boolean).map((record) => {
      const tab = record.indexOf("\t");
      const [mode = "", , sha = "", size] = record.slice(0, tab).split(/ +/);
      return { path: record.slice(tab + 1), mode, sha, size: size === "-" ? undefined : Number(size) };
    });
  }

  mergeBase(a: string, b: string): string | undefined {
    return this.#remember(`base of ${a} ${b}`, () => this.#findMergeBase(a, b));
  }

  #findMergeBase(a: string, b: string): string | undefined {
    if (this.#shortLine(a, b)) return a;
    if (this.#shortLine(b, a)) return b;
    const bases = this.#ancestry.mergeBases(a, b);
    return bases && bases.length < 2 ? bases[0] : this.#ask("merge-base", a, b)?.trim();
  }

  isAncestor(ancestor: string, of: string): boolean {
    return this.mergeBase(ancestor, of) === ancestor;
  }

  /** The commits that `head` has and `base` lacks, oldest first. */
  between(base: string, head: string): string[] {
    if (this.#shortLine(head, base)) return [];
    const line = this.#shortLine(base, head) ?? this.#ancestry.lineBetween(base, head);
    return line ?? this.#lines("rev-list", "--reverse", "--topo-order", head, `^${base}`);
  }

  /** Newest first. */
  history(head: string, path?: string): string[] {
    return this.#lines("rev-list", head, ...(path ? ["--", `:(literal)${path}`] : []));
  }

  /** With no `from`, every file of `to` is new. */
  changes(from: string | undefined, to: string): FileChange[] {
    const start = from ?? this.objects.write("tree", Buffer.alloc(0));
    const ask = () => this.#ask("diff-tree", "-r", "-z", "-M", "--raw", "--patch", "--no-abbrev", start, to) ?? "";
    const differing = this.#differences(start, to);
    if (!differing) return parseDiff(ask());
    if (differing.length === 0) return [];
    const key = JSON.stringify(differing);
    const diff = diffs.get(key) ?? ask();
    diffs.set(key, diff);
    return parseDiff(diff);
  }

  unifiedDiff(from: string, to: string): string {
    return this.#ask("diff-tree", "-r", "-M", "--patch", from, to) ?? "";
  }

  /** The tree of the two commits merged, or undefined when they conflict. */
  mergedTree(base: string, head: string): string | undefined {
    const common = this.mergeBase(base, head);
    if (!common) return undefined;
    if (common === base) return this.objects.commit(head).tree;
    const treeOf = (sha: string) => this.objects.commit(sha).tree;
    const isPlain = this.#ancestry.mergeBases(base, head)?.length === 1;
    const apart =
      isPlain && mergeApart(this.objects, { common: treeOf(common), ours: treeOf(base), theirs: treeOf(head) });
    return apart || this.#ask("merge-tree", "--write-tree", base, head)?.slice(0, 40);
  }

  #differences(from: string, to: string) {
    if (![from, to].every((sha) => this.objects.isLoose(sha))) return undefined;
    const treeOf = (sha: string) => (this.objects.read(sha, "commit") ? this.objects.commit(sha).tree : sha);
    return differences(this.objects, { before: treeOf(from), after: treeOf(to) });
  }

  /** A folder left empty would stand in the way of a later ref with its name. */
  #removeLooseRef(ref: string): void {
    rmSync(join(this.dir, ref));
    for (let folder = dirname(ref); folder.split("/").length > 2; folder = dirname(folder)) {
      if (readdirSync(join(this.dir, folder)).length > 0) return;
      rmdirSync(join(this.dir, folder));
    }
  }

  /** Most branches are a few plain commits on their base, which can be seen without starting git. */
  #shortLine(base: string, head: string): string[] | undefined {
    const line: string[] = [];
    for (let at = head; at !== base; ) {
      const [parent, second] = this.objects.read(at, "commit") ? this.objects.commit(at).parents : [];
      if (!parent || second || line.length === 10) return undefined;
      line.unshift(at);
      at = parent;
    }
    return line;
  }

  #lines(...args: string[]): string[] {
    return (this.#ask(...args) ?? "").split("\n").filter(Boolean);
  }

  #ask(...args: string[]): string | undefined {
    return this.#remember(args.join(" "), () => askGit(this.dir, args)?.toString());
  }

  #remember(key: string, find: () => string | undefined): string | undefined {
    const answer = this.#answers.get(key) ?? { text: find() };
    this.#answers.set(key, answer);
    return answer.text;
  }
}
