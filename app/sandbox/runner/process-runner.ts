import { mkdir, mkdtemp, realpath, rm } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { SECRETLESS } from "../../../action/protocol/messages.ts";
import { PROVIDER_KEYS } from "../../../action/protocol/providers.ts";
import { HOUR, MINUTE } from "../../clock.ts";
import { messageOf } from "../../errors.ts";
import { PACKAGE_ROOT } from "../package-root.ts";
import { runGit } from "../run-git.ts";
import { annotationsIn } from "./annotations.ts";
import { runChild } from "./child.ts";
import { cleanEnvironment } from "./environment.ts";
import type { JobEnd, Runner } from "./runner.ts";
import { shownLog } from "./shown-log.ts";

const ACTION = fileURLToPath(new URL("dist/action/main.js", PACKAGE_ROOT));
/** GitHub's own limit. The action holds each run to the config's shorter one. */
const WORKER_LIMIT = 6 * HOUR;
const CHECK_LIMIT = 30 * MINUTE;
const MODEL_KEYS: string[] = Object.values(PROVIDER_KEYS);

interface ProcessRunnerOptions {
  /** Each job gets a folder in here, and loses it when it ends. */
  dir: string;
  appUrl: () => string;
  /** Shell commands by check name. */
  checks: Record<string, string>;
  /** The repository's secrets: model keys under their usual names, and whatever `setup` asks for. */
  secrets: Record<string, string>;
  /** Added to every job's environment. */
  env?: Record<string, string>;
}

interface Machine {
  workspace: string;
  env: Record<string, string>;
}

/** Runs the real action and the real checks as child processes of this one. */
export function processRunner(options: ProcessRunnerOptions): Runner {
  const checks = new Map(Object.entries(options.checks));
  return {
    checkNames: () => [...checks.keys()],

    work: ({ inputs, env: given, signal }) =>
      onFreshMachine(options, ({ workspace, env }) =>
        runChild({
          program: process.execPath,
          args: [ACTION],
          cwd: workspace,
          env: {
            ...given,
            ...env,
            INPUT_JOB: inputs.job ?? "",
            "INPUT_APP-URL": options.appUrl(),
            "INPUT_GITHUB-TOKEN": given.GITHUB_TOKEN ?? "",
            ...(!inputs.job?.startsWith(SECRETLESS) && secretInputs(options.secrets)),
          },
          signal,
          timeoutMs: WORKER_LIMIT,
        }),
      ),

    check: ({ name, gitDir, sha, signal }) =>
      onFreshMachine(options, async ({ workspace, env }) => {
        const command = checks.get(name);
        if (command === undefined) return { conclusion: "failure", log: `No command is known for the check ${name}.` };
        // Shared objects include a test merge, which no branch reaches.
        await runGit(workspace, ["clone", "--quiet", "--shared", "--no-checkout", gitDir, "."], { env });
        await runGit(workspace, ["checkout", "--quiet", "--detach", sha], { env });
        const shell = { program: "/bin/sh", args: ["-c", command] };
        const end = await runChild({ ...shell, cwd: workspace, env, signal, timeoutMs: CHECK_LIMIT });
        return { ...end, annotations: annotationsIn(end.log, workspace) };
      }),
  };
}

function secretInputs(secrets: Record<string, string>): Record<string, string> {
  const forSetup = Object.entries(secrets).filter(([name]) => !MODEL_KEYS.includes(name));
  return {
    ...Object.fromEntries(MODEL_KEYS.map((name) => [`INPUT_${name.replaceAll("_", "-")}`, secrets[name] ?? ""])),
    "INPUT_SETUP-SECRETS": JSON.stringify(Object.fromEntries(forSetup)),
  };
}

async function onFreshMachine(
  { dir, env }: ProcessRunnerOptions,
  job: (machine: Machine) => Promise<JobEnd>,
): Promise<JobEnd> {
  await mkdir(dir, { recursive: true });
  const root = await realpath(await mkdtemp(join(dir, "job-")));
  const folders = { workspace: join(root, "workspace"), home: join(root, "home"), temp: join(root, "temp") };
  try {
    await Promise.all(Object.values(folders).map((folder) => mkdir(folder)));
    const { workspace, temp } = folders;
    const end = await job({
      workspace,
      env: { ...cleanEnvironment(folders), GITHUB_WORKSPACE: workspace, RUNNER_TEMP: temp, ...env },
    });
    return { ...end, log: shownLog(end.log) };
  } catch (error) {
    return { conclusion: "failure", log: `The runner could not prepare the job: ${messageOf(error)}` };
  } finally {
    // A folder that a job made read-only must not change the job's result.
    await rm(root, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
  }
}
