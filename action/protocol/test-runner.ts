import { z } from "zod";

/** By the name of its package, each as it runs once and exits. */
const RUNNERS = [
  { name: "vitest", command: "vitest run" },
  { name: "react-scripts", command: "react-scripts test --watchAll=false" },
  { name: "jest", command: "jest --ci --runTestsByPath" },
  { name: "mocha", command: "mocha" },
  { name: "ava", command: "ava" },
  { name: "jasmine", command: "jasmine" },
  { name: "borp", command: "borp" },
  { name: "@playwright/test", command: "playwright test" },
];

const NATIVE = /\b(?:node|tsx)(?: +--[\w-]+(?:=\S+| +(?:tsx|ts-node\S*|\.\/\S+))?)* +--test(?= |$)|\bbun test\b/;
const VALUE = `(?:"[^"]*"|'[^']*'|[^\\s"']+)`;
const VARIABLE = new RegExp(`(?<=^| )[A-Z_][A-Z\\d_]*=${VALUE}`, "g");
/** What decides how tests load and run. Not what picks the files, watches them or measures coverage. */
const SETTING = new RegExp(
  `(?<= )(?:(?:--(?:config|require|import|loader|env|environment|ui|timeout|testTimeout|file|node-option)|-[cr])[ =]${VALUE}` +
    "|--(?:exit|forceExit|globals|dom|runInBand|experimental-[\\w-]+|expose-gc)(?= |$))",
  "g",
);
const CALL = /^(?:npm run(?:-script)?|(?:pnpm|yarn|bun)(?: run)?|run-[sp]|npm-run-all) +(.+)/;

const Names = z.record(z.string(), z.string()).catch({});
export const PackageScripts = z.object({ scripts: Names, dependencies: Names, devDependencies: Names });
export type PackageScripts = z.infer<typeof PackageScripts>;

/** The simple commands that a script comes to, in order, with the scripts that it calls and their `pre` scripts. */
export function stepsOfScript(scripts: Record<string, string>, name: string, seen = new Set<string>()): string[] {
  if (seen.has(name) || !Object.hasOwn(scripts, name)) return [];
  seen.add(name);
  const before = stepsOfScript(scripts, `pre${name}`, seen);
  const steps = (scripts[name] ?? "").split(/&&|\|\||;/).map((step) => step.trim());
  const called = (step: string) => CALL.exec(step)?.[1]?.split(" ") ?? [];
  return [
    ...before,
    ...steps.flatMap((step) => [step, ...called(step).flatMap((one) => stepsOfScript(scripts, one, seen))]),
  ];
}

/**
 * The command that runs given test files as the package's `test` script would, if its package.json tells.
 * `launcher` starts a program of the package where that is not on the PATH.
 */
export function testCommandOf(manifest: PackageScripts, launcher = ""): string | undefined {
  const join = (...parts: (string | null | undefined)[]) => parts.filter(Boolean).join(" ");
  for (const step of stepsOfScript(manifest.scripts, "test")) {
    const native = NATIVE.exec(step);
    if (native) {
      const rest = step.slice(native.index + native[0].length).match(SETTING) ?? [];
      const needsLauncher = native[0].startsWith("tsx") || launcher === "yarn";
      return join(...(step.match(VARIABLE) ?? []), needsLauncher ? launcher : "", native[0], ...rest);
    }
    const runner = RUNNERS.find(({ command }) => programIn(command).test(step));
    if (!runner) continue;
    const at = step.search(programIn(runner.command));
    const [before, after] = [step.slice(0, at), step.slice(at)];
    const ofNode = /\bnode\b/.test(before) ? before.match(/--(experimental-[\w-]+|expose-gc)/g)?.join(" ") : undefined;
    const variables = [...(before.match(VARIABLE) ?? []), ofNode && `NODE_OPTIONS='${ofNode}'`];
    return join(...variables, launcher, runner.command, ...(after.match(SETTING) ?? []));
  }
  const runner = RUNNERS.find(({ name }) => name in manifest.devDependencies || name in manifest.dependencies);
  return runner && join(launcher, runner.command);
}

const programIn = (command: string) =>
  new RegExp(`(?<!(?:-R|--reporter) )(?<=^|[ /])_?${command.split(" ")[0]}(?=$|[ /])`);
