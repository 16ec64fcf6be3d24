import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { requireProgram } from "../support/tools.ts";
import { ROOT, temporaryFolder } from "./harness.ts";

/** GitHub's syntax that act, actionlint and zizmor refuse to parse, and the nearest thing that they know. */
const NEWER_SYNTAX = [
  { name: "cache-mode", pattern: /^ *cache-mode: none\n/gm, older: () => "" },
  { name: "uses: $/", pattern: /uses: \$\/(\S+)/g, older: (worker) => `uses: ${worker.replace("@", "/$1@")}` },
];

export const inOlderSyntax = (workflow, worker) =>
  NEWER_SYNTAX.reduce((older, syntax) => older.replace(syntax.pattern, syntax.older(worker)), workflow);

/**
 * Runs a caller workflow, worker.yml and the action under act, on this machine and without Docker.
 * `worker` is the source that `caller` names. `env` holds the job's GITHUB_* and OIDC variables, and may hold a PATH.
 */
export async function runUnderAct({ caller, worker, inputs, secrets = {}, env: { PATH = process.env.PATH, ...env } }) {
  const folder = temporaryFolder();
  const [source, repository, home] = ["legion", "repository", "home"].map((name) => join(folder, name));
  for (const root of [source, repository]) mkdirSync(join(root, ".github/workflows"), { recursive: true });
  mkdirSync(home);
  for (const part of ["action", "skills"]) cpSync(join(ROOT, part), join(source, part), { recursive: true });
  // With these in place the launcher installs nothing, so no registry is needed.
  symlinkSync(join(ROOT, "node_modules"), join(source, "node_modules"));
  const reusable = ".github/workflows/worker.yml";
  writeFileSync(join(source, reusable), inOlderSyntax(readFileSync(join(ROOT, reusable), "utf8"), worker));
  writeFileSync(join(repository, ".github/workflows/legion.yml"), caller);

  const each = (flag, values) => Object.entries(values).flatMap(([name, value]) => [flag, `${name}=${value}`]);
  const args = [
    "workflow_dispatch",
    "--workflows=.github/workflows/legion.yml",
    `--platform=${inputs.runner ?? "ubuntu-latest"}=-self-hosted`,
    "--container-daemon-socket=-",
    "--no-cache-server",
    "--artifact-server-addr=127.0.0.1",
    "--cache-server-addr=127.0.0.1",
    `--local-repository=${env.GITHUB_SERVER_URL}/${worker}=${source}`,
    ...each("--input", inputs),
    // Without a token of its own, act would ask the `gh` program for the user's.
    ...each("--secret", { GITHUB_TOKEN: "dummy-github-token", ...secrets }),
    ...each("--env", env),
  ];
  const child = spawn(requireProgram("act"), args, {
    cwd: repository,
    env: { PATH: [dirname(requireProgram("node")), PATH].join(delimiter), HOME: home, ACT_DISABLE_VERSION_CHECK: "1" },
  });
  onTestFinished(() => child.kill());
  const [out, err, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  return { code, log: out + err };
}
