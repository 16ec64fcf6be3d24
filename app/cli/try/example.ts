import { chmod, cp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { PYTHON_CHECKS } from "../../features/checks/workflows/jobs.ts";
import { PACKAGE_ROOT } from "../../sandbox/package-root.ts";
import { runGit, SANDBOX_IDENTITY } from "../../sandbox/run-git.ts";
import { listed } from "../../text/words.ts";
import { type ConfigFile, keysSetIn } from "../config-file.ts";
import { type Probe, usualCommands } from "../local/python-checks.ts";
import type { Output } from "../output.ts";

const EXAMPLES = fileURLToPath(new URL("examples", PACKAGE_ROOT));
const NODE_CHECKS = {
  syntax: 'for file in src/*.js test/*.js; do node --check "$file" || exit 1; done',
  test: "node --test",
};
// Written here because npm leaves every .gitignore out of a package.
const IGNORED = "__pycache__/\n.pytest_cache/\n.ruff_cache/\n.venv/\nnode_modules/\n";

/** The folder of each example's issue and scripted agent. */
const SCRIPTS = { issue: "scripted", graph: "graph" };

export type ExampleName = keyof typeof SCRIPTS;

interface ExampleOptions {
  example: ExampleName;
  dir: string;
  scripted: boolean;
  probe: Probe;
  output: Output;
}

async function chooseProject({ example, probe, output }: ExampleOptions) {
  const node = { folder: "node", checks: NODE_CHECKS };
  if (example === "graph") {
    output.say("The project is a small Node example, judged by node --check and node --test.");
    return node;
  }
  const python = await usualCommands(PYTHON_CHECKS, probe);
  probe.signal.throwIfAborted();
  const missing = PYTHON_CHECKS.filter((name) => !python[name]);
  output.say(
    missing.length === 0
      ? `The project is a small Python example, judged by real ${listed(PYTHON_CHECKS)}.`
      : `The Python example needs ${listed(missing)}, which ${missing.length > 1 ? "are" : "is"} missing or ` +
          "cannot run here.\nThe project is a small Node example instead, judged by node --check and node --test.",
  );
  return missing.length === 0 ? { folder: "python", checks: python } : node;
}

/** Makes a git repository of the example project that this machine can check, and returns its checks. */
export async function createExample(options: ExampleOptions): Promise<Record<string, string>> {
  const { example, dir, scripted } = options;
  const { folder, checks } = await chooseProject(options);
  await cp(join(EXAMPLES, folder), dir, { recursive: true });
  await writeFile(join(dir, ".gitignore"), IGNORED);
  if (scripted) {
    await cp(join(EXAMPLES, SCRIPTS[example]), join(dir, "agents"), { recursive: true });
    await chmod(join(dir, "agents/agent.mjs"), 0o755);
  }
  // The user's own git settings, such as signing or global ignores, have no say in the example.
  const env = { ...SANDBOX_IDENTITY, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  await runGit(dir, ["init", "--quiet", "--initial-branch=main"], { env });
  await runGit(dir, ["add", "--all"], { env });
  await runGit(dir, ["commit", "--quiet", "--message", "Add a tip to a bill"], { env });
  return checks;
}

export function exampleGoal(example: ExampleName): Promise<string> {
  return readFile(join(EXAMPLES, SCRIPTS[example], "issue.md"), "utf8");
}

/** Casts the scripted agents in a valid config that names none. */
export async function withScriptedAgents(file: ConfigFile | undefined): Promise<ConfigFile> {
  const scripted = await readFile(join(EXAMPLES, "scripted/legion.yml"), "utf8");
  if (!file) return { name: "examples/scripted/legion.yml", text: scripted };
  return { name: file.name, text: stringify({ ...keysSetIn(file.text), ...keysSetIn(scripted) }) };
}
