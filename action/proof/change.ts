import { realpath, rm, writeFile } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { loadParsers } from "../protocol/syntax/parse.ts";
import { splitRustTests } from "../protocol/syntax/rust-tests.ts";
import type { Repository } from "../workspace/checkout.ts";
import { isRegularFile } from "../workspace/git.ts";

export type Checkout = Pick<Repository, "sha" | "base" | "workspace" | "inWorkspace" | "inHistory">;
type Side = "base" | "head";

/**
 * The two sides of a change, and ways to mix them. The files change in the workspace itself, because that is where an
 * editable install or a linked package looks. Each method leaves the workspace at the head.
 */
export class Change {
  readonly #repository: Checkout;
  readonly #commits: Record<Side, string>;

  private constructor(repository: Checkout, base: string) {
    this.#repository = repository;
    this.#commits = { base, head: repository.sha };
  }

  static async of(repository: Checkout): Promise<Change> {
    const base = await repository.inHistory(["merge-base", repository.base, repository.sha]);
    return new Change(repository, String(base).trim());
  }

  text(side: Side, path: string): Promise<string | undefined> {
    return this.#repository
      .inHistory(["cat-file", "blob", `${this.#commits[side]}:${path}`])
      .then(String, () => undefined);
  }

  /** The numbers of the lines that only this side has. */
  async lines(side: Side, path: string): Promise<Set<number>> {
    const { base, head } = this.#commits;
    const options = ["--unified=0", "--no-renames", "--no-ext-diff", "--text"];
    const diff = await this.#repository.inHistory(["--literal-pathspecs", "diff", ...options, base, head, "--", path]);
    const hunks = String(diff).matchAll(side === "base" ? /^@@ -(\d+)(?:,(\d+))?/gm : /^@@ \S+ \+(\d+)(?:,(\d+))?/gm);
    return new Set(
      [...hunks].flatMap(([, from, length = 1]) => Array.from({ length: +length }, (_, at) => Number(from) + at)),
    );
  }

  /** The lines of the base that hold some text. */
  async search(text: string): Promise<{ path: string; line: number; text: string }[]> {
    const { base } = this.#commits;
    const found = await this.#repository.inHistory(["grep", "-nzIFw", "-e", text, base]).then(String, () => "");
    return found
      .split("\n")
      .filter(Boolean)
      .map((record) => {
        const [path = "", line, text = ""] = record.slice(base.length + 1).split("\0");
        return { path, line: Number(line), text };
      });
  }

  /** Works with `paths` as the base has them. Rust files among `mixed` have one side's code and the other's tests. */
  async withBase<T>(paths: string[], work: () => Promise<T>, mixed?: { paths: string[]; tests: Side }): Promise<T> {
    const texts = new Map<string, string>();
    for (const path of mixed?.paths.filter((one) => one.endsWith(".rs")) ?? []) {
      await loadParsers();
      const [base, head] = [await this.text("base", path), await this.text("head", path)];
      const [code, tests = ""] = mixed?.tests === "base" ? [head, base] : [base, head];
      if (code !== undefined) texts.set(path, splitRustTests(code).code + splitRustTests(tests).tests);
    }
    await this.#put("base", paths);
    try {
      for (const [path, text] of texts) await this.#write(path, text);
      return await work();
    } finally {
      await this.#put("head", [...new Set([...paths, ...texts.keys()])]);
    }
  }

  async withText<T>(path: string, text: string, work: () => Promise<T>): Promise<T> {
    await this.#write(path, text);
    try {
      return await work();
    } finally {
      await this.#put("head", [path]);
    }
  }

  async #write(path: string, text: string): Promise<void> {
    const file = join(this.#repository.workspace, path);
    // A link could lead anywhere.
    if (!(await isRegularFile(file)) || !(await this.#folderOf(path))) return;
    await this.#forgetBytecode([path]);
    await writeFile(file, text);
  }

  async #folderOf(path: string): Promise<string | undefined> {
    const root = await realpath(this.#repository.workspace);
    const real = await realpath(join(root, dirname(path))).catch(() => "");
    return `${real}${sep}`.startsWith(root + sep) ? real : undefined;
  }

  /** Python trusts bytecode whose source has the same size and second, and a leftover folder imports as a package. */
  async #forgetBytecode(paths: string[]): Promise<void> {
    for (const path of paths.filter((one) => one.endsWith(".py"))) {
      const folder = await this.#folderOf(path);
      if (folder) await rm(join(folder, "__pycache__"), { recursive: true, force: true });
    }
  }

  async #put(side: Side, paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    await this.#forgetBytecode(paths);
    const restore = ["restore", `--source=${this.#commits[side]}`, "--staged", "--worktree"];
    const list = ["--pathspec-from-file=-", "--pathspec-file-nul"];
    await this.#repository.inWorkspace(["--literal-pathspecs", ...restore, ...list], paths.join("\0"));
  }
}

const IMPORT = /^\s*(import|from|use|package) |\brequire\(/;
const depthOf = (line: string) => line.search(/\S/);

/** Each of these lines, and every line that opens a block around it. A test's title is in here if it was edited. */
export function withHeadings(text: string, numbers: Set<number>): string {
  const open: string[] = [];
  const kept = new Set<string>();
  for (const [index, line] of text.split("\n").entries()) {
    if (depthOf(line) < 0 || /^\s*([)}\]]|#(?!\[)|\/\/)/.test(line)) continue;
    while (depthOf(open.at(-1) ?? "") >= depthOf(line)) open.pop();
    open.push(line);
    if (numbers.has(index + 1) && !open.some((heading) => IMPORT.test(heading)))
      for (const heading of open) kept.add(heading);
  }
  return [...kept].join("\n");
}

/** Whether the change touches a test, as far as its title shows. With no title: whether it touches more than imports. */
export async function editedIn(change: Change, side: Side, paths: string[]): Promise<(title?: string) => boolean> {
  let all = "";
  for (const path of paths)
    all += `${withHeadings((await change.text(side, path)) ?? "", await change.lines(side, path))}\n`;
  const words = new Set(all.match(/\w+/g));
  // Mocha's titles begin with those of the blocks around them.
  const quoted = Array.from(all.matchAll(/\b(?:it|test|specify)[\w.]*\(\s*(["'`])(.+?)\1/g), (match) => ` ${match[2]}`);
  return (title) =>
    title === undefined
      ? words.size > 0
      : /^\w+$/.test(title)
        ? words.has(title)
        : all.includes(title) || quoted.some((one) => title.endsWith(one));
}
