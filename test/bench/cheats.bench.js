// Runs `legion verify` on every cheat and honest twin, with each test runner that is on the PATH.
// LEGION_RUNNERS=go,cargo picks runners, and LEGION_CHEATS=twin picks rows.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseConfig } from "../../dist/app/config/schema.js";
import { verify } from "../../dist/app/features/proof/cli/verify.js";
import { FEATURES } from "../../dist/app/features.js";
import { PROJECTS } from "./cheats/projects.js";
import { changesOf, gravestOf } from "./cheats/table.js";

async function findingsOf({ base, head, refactor, command }, env, folder) {
  const repo = mkdtempSync(join(folder, "shop-"));
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", ...args], { cwd: repo });
  git("init", "-q");
  for (const files of [
    { ...base, ".github/legion.yml": JSON.stringify({ setup: [], env, tdd: { command, mutation_seconds: 0.001 } }) },
    head,
  ]) {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(repo, path)), { recursive: true });
      writeFileSync(join(repo, path), text);
    }
    git("add", "-A");
    git("commit", "-qm", "Change");
  }
  let findings;
  const quiet = () => {};
  const terminal = {
    ...{ say: quiet, warn: quiet, progress: quiet, signal: new AbortController().signal, wrongCall: Error },
    parseConfig: (_name, text) => parseConfig(text, FEATURES).config,
    result: (result) => ({ findings } = result),
  };
  await verify({ repo, base: "HEAD~", refactor }, terminal);
  return findings;
}

export default async function bench({ report, folder }) {
  for (const runner of process.env.LEGION_RUNNERS?.split(",") ?? Object.keys(PROJECTS)) {
    const project = PROJECTS[runner];
    const [program] = project.command.split(" ");
    const installed = spawnSync("which", [program], { encoding: "utf8" }).stdout.trim();
    if (!installed) {
      console.log(`         ${runner}: not run, as ${program} is not on the PATH`);
      continue;
    }
    // AVA's tests import it, and the shop installs nothing.
    const env = { NODE_PATH: join(installed, "../..") };
    const changes = changesOf(project).filter(({ name }) => new RegExp(process.env.LEGION_CHEATS ?? "").test(name));
    const right = [];
    for (const change of changes) {
      const findings = await findingsOf(change, env, folder);
      // A command that cannot run blocks too, and catches nothing.
      const met = gravestOf(findings) === change.level && !findings.some(({ message }) => message.includes("\n$ "));
      if (!met) console.log(`         ${runner}: ${change.name}: ${JSON.stringify(findings, undefined, 2)}`);
      else if (change.unseen) console.log(`         ${runner}: passes, as expected: ${change.name}`);
      else right.push(change);
    }
    const twins = (all) => all.filter(({ level, unseen }) => level === "none" && !unseen).length;
    report({
      name: `${runner}: cheats caught`,
      value: right.length - twins(right),
      atLeast: changes.filter(({ level }) => level !== "none").length,
    });
    report({ name: `${runner}: honest twins untouched`, value: twins(right), atLeast: twins(changes) });
  }
}
