import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { parseJson } from "../failure.ts";
import type { Suite } from "../protocol/proof.ts";
import { type RunnerName, runnerIn } from "../protocol/test-command.ts";
import { PackageScripts, testCommandOf } from "../protocol/test-runner.ts";

/** The command that runs given test files in this package, if its package.json tells. */
export function runnerOf(packageJson: string, launcher?: string): string | undefined {
  const manifest = PackageScripts.safeParse(parseJson(packageJson)).data;
  return manifest && testCommandOf(manifest, launcher);
}

export interface Invocation {
  /** Undefined where no runner could be found. */
  command: string | undefined;
  directory: string;
  tests: string[];
}

async function nearestRunner(workspace: string, path: string): Promise<Omit<Invocation, "tests">> {
  const directory = posix.dirname(path);
  // Yarn's Plug'n'Play has no node_modules/.bin.
  const launcher = existsSync(join(workspace, ".pnp.cjs")) ? "yarn" : undefined;
  const manifest = await readFile(join(workspace, directory, "package.json"), "utf8").catch(() => "");
  const command = runnerOf(manifest, launcher);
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

const SCRIPT_CALL = /^(?:npm (?:run )?|(?:pnpm|yarn) (?:run )?)([\w:-]+)( --)?$/;

/**
 * The runner that gets whatever is appended to a command. `npm test` hides it in a script, and would keep the
 * options for itself, so the script's own text is run.
 */
export async function throughScript(command: string, cwd: string): Promise<{ command: string; runner?: RunnerName }> {
  const lastRunner = (text: string) => {
    const last =
      text
        .trim()
        .split(/&&|[;|\n]/)
        .at(-1) ?? "";
    return /^\s*(\w*sh -c|make|tox|nox) /.test(last) || /\bsh -c /.test(text) ? undefined : runnerIn(last);
  };
  const name = SCRIPT_CALL.exec(command.trim())?.[1];
  const manifest = name && (await readFile(join(cwd, "package.json"), "utf8").catch(() => ""));
  const scripts = PackageScripts.safeParse(parseJson(manifest || "{}")).data?.scripts ?? {};
  const script = name && scripts[name];
  if (!script) return { command, runner: lastRunner(command) };
  const runner = lastRunner(script);
  if (!runner || existsSync(join(cwd, ".pnp.cjs"))) return { command };
  const before = scripts[`pre${name}`] ? `npm run pre${name} && ` : "";
  return { command: before + script, runner };
}
