import { readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { z } from "zod";
import { parseJson } from "../failure.ts";
import type { Suite } from "../protocol/proof.ts";

/** By the name of its package, each as it runs once and exits. */
const RUNNERS = [
  { name: "vitest", command: "vitest run" },
  { name: "react-scripts", command: "react-scripts test --watchAll=false" },
  { name: "jest", command: "jest --ci --runTestsByPath" },
  { name: "mocha", command: "mocha" },
  { name: "ava", command: "ava" },
  { name: "@playwright/test", command: "playwright test" },
];

const Names = z.record(z.string(), z.string()).default({});
const Manifest = z.object({ scripts: Names, dependencies: Names, devDependencies: Names });

/** The command that runs given test files in this package, if its package.json tells. */
export function runnerOf(packageJson: string): string | undefined {
  const manifest = Manifest.safeParse(parseJson(packageJson)).data;
  if (!manifest) return undefined;
  const script = manifest.scripts.test ?? "";
  const native = /\b(?:node|tsx)(?: +--[\w-]+(?:=\S+| +(?:tsx|ts-node\S*|\.\/\S+))?)* +--test\b|\bbun test\b/.exec(
    script,
  );
  if (native) return native[0];
  const words = script.split(/[\s/]+/);
  const runner =
    RUNNERS.find(({ command }) => words.includes(command.split(" ")[0] ?? "")) ??
    RUNNERS.find(({ name }) => name in manifest.devDependencies || name in manifest.dependencies);
  return runner?.command;
}

export interface Invocation {
  /** Undefined where no runner could be found. */
  command: string | undefined;
  directory: string;
  tests: string[];
}

async function nearestRunner(workspace: string, path: string): Promise<Omit<Invocation, "tests">> {
  const directory = posix.dirname(path);
  const command = runnerOf(await readFile(join(workspace, directory, "package.json"), "utf8").catch(() => ""));
  return command || directory === "." ? { command, directory } : nearestRunner(workspace, directory);
}

/** One for a configured command; otherwise one for each package that holds some of the tests. */
export async function invocationsOf(
  { command, directory = ".", tests }: Suite,
  workspace: string,
): Promise<Invocation[]> {
  if (command) return [{ command, directory, tests }];
  const byPackage = new Map<string, Invocation>();
  for (const test of tests) {
    const runner = await nearestRunner(workspace, test);
    const invocation = byPackage.get(runner.directory) ?? { ...runner, tests: [] };
    invocation.tests.push(test);
    byPackage.set(runner.directory, invocation);
  }
  return [...byPackage.values()];
}
