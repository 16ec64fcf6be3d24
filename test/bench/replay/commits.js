import { execFileSync } from "node:child_process";
import { belongsToTests, isTestFile, languageOf } from "../../../dist/app/features/proof/integrity/paths.js";
import { pathProblem } from "../../../dist/app/runtime/workers/path-policy.js";

const IDENTITY = ["-c", "user.name=Replay", "-c", "user.email=replay@localhost"];

export function git(cwd, ...args) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null" };
  return execFileSync("git", [...IDENTITY, ...args], { cwd, env, encoding: "utf8", maxBuffer: 2 ** 28 }).trimEnd();
}

/** The newest commits on the first-parent line that change both source and tests, and nothing that an agent may not. */
export function chooseCommits(source, revision, count) {
  const chosen = [];
  for (const line of git(source, "log", "--first-parent", "--format=%H%x00%P%x00%s", revision, "--").split("\n")) {
    const [sha, parents, subject] = line.split("\0");
    const [parent] = parents.split(" ");
    if (!parent || chosen.length === count) break;
    const paths = git(source, "diff", "--name-only", "--no-renames", "-z", parent, sha).split("\0").filter(Boolean);
    const changesSource = paths.some((path) => languageOf(path) && !belongsToTests(path));
    const changesTests = paths.some((path) => isTestFile(path) || (languageOf(path) && belongsToTests(path)));
    if (changesSource && changesTests && !paths.some(pathProblem)) chosen.push({ sha, parent, subject });
  }
  return chosen;
}
