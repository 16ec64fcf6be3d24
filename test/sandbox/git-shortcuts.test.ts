import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parseDiff } from "../../app/sandbox/github/git/diff.ts";
import { Git } from "../../app/sandbox/github/git/git.ts";
import { askGit } from "../../app/sandbox/github/git/program.ts";
import { editTree } from "../../app/sandbox/github/git/trees.ts";
import { seeded } from "../bench/simulation/random.js";

function repository() {
  const dir = mkdtempSync(join(tmpdir(), "legion-git-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const git = new Git(dir, "main");
  let seconds = 0;
  const commit = (parents, files = {}, mode = "100644") => {
    const edits = Object.entries(files).map(([path, text]) => ({
      path,
      mode,
      sha: text === null ? null : git.objects.write("blob", Buffer.from(text)),
    }));
    const tree = editTree(git.objects, parents[0] && git.objects.commit(parents[0]).tree, edits);
    const author = { name: "Test", email: "test@example.com", date: new Date(++seconds * 1000).toISOString() };
    return git.objects.writeCommit({ tree, parents, author, committer: author, message: "A change" });
  };
  const real = (...args) => execFileSync("git", ["--git-dir", dir, ...args], { encoding: "utf8" });
  return { git, commit, real };
}

test("what is worked out without git is what git says", () => {
  const { git, commit, real } = repository();
  const root = commit([], { "a.txt": "one\n", "a/b/c.txt": "two\n", z: "three\n" });
  const base = commit([root], { "a.txt": "changed\n" });
  const side = commit([root], { z: null, "z/inner": "three\n" });
  const updated = commit([commit([side, base])], { "a/b/c.txt": "two\n" }, "100755");
  const crossed = commit([base, side]);
  const merged = commit([root, crossed]);

  const pairs = [
    [base, side],
    [base, updated],
    [updated, base],
    [root, updated],
    [crossed, updated],
    [root, merged],
    [side, updated],
  ];
  for (const [from, to] of pairs) {
    expect(git.mergeBase(from, to)).toBe(real("merge-base", from, to).trim());
    const commits = real("rev-list", "--reverse", "--topo-order", to, `^${from}`).split("\n").filter(Boolean);
    expect(git.between(from, to)).toEqual(commits);
    const diff = real("diff-tree", "-r", "-z", "-M", "--raw", "--patch", "--no-abbrev", from, to);
    expect(git.changes(from, to)).toEqual(parseDiff(diff));
  }
  expect(git.mergeBase(base, commit([], { other: "history\n" }))).toBeUndefined();

  const listed = git.listTree(git.objects.commit(updated).tree, true);
  const format = "--format=%(objectmode) %(objectname) %(objectsize) %(path)";
  expect(listed.map(({ mode, sha, size = "-", path }) => `${mode} ${sha} ${size} ${path}\n`).join("")).toBe(
    real("ls-tree", "-r", "-t", format, updated),
  );
});

test("histories of any shape are compared and merged as git does it", () => {
  const { git, commit, real } = repository();
  const pick = seeded(1);
  const paths = ["a", "b", "c", "d/e", "d/f", "g", "g/h", "i/j/k"];
  const commits = [commit([], { a: "0\n", "d/e": "0\n" })];
  const recent = (name) => commits.at(-pick(name, 1, Math.min(6, commits.length)));
  for (let at = 1; at < 60; at++) {
    const parents = new Set([recent(`first ${at}`), ...(at % 4 === 0 ? [recent(`second ${at}`)] : [])]);
    const text = pick(`deletes ${at}`, 0, 9) === 0 ? null : `${at}\n`;
    const earlier = recent(`other ${at}`);
    const sha = commit([...parents], { [paths[pick(`path ${at}`, 0, paths.length - 1)]]: text });
    commits.push(sha);
    expect(git.mergeBase(earlier, sha)).toBe(real("merge-base", earlier, sha).trim());
    const ahead = real("rev-list", "--reverse", "--topo-order", sha, `^${earlier}`).split("\n").filter(Boolean);
    expect(git.between(earlier, sha)).toEqual(ahead);
    const merged = askGit(git.dir, ["merge-tree", "--write-tree", earlier, sha])?.toString().trim();
    expect(git.mergedTree(earlier, sha)).toBe(merged);
  }
});

test("a deleted branch leaves room for one named as its folder, in a repository that git finds sound", () => {
  const { git, commit, real } = repository();
  const sha = commit([], { file: "text\n" });
  for (const name of ["main", "legion/1/work"]) git.setRef(`refs/heads/${name}`, sha);
  git.setRef("refs/heads/legion/1/work", undefined);
  git.setRef("refs/heads/legion", sha);
  expect(real("branch")).toBe("  legion\n* main\n");
  expect(real("fsck", "--strict")).toBe("");
});
