import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import { isoSeconds } from "../state.ts";
import { askGit } from "./program.ts";

export interface GitObject {
  type: string;
  data: Buffer;
}

export interface Signature {
  name: string;
  email: string;
  date: string;
}

export interface Commit {
  sha: string;
  tree: string;
  parents: string[];
  author: Signature;
  committer: Signature;
  message: string;
}

/** Replaces a file in one step, since git may be reading the repository. */
export function replaceFile(path: string, data: Buffer | string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.lock`, data);
  renameSync(`${path}.lock`, path);
}

/** A repository's objects. Loose ones are read and written directly, which saves a process for each. */
export class Objects {
  readonly #dir: string;
  readonly #cache = new LRUCache<string, GitObject>({
    maxSize: 32 * 2 ** 20,
    sizeCalculation: ({ data }) => data.length + 1,
  });

  readonly #commits = new LRUCache<string, Commit>({ max: 10_000, memoMethod: (sha) => this.#parseCommit(sha) });

  constructor(dir: string) {
    this.#dir = dir;
  }

  read(sha: string, type: string): Buffer | undefined {
    if (!/^[0-9a-f]{40}$/.test(sha)) return undefined;
    const object = this.#cache.get(sha) ?? this.#load(sha);
    if (object) this.#cache.set(sha, object);
    return object?.type === type ? object.data : undefined;
  }

  /** Whether the object can be read without starting git. */
  isLoose(sha: string): boolean {
    return this.#cache.has(sha) || (/^[0-9a-f]{40}$/.test(sha) && existsSync(this.#pathOf(sha)));
  }

  write(type: string, data: Buffer): string {
    const whole = Buffer.concat([Buffer.from(`${type} ${data.length}\0`), data]);
    const sha = createHash("sha1").update(whole).digest("hex");
    if (!existsSync(this.#pathOf(sha))) replaceFile(this.#pathOf(sha), deflateSync(whole));
    this.#cache.set(sha, { type, data });
    return sha;
  }

  /** The answer is shared between callers, who must not change it. */
  commit(sha: string): Commit {
    return this.#commits.memo(sha);
  }

  #parseCommit(sha: string): Commit {
    const text = this.read(sha, "commit")?.toString();
    if (text === undefined) throw new Error(`${sha} is not a commit.`);
    const [head = "", ...message] = text.split("\n\n");
    const values = (key: string) =>
      head.split("\n").flatMap((line) => (line.startsWith(`${key} `) ? [line.slice(key.length + 1)] : []));
    return {
      sha,
      tree: values("tree").join(),
      parents: values("parent"),
      author: parseSignature(values("author").join()),
      committer: parseSignature(values("committer").join()),
      message: message.join("\n\n").replace(/\n+$/, ""),
    };
  }

  writeCommit({ tree, parents, author, committer, message }: Omit<Commit, "sha">): string {
    const lines = [
      `tree ${tree}`,
      ...parents.map((parent) => `parent ${parent}`),
      `author ${formatSignature(author)}`,
      `committer ${formatSignature(committer)}`,
    ];
    return this.write("commit", Buffer.from(`${lines.join("\n")}\n\n${message.replaceAll("\0", "").trimEnd()}\n`));
  }

  #pathOf(sha: string): string {
    return join(this.#dir, "objects", sha.slice(0, 2), sha.slice(2));
  }

  #load(sha: string): GitObject | undefined {
    if (existsSync(this.#pathOf(sha))) {
      const whole = inflateSync(readFileSync(this.#pathOf(sha)));
      return { type: whole.subarray(0, whole.indexOf(" ")).toString(), data: whole.subarray(whole.indexOf(0) + 1) };
    }
    const output = askGit(this.#dir, ["cat-file", "--batch=%(objecttype)"], `${sha}\n`) ?? Buffer.alloc(0);
    const type = output.subarray(0, output.indexOf("\n")).toString();
    return /^\w+$/.test(type) ? { type, data: output.subarray(type.length + 1, -1) } : undefined;
  }
}

function parseSignature(line: string): Signature {
  const [, name = "", email = "", seconds = "0"] = /^(.*?) ?<(.*)> (\d+)/.exec(line) ?? [];
  return { name, email, date: isoSeconds(Number(seconds) * 1000) };
}

function formatSignature({ name, email, date }: Signature): string {
  const clean = (text: string) => text.replace(/[<>\n]/g, "");
  return `${clean(name)} <${clean(email)}> ${Math.floor(Date.parse(date) / 1000)} +0000`;
}
