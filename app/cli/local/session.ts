import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { z } from "zod";
import { systemClock } from "../../clock.ts";
import { messageOf } from "../../errors.ts";
import { processRunner } from "../../sandbox/runner/process-runner.ts";
import type { JobEnd } from "../../sandbox/runner/runner.ts";
import type { Sandbox } from "../../sandbox/start.ts";
import type { Output } from "../output.ts";
import type { Preparation } from "./prepare.ts";
import type { Source } from "./source.ts";

interface LocalOptions {
  dir: string;
  source: Source;
  preparation: Preparation;
  output: Output;
  onCheck?(name: string, end: JobEnd): void;
  onWork?(end: JobEnd): void;
}

/** The sandbox as the commands use it: real time, real processes, and the App's warnings on standard error. */
export async function startLocal({
  dir,
  source,
  preparation,
  output,
  onCheck,
  onWork,
}: LocalOptions): Promise<Sandbox> {
  if (source.hasUncommittedChanges)
    output.warn(`${source.dir} has uncommitted changes. They are left out: the sandbox copies HEAD.`);
  // Loading the App takes a second, which a call that is refused should not wait for.
  const { startSandbox } = await import("../../sandbox/start.ts");
  const stopping = new AbortController();
  const working = new Set<Promise<JobEnd>>();
  const sandbox = await startSandbox({
    dir,
    clock: systemClock,
    repository: { fullName: source.fullName, defaultBranch: source.branch, from: { gitDir: source.dir } },
    config: preparation.config,
    log: pino({ level: "warn" }, { write: (line) => output.warn(readable(line)) }),
    runner(context) {
      const runner = processRunner({ ...context, checks: preparation.checks, secrets: preparation.secrets });
      return {
        checkNames: runner.checkNames,
        async work(job) {
          const ending = runner.work({ ...job, signal: AbortSignal.any([job.signal, stopping.signal]) });
          working.add(ending);
          const end = await ending;
          working.delete(ending);
          onWork?.(end);
          return end;
        },
        async check(job) {
          const end = await runner.check(job);
          onCheck?.(job.name, end);
          return end;
        },
      };
    },
  });
  return {
    ...sandbox,
    // Workers go first: each reports that it was stopped, and would keep trying to reach an App that had gone.
    async stop() {
      stopping.abort();
      await Promise.all(working);
      await sandbox.stop();
    },
  };
}

const LogLine = z.object({ msg: z.string(), err: z.object({ message: z.string() }).optional() });

function readable(line: string): string {
  const { data } = LogLine.safeParse(JSON.parse(line));
  return `The App reports: ${data ? [data.msg, data.err?.message].filter(Boolean).join(": ") : line.trim()}`;
}

export async function inScratchFolder<T>(output: Output, use: (dir: string) => Promise<T>): Promise<T> {
  const dir = await mkdtemp(join(tmpdir(), "legion-"));
  try {
    return await use(dir);
  } finally {
    await rm(dir, { recursive: true, force: true, maxRetries: 3 }).catch((error: unknown) =>
      output.warn(`Could not remove ${dir}: ${messageOf(error)}`),
    );
  }
}
