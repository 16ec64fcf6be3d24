import { runGit } from "../../sandbox/run-git.ts";
import { withoutScaffold } from "../../sandbox/scaffold.ts";
import type { Sandbox } from "../../sandbox/start.ts";

export interface Delivery {
  branch: string;
  /** Each new commit's subject, and what it changed. */
  summary: string;
}

/** Gives the repository in `dir` one new branch, which holds what the sandbox merged. */
export async function deliver(sandbox: Sandbox, to: { dir: string; title: string }): Promise<Delivery | undefined> {
  const { scaffold, repository } = sandbox;
  const tip = scaffold && (await withoutScaffold(scaffold, repository.gitDir));
  if (!scaffold || !tip) return undefined;
  const taken = await runGit(to.dir, ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]);
  const branch = freeBranchName(to.title, taken.split("\n"));

  await runGit(scaffold.gitDir, ["update-ref", "refs/legion/result", tip]);
  const objectsOnly = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
  await runGit(to.dir, ["fetch", ...objectsOnly, scaffold.gitDir, "refs/legion/result"]);
  await runGit(to.dir, ["branch", "--no-track", branch, tip]);
  const summary = await runGit(scaffold.gitDir, [
    "log",
    "--reverse",
    "--format=%s",
    "--stat=80",
    `${scaffold.base}..${tip}`,
  ]);
  return { branch, summary: summary.replaceAll("\n\n", "\n") };
}

export function freeBranchName(title: string, taken: string[]): string {
  // Some file systems ignore case, and git cannot keep both `a` and `a/b`.
  const names = taken.map((name) => name.toLowerCase());
  const words = title.toLowerCase().match(/[a-z0-9]+/g) ?? ["result"];
  const stem = `legion${names.includes("legion") ? "-" : "/"}${words.slice(0, 6).join("-").slice(0, 50)}`;
  for (let attempt = 1; ; attempt++) {
    const branch = attempt === 1 ? stem : `${stem}-${attempt}`;
    if (!names.some((name) => name === branch || name.startsWith(`${branch}/`))) return branch;
  }
}
