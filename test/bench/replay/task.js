import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { inheritedEnvironment } from "../../../dist/action/environment.js";
import { follow } from "../../../dist/app/cli/try/follow.js";
import { APPROVE, personIn } from "../../../dist/app/cli/try/person.js";
import { systemClock } from "../../../dist/app/clock.js";
import { processRunner } from "../../../dist/app/sandbox/runner/process-runner.js";
import { startSandbox } from "../../../dist/app/sandbox/start.js";
import { checkNames, jobScript, usualCommands } from "./ci.js";
import { git } from "./commits.js";

const LEGION = join(import.meta.dirname, "../../../app/cli/legion.js");
const INIT = ["init", "--app-url", "https://legion.example.com", "--source", "sandbox/legion@main", "--json"];
const TASK_MS = 30 * 60_000;

/** Gives `merged` or `failed`, and what the gates sent back on the way. Adds to `log` as it goes. */
export async function replay({ source, commit, ci, dir, home, log }) {
  const clone = join(dir, "clone");
  const { branch, written } = initAtParent(source, commit, clone);
  const config = readFileSync(join(clone, ".github/legion.yml"), "utf8");
  const keys = parse(config) ?? {};
  const commands = ci.length > 0 ? ci : usualCommands(clone, keys);
  if (commands.length === 0) return { outcome: "failed", cause: "No tests or linters were found. Give --ci." };
  log.push(config);

  const job = { script: jobScript([...(keys.setup ?? []), ...commands]), names: checkNames(clone) };
  const sandbox = await startSandbox({
    dir: join(dir, "sandbox"),
    clock: systemClock,
    repository: { fullName: "sandbox/project", defaultBranch: branch, from: { gitDir: clone } },
    config: stringify(withScriptedAgents(keys, { source, commit, dir: mkdtempSync(join(dir, "agent-")) })),
    runner: (context) => runnerFor(context, { ...job, home, log }),
  });
  try {
    const { ending, stops } = await seeThrough(sandbox, commit, log);
    if (ending.outcome !== "merged") return { outcome: "failed", cause: ending.why };
    git(clone, "fetch", "--quiet", sandbox.repository.gitDir, branch);
    const apart = written.map((path) => `:(exclude)${path}`);
    const difference = git(clone, "diff", "--name-status", commit.sha, "FETCH_HEAD", "--", ...apart);
    if (difference) return { outcome: "failed", cause: `The merged tree differs:\n${difference}` };
    return { outcome: "merged", cause: stops.join("\n") };
  } finally {
    await sandbox.stop();
  }
}

function initAtParent(source, { sha, parent }, clone) {
  const branch = git(source, "branch", "--show-current") || "main";
  git(source, "init", "--quiet", clone);
  git(clone, "fetch", "--quiet", "--no-tags", "--update-shallow", source, sha);
  git(clone, "checkout", "--quiet", "-B", branch, parent);
  git(clone, "update-ref", `refs/remotes/origin/${branch}`, parent);
  git(clone, "symbolic-ref", "refs/remotes/origin/HEAD", `refs/remotes/origin/${branch}`);
  const said = execFileSync(process.execPath, [LEGION, ...INIT], { cwd: clone, stdio: "pipe" });
  const { written } = JSON.parse(said);
  git(clone, "add", "--force", "--", ...written);
  git(clone, "commit", "--quiet", "--allow-empty", "--message", "chore: set up Legion");
  return { branch, written };
}

/** The config with a script in place of models. Confined, it can read only the folders that are named. */
function withScriptedAgents(keys, { source, commit: { sha, parent, subject }, dir }) {
  const [agent, patch, script] = ["agent.mjs", "change.patch", "script.json"].map((name) => join(dir, name));
  copyFileSync(join(import.meta.dirname, "agent.js"), agent);
  git(source, "diff", "--binary", "--no-renames", `--output=${patch}`, parent, sha);
  const paths = git(source, "diff", "--name-only", "--no-renames", "-z", parent, sha).split("\0").filter(Boolean);
  writeFileSync(script, JSON.stringify({ patch, paths, subject }));
  const run = [process.execPath, agent, script].map((word) => `"${word}"`).join(" ");
  return {
    ...keys,
    ...("confinement" in keys && { confinement: { ...keys.confinement, allow_paths: [dir] } }),
    agents: { author: { cli: "command", family: "a", run }, critic: { cli: "command", family: "b", run } },
    roles: { default: "author", reviewers: [{ agent: "critic", focus: "general" }] },
  };
}

/** Real workers. The tests and linters run once for each tree, and every check reports their result. */
function runnerFor(context, { script, names, home, log }) {
  const env = { ...inheritedEnvironment(), HOME: home, CI: "true" };
  const runner = processRunner({ ...context, checks: { ci: script }, secrets: {}, env });
  const logged = (title) => (end) => {
    log.push(`===== ${title}: ${end.conclusion}\n${end.log}`);
    return end;
  };
  const byTree = new Map();
  return {
    checkNames: () => names,
    work: (job) => runner.work(job).then(logged("Worker")),
    check(job) {
      const tree = git(job.gitDir, "rev-parse", `${job.sha}^{tree}`);
      if (!byTree.has(tree)) byTree.set(tree, runner.check({ ...job, name: "ci" }).then(logged("CI")));
      return byTree.get(tree);
    },
  };
}

/** Plays a person who opens the issue and approves when asked, and who overrules nothing. */
async function seeThrough(sandbox, { subject }, log) {
  const person = personIn(sandbox);
  const issue = await person.openIssue({ title: subject, body: subject });
  const progress = { task: () => false, line: () => {} };
  const signal = AbortSignal.timeout(TASK_MS);
  const ending = await follow({ sandbox, person, issue, progress, answer: async () => APPROVE, signal });
  const [{ journal }] = await sandbox.app.tasks();
  log.push(journal.map(({ step, kind, reason }) => `${step} ${kind}: ${reason}`).join("\n"));
  return { ending, stops: journal.flatMap(({ step, kind, reason }) => (kind === "redo" ? `${step}: ${reason}` : [])) };
}
