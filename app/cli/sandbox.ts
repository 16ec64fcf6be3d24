import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sandbox } from "../sandbox/start.ts";
import { readConfigFile } from "./config-file.ts";
import { EXIT, interruption } from "./exit.ts";
import { NOT_A_BOUNDARY } from "./local/confine.ts";
import { InvalidConfig, type Preparation, prepare } from "./local/prepare.ts";
import { createProgress } from "./local/progress.ts";
import { inScratchFolder, startLocal } from "./local/session.ts";
import { readSource } from "./local/source.ts";
import type { Output } from "./output.ts";

const LOOK_EVERY_MS = 500;

interface SandboxCall {
  repo: string;
  config?: string;
  check?: Record<string, string>;
  ci: boolean;
}

export async function serveSandbox(call: SandboxCall, output: Output): Promise<number> {
  const signal = interruption();
  const source = await readSource(call.repo);
  const file = call.config === undefined ? source.config : await readConfigFile(call.config);
  const { ci, check: checks = {} } = call;
  const { usesPython } = source;

  return inScratchFolder(output, async (dir) => {
    const probe = { dir: join(dir, "probe"), signal };
    const preparation = await prepare({ file, checks, ci, usesPython, probe }).catch((error: unknown): Preparation => {
      // The repository's own config can be mended with a push, as on GitHub.
      if (!(error instanceof InvalidConfig) || call.config !== undefined) throw error;
      return { checks: ci ? checks : {}, secrets: {}, obstacles: [error.message], caution: NOT_A_BOUNDARY };
    });
    for (const obstacle of [...preparation.obstacles, preparation.caution]) output.warn(obstacle);

    const progress = createProgress(output);
    const sandbox = await startLocal({ dir, source, preparation, output, onCheck: progress.check });
    try {
      announce(sandbox, output);
      while (!signal.aborted) {
        await sandbox.app.idle();
        for (const task of await sandbox.app.tasks()) progress.task(task, { keyed: true });
        await sleep(LOOK_EVERY_MS, undefined, { signal }).catch(() => {});
      }
    } finally {
      await sandbox.stop();
    }
    return EXIT.success;
  });
}

function announce({ github, linear, repository, appUrl, dashboardUrl }: Sandbox, output: Output): void {
  const { admin, writer, reader, ci } = github.tokens;
  const tokens = { admin, writer, reader, ci, linear: linear.tokens.member };
  const places = {
    github_api: github.apiUrl,
    git_url: repository.gitUrl,
    repo: repository.fullName,
    linear_api: linear.apiUrl,
    app_url: appUrl,
  };
  output.result({ ...places, tokens });
  output.say(["bold", "The sandbox is ready. Ctrl-C stops it, and discards everything in it."]);
  output.say("Its dashboard is at ", ["cyan", dashboardUrl]);
  if (output.json) return;
  for (const [name, value] of Object.entries(places)) output.say(`  ${name.padEnd(14)}${value}`);
  for (const [name, value] of Object.entries(tokens)) output.say(`  ${`${name} token`.padEnd(14)}${value}`);
  output.say("\nTo start a task, open an issue labelled legion:");
  output.say([
    "cyan",
    `  curl ${github.apiUrl}/repos/${repository.fullName}/issues -H "Authorization: Bearer ${writer}" \\\n` +
      `    -H "Content-Type: application/json" -d '{"title": "Your goal", "labels": ["legion"]}'\n`,
  ]);
}
