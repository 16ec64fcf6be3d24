// Replays real commits of local git repositories as tasks. docs/proof.md has the method.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { chooseCommits } from "./replay/commits.js";
import { replay } from "./replay/task.js";

const USAGE =
  "npm run bench -- replay [--commits 3] [--logs FOLDER] [--home FOLDER] REPOSITORY[#REVISION] [--ci COMMAND]...";
const OPTIONS = {
  commits: { type: "string", default: "3" },
  logs: { type: "string" },
  home: { type: "string" },
  ci: { type: "string" },
};
const TARGET = 0.9;

/** Each `--ci` belongs to the repository before it. */
function readCall(args) {
  const { values, tokens } = parseArgs({ args, options: OPTIONS, allowPositionals: true, tokens: true });
  const repositories = [];
  for (const { kind, name, value } of tokens) {
    if (kind === "positional") {
      const [path, revision = "HEAD"] = value.split("#");
      repositories.push({ source: resolve(process.env.INIT_CWD ?? ".", path), revision, ci: [] });
    } else if (name === "ci") repositories.at(-1)?.ci.push(value);
  }
  return { repositories, count: Number(values.commits), logs: values.logs, warmHome: values.home };
}

export default async function bench({ report, folder, args }) {
  const { repositories, count, logs, warmHome } = readCall(args);
  if (repositories.length === 0) return console.log(`         Give it repositories: ${USAGE}`);
  if (logs) mkdirSync(logs, { recursive: true });
  const outcomes = [];
  for (const { source, revision, ci } of repositories) {
    console.log(`  ${source}`);
    // One home for all of a repository's jobs, so that each package is downloaded once.
    const home = warmHome ?? mkdtempSync(join(folder, "home-"));
    for (const commit of chooseCommits(source, revision, count)) {
      const dir = mkdtempSync(join(folder, "task-"));
      const startedAt = Date.now();
      const log = [];
      const { outcome, cause } = await replay({ source, commit, ci, dir, home, log }).catch((error) => ({
        outcome: "failed",
        cause: error.stack,
      }));
      outcomes.push(outcome);
      const seconds = Math.round((Date.now() - startedAt) / 1000);
      console.log(`    ${outcome.padEnd(6)} ${commit.sha.slice(0, 8)} ${seconds} s  ${commit.subject}`);
      if (cause) console.log(cause.replace(/^/gm, "           "));
      if (logs) writeFileSync(join(logs, `${commit.sha.slice(0, 8)}.log`), log.join("\n\n"));
      rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
    }
    if (!warmHome) rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  }
  const those = (outcome) => outcomes.filter((one) => one === outcome).length;
  report({ name: "Commits replayed", value: outcomes.length, atLeast: repositories.length });
  const atLeast = Math.ceil(outcomes.length * TARGET);
  report({ name: "Merged with the real commit's tree, on approvals alone", value: those("merged"), atLeast });
}
