import { mkdir } from "node:fs/promises";
import { SECOND } from "../../clock.ts";
import { runChild } from "../../sandbox/runner/child.ts";
import { cleanEnvironment } from "../../sandbox/runner/environment.ts";

const CANDIDATES = new Map([
  ["ruff", [{ program: "ruff", args: "check --output-format=github" }]],
  ["pyright", ["pyright", "basedpyright"].map((program) => ({ program, args: "" }))],
  ["pytest", [{ program: "pytest", args: "" }]],
]);

export interface Probe {
  /** A scratch folder. */
  dir: string;
  signal: AbortSignal;
}

/** The usual command for each of these checks that is ruff, pyright or pytest, where that program works. */
export async function usualCommands(names: string[], probe: Probe): Promise<Record<string, string>> {
  const found = await Promise.all(
    names.map(async (name) => {
      for (const { program, args } of CANDIDATES.get(name) ?? []) {
        if (await works(program, probe)) return [[name, `${program} ${args}`.trim()]];
      }
      return [];
    }),
  );
  return Object.fromEntries(found.flat());
}

/** Being on PATH is not enough: a version manager leaves stubs there, and a job has no home folder to draw on. */
async function works(program: string, { dir, signal }: Probe): Promise<boolean> {
  await mkdir(dir, { recursive: true });
  const env = cleanEnvironment({ home: dir, temp: dir });
  const end = await runChild({ program, args: ["--version"], cwd: dir, env, signal, timeoutMs: 10 * SECOND });
  return end.conclusion === "success";
}
