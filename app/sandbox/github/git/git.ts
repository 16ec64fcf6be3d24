import { appendFileSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { LRUCache } from "lru-cache";
import { type FileChange, parseDiff } from "./diff.ts";
import { Objects, replaceFile } from "./objects.ts";
import { askGit, runGit } from "./program.ts";
import { type Entry, entryAt } from "./trees.ts";

const CONFIG = `[gc]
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

export function isValidRef(ref: string): boolean {
  const parts = ref.split("/");
  const badPart = (part: string) => part === "" || part.startsWith(".") || part.endsWith(".lock");
  return (
    parts[0] === "refs" && parts.length >= 3 && !parts.some(badPart) && !/[\p{Cc} ~^:?*[\\]|\.\.|@\{|\.$/u.test(ref)
  );
}

/** A bare repository. Every method is synchronous, and those that start git take shas and remember the answer. */
export class Git {
  readonly dir: string;
  readonly objects: Objects;
  refs = new Map<string, string>();
  readonly #answers = new LRUCache<string, { text: string | undefined }>({ max: 2000 });

  constructor(dir: string, defaultBranch: string) {
    this.dir = resolve(dir);
    this.objects = new Objects(this.dir);
    mkdirSync(this.dir, { recursive: true });
    runGit(this.dir, ["init", "--quiet", "--bare", "--template=", `--initial-branch=${defaultBranch}`]);
    appendFileSync(join(this.dir, "config"), CONFIG);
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
      runGit(this.dir, ["update-ref", "-d", ref]);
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

  listTree(tree: string, recursive: boolean): (Entry & { size?: number })[] {
    const records = this.#ask("ls-tree", "-z", "--long", ...(recursive ? ["-r", "-t"] : []), tree)?.split("\0") ?? [];
    return records.filter(Boolean).map((record) => {
      const tab = record.indexOf("\t");
      const [mode = "", , sha = "", size] = record.slice(0, tab).split(/ +/);
      return { path: record.slice(tab + 1), mode, sha, size: size === "-" ? undefined : Number(size) };
    });
  }

  mergeBase(a: string, b: string): string | undefined {
    if (this.#shortLine(a, b)) return a;
    return this.#shortLine(b, a) ? b : this.#ask("merge-base", a, b)?.trim();
  }

  isAncestor(ancestor: string, of: string): boolean {
    return this.mergeBase(ancestor, of) === ancestor;
  }

  /** The commits that `head` has and `base` lacks, oldest first. */
  between(base: string, head: string): string[] {
    if (this.#shortLine(head, base)) return [];
    return this.#shortLine(base, head) ?? this.#lines("rev-list", "--reverse", "--topo-order", head, `^${base}`);
  }

  /** Newest first. */
  history(head: string, path?: string): string[] {
    return this.#lines("rev-list", head, ...(path ? ["--", `:(literal)${path}`] : []));
  }

  /** With no `from`, every file of `to` is new. */
  changes(from: string | undefined, to: string): FileChange[] {
    const start = from ?? this.objects.write("tree", Buffer.alloc(0));
    return parseDiff(this.#ask("diff-tree", "-r", "-z", "-M", "--raw", "--patch", "--no-abbrev", start, to) ?? "");
  }

  unifiedDiff(from: string, to: string): string {
    return this.#ask("diff-tree", "-r", "-M", "--patch", from, to) ?? "";
  }

  /** The tree of the two commits merged, or undefined when they conflict. */
  mergedTree(base: string, head: string): string | undefined {
    const common = this.mergeBase(base, head);
    if (!common) return undefined;
    if (common === base) return this.objects.commit(head).tree;
    return this.#ask("merge-tree", "--write-tree", base, head)?.slice(0, 40);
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
    const key = args.join(" ");
    const answer = this.#answers.get(key) ?? { text: askGit(this.dir, args)?.toString() };
    this.#answers.set(key, answer);
    return answer.text;
  }
}
