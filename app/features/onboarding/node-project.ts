import { z } from "zod";
import { PackageScripts, stepsOfScript, testCommandOf } from "../../../action/protocol/test-runner.ts";
import { code } from "../../text/inert.ts";
import { flagsOf, inputsOf, isTestCommand } from "./ci-steps.ts";
import { command, onPath, type Project, quoted, TOOLS, type Toolchain } from "./toolchain.ts";

const Versions = z.record(z.string(), z.string()).catch({});
const Engine = z.object({ name: z.string(), version: z.string().default("") });
const Manifest = PackageScripts.extend({
  packageManager: z.string().catch(""),
  devEngines: z.object({ packageManager: Engine }).optional().catch(undefined),
  engines: Versions,
  volta: Versions,
  workspaces: z.unknown().optional(),
});

const LOCKS = {
  pnpm: ["pnpm-lock.yaml", "pnpm-workspace.yaml"],
  yarn: ["yarn.lock", ".yarnrc.yml"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};
/** The oldest release that writes each version of the lock file, where that differs from the newest. */
const PNPM_FOR_LOCK: Record<string, string> = { "5.3": "6", "5.4": "7", "6.0": "8", "6.1": "8", "9.0": "9" };
const YARN_FOR_LOCK: Record<string, string> = { "4": "2", "5": "3", "6": "3" };
const TEST_FILE = /(\.(test|spec)|(^|\/)(tests?|__tests__)\/.+)\.[cm]?[jt]sx?$/;
const BUILD = /^(npm|pnpm|yarn|bun)( run)? build$/;

interface NodeProject extends Project {
  manifest: z.infer<typeof Manifest>;
  /** The version of its package manager that package.json names. */
  declared?: string;
}

export function nodeToolchain(given: Project): Toolchain | undefined {
  const { paths, files } = given;
  const text = files["package.json"];
  if (text === undefined) return undefined;
  const manifest = Manifest.safeParse(jsonOrEmpty(text)).data ?? Manifest.parse({});
  const engine = manifest.devEngines?.packageManager;
  const [named, version] = manifest.packageManager.split(/[@+]/).filter(Boolean);
  const names = ["pnpm", "yarn", "bun", "npm"] as const;
  const name =
    names.find((one) => one === (named ?? engine?.name)) ??
    names.find((one) => LOCKS[one].some((lock) => paths.includes(lock))) ??
    "npm";
  const project = { ...given, manifest, declared: version ?? (engine?.version || manifest.volta[name]) };
  const { launcher, manager, setup } = { pnpm, yarn, bun, npm }[name](project);

  const isWorkspace = manifest.workspaces !== undefined || /^packages:/m.test(files["pnpm-workspace.yaml"] ?? "");
  const testCommand = isWorkspace ? undefined : testCommandOf(manifest, launcher);
  const prepare = testsNeedBuild(project, isWorkspace) ? `${name} run build` : undefined;
  return {
    language: paths.some((path) => /(^|\/)tsconfig\.json$/.test(path)) ? "TypeScript" : "JavaScript",
    manager,
    setup: prepare ? [...setup, prepare] : setup,
    hasTests: (isWorkspace || testCommand !== undefined) && paths.some((path) => TEST_FILE.test(path)),
    testCommand,
    prepare,
    gaps: nodeVersionGap(project),
  };
}

/** Read when set-up runs, so that the config does not fall behind package.json. */
const NAMED_VERSION = `$(node -p 'require("./package.json").packageManager.split(/[@+]/)[1]')`;

function install({ manifest }: NodeProject, name: string, version = "latest"): string {
  const isNamed = manifest.packageManager.split(/[@+]/)[1] === version;
  const wanted = isNamed ? `"${name}@${NAMED_VERSION}"` : quoted(`${name}@${version}`);
  return `npm install --global --prefix "${TOOLS}" ${wanted} && ${onPath(`${TOOLS}/bin`)}`;
}

function pnpm(project: NodeProject) {
  const { paths, files, jobs, manifest, declared } = project;
  const ofCi = inputsOf(jobs, "pnpm/action-setup", "version").find((version) => /^\d[\d.x]*$/.test(version));
  const lock = /^lockfileVersion: *["']?([\d.]+)/m.exec(files["pnpm-lock.yaml"] ?? "")?.[1] ?? "";
  // Releases from 9 on share a lock file. Only the later ones keep settings beside the list of packages.
  const settings = files["pnpm-workspace.yaml"] ?? "";
  const later = /^allowBuilds:/m.test(settings) ? "11" : /^(?!packages|catalog)\w+:/m.test(settings) ? "10" : undefined;
  const required = /^\D*(\d+)/.exec(manifest.engines.pnpm ?? "")?.[1];
  const majors = [later, PNPM_FOR_LOCK[lock], required].flatMap((major) => (major ? Number(major) : []));
  const version = declared ?? ofCi ?? (majors.length > 0 ? String(Math.max(...majors)) : "10");
  const frozen = paths.includes("pnpm-lock.yaml") && "--frozen-lockfile";
  return {
    manager: "pnpm",
    launcher: "pnpm exec",
    setup: [install(project, "pnpm", version), command("pnpm install", frozen)],
  };
}

function yarn(project: NodeProject) {
  const { paths, files, jobs, declared } = project;
  const lock = /^__metadata:\s+version: (\d+)/m.exec(files["yarn.lock"] ?? "")?.[1];
  const isModern = lock !== undefined || (paths.includes(".yarnrc.yml") && !paths.includes("yarn.lock"));
  const version = declared ?? (isModern ? (YARN_FOR_LOCK[lock ?? ""] ?? "4") : "1");
  const locked = paths.includes("yarn.lock");
  const flags = flagsOf(jobs, /^yarn( install)?( -|$)/, /--ignore-(engines|scripts)/g);
  const setup = /^\D*1\b/.test(version)
    ? [install(project, "yarn", version), command("yarn install", locked && "--frozen-lockfile", ...flags)]
    : [
        // Only some releases of Yarn 2 are in the registry.
        install(project, "@yarnpkg/cli-dist", version.replace(/^2\..*/, "2")),
        `yarn install ${locked ? "--immutable" : "--no-immutable"}`,
      ];
  return { manager: "Yarn", launcher: "yarn", setup };
}

function bun(project: NodeProject) {
  return {
    manager: "Bun",
    launcher: "bunx",
    setup: [install(project, "bun", project.declared), "bun install --frozen-lockfile"],
  };
}

function npm({ paths, jobs }: NodeProject) {
  const flags = flagsOf(jobs, /^npm (ci|i|install)( -(?!g|-global)|$)/, /--(legacy-peer-deps|force|ignore-scripts)/g);
  // A new lock file would end up in the agent's change.
  const run = LOCKS.npm.some((lock) => paths.includes(lock)) ? "npm ci" : "npm install --no-package-lock";
  return { manager: "npm", launcher: "npx", setup: [command(run, ...flags)] };
}

/** A workspace's packages import each other's builds. Elsewhere, only the `test` script tells that tests need one. */
function testsNeedBuild({ jobs, manifest: { scripts } }: NodeProject, isWorkspace: boolean): boolean {
  const buildsFirst = (steps: string[]) => {
    const build = steps.findIndex((step) => BUILD.test(step));
    return build >= 0 && !steps.slice(0, build).some(isTestCommand);
  };
  const ofCi = isWorkspace ? jobs.map(({ commands }) => commands).filter((steps) => steps.some(isTestCommand)) : [];
  return "build" in scripts && [stepsOfScript(scripts, "test"), ...ofCi].some(buildsFirst);
}

function nodeVersionGap({ files, manifest }: NodeProject): string[] {
  const version = (files[".nvmrc"] ?? files[".node-version"] ?? manifest.volta.node)?.trim();
  if (!version) return [];
  return [
    `Node: the project names ${code(version)}, but \`setup\` uses the runner's. If that matters, install it there.`,
  ];
}

function jsonOrEmpty(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return {};
  }
}
