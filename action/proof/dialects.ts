import { existsSync } from "node:fs";
import { readdir, readFile, realpath, rm } from "node:fs/promises";
import { join, posix } from "node:path";
import type { Environment } from "../environment.ts";
import type { RunnerName } from "../protocol/test-command.ts";
import { readCargo, readGo, readJest, readJunit, readTap, readUnittest, type TestCase } from "./reports.ts";

export interface Call {
  command: string;
  cwd: string;
  /** From `cwd`. With none, every test runs. */
  files: string[];
  /** If given, no other test need run. */
  only?: TestCase[];
  /** These are best not run. Empty if there is an `only`. */
  aside: TestCase[];
  /** A path outside the workspace, for the runner's report. */
  report: string;
  env: Environment;
}

/** How to have one runner run some tests and report on each. */
export interface Dialect {
  start(call: Call): Promise<{ command?: string; args: string[]; env?: Environment }>;
  read(call: Call, lines: string[]): Promise<TestCase[]>;
}

const text = (file: string) => readFile(file, "utf8").catch(() => "");
const unique = (items: string[]) => [...new Set(items)];
const anyOf = (names: string[]) =>
  `(${unique(names)
    .map((name) => name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"))
    .join("|")})`;
const namesOf = (tests: TestCase[]) => unique(tests.map(({ name }) => name));
const added = (env: Environment, name: string, words: string) => ({ [name]: `${env[name] ?? ""} ${words}`.trim() });
const fromOutput = (read: (lines: string[]) => TestCase[]) => async (_: Call, lines: string[]) => read(lines);

/** Through the environment, these reach a runner that `make` or a script starts. */
const pytestReport = ({ env, report }: Call) =>
  added(env, "PYTEST_ADDOPTS", `--junitxml='${report}' --continue-on-collection-errors`);

const pytest: Dialect = {
  async start(call) {
    const titles = unique((call.only ?? call.aside).map(({ title }) => title));
    const expression = call.only ? titles.join(" or ") : `not (${titles.join(" or ")})`;
    const filter = titles.length > 0 && titles.every((title) => /^\w+$/.test(title)) ? ["-k", expression] : [];
    return { args: [...filter, ...call.files], env: pytestReport(call) };
  },
  read: async ({ report }) => readJunit(await text(report)),
};

const jestLike = (flags: (report: string) => string[]): Dialect => ({
  start: async ({ command, files, only, aside, report }) => ({
    command: files.length > 0 ? command : command.replace(" --runTestsByPath", ""),
    args: [
      ...flags(report),
      ...(only ? [`--testNamePattern=${anyOf(only.map(({ title }) => title))}$`] : []),
      ...(aside.length > 0 ? [`--testNamePattern=^(?!\\s*${anyOf(namesOf(aside))}$)`] : []),
      ...files,
    ],
  }),
  read: async ({ report, cwd }) => readJest(await text(report), await realpath(cwd)),
});

/** Go takes packages. A file in their place is compiled without the rest of its package. */
const go: Dialect = {
  async start({ command, cwd, files, only, aside }) {
    const folders = unique(files.map(posix.dirname)).filter((folder) => existsSync(join(cwd, folder)));
    const packages = folders.map((folder) => (folder === "." ? "." : `./${folder}`));
    const everything = /\s\.\/\.\.\.(?=\s|$)/;
    const namesPackages = /\s\.(\/\S*)?(\s|$)|\$\(/.test(command.slice(command.indexOf("go test")));
    const narrows = packages.length > 0 && (everything.test(command) || !namesPackages);
    const filter = only ? [`-run=^${anyOf(only.map(({ title }) => title))}$`] : [];
    if (aside.length > 0) filter.push(`-skip=^${anyOf(aside.map(({ title }) => title))}$`);
    return {
      command: narrows ? command.replace(everything, "") : command,
      args: [...(narrows ? packages : namesPackages ? [] : ["./..."]), "-v", "-count=1", ...filter],
    };
  },
  read: fromOutput(readGo),
};

/** Cargo takes no files, and it is compiling that takes the time. */
const cargo: Dialect = {
  async start({ command, only, aside }) {
    const names = namesOf(only ?? aside);
    const usable = names.length > 0 && !names.some((name) => name.includes(" ")) && !/ -- /.test(command);
    const filters = only ? names : ["--exact", ...names.flatMap((name) => ["--skip", name])];
    const flags = command.includes("--no-fail-fast") ? "" : " --no-fail-fast";
    return {
      command: command.replace(/ (-q|--quiet)(?= |$)/, "").replace(/\bcargo (\+\S+ )?test\b/, `$&${flags}`),
      args: usable ? ["--", ...filters] : [],
      env: { CARGO_TERM_COLOR: "never", CARGO_TERM_QUIET: "false" },
    };
  },
  read: fromOutput(readCargo),
};

/** The JUnit files that Maven and Gradle have left in any module. */
async function javaReports(folder: string, depth = 0): Promise<string[]> {
  const found: string[] = [];
  for (const reports of ["target/surefire-reports", "build/test-results"]) {
    const names = await readdir(join(folder, reports), { recursive: true }).catch(() => []);
    found.push(...names.filter((name) => /TEST-.*\.xml$/.test(name)).map((name) => join(folder, reports, name)));
  }
  const entries = depth < 4 ? await readdir(folder, { withFileTypes: true }).catch(() => []) : [];
  for (const entry of entries) {
    if (entry.isDirectory() && !/^(\.|(src|target|build|node_modules)$)/.test(entry.name))
      found.push(...(await javaReports(join(folder, entry.name), depth + 1)));
  }
  return found;
}

async function forgetJavaReports({ cwd }: Call): Promise<void> {
  for (const stale of await javaReports(cwd)) await rm(stale, { force: true });
}

const readJavaReports = async ({ cwd }: Call) =>
  (await Promise.all((await javaReports(cwd)).map(text))).flatMap(readJunit);

const java = (argsFor: (classes: string[], call: Call) => Promise<string[]>): Dialect => ({
  async start(call) {
    await forgetJavaReports(call);
    const classes = call.files.map((file) => posix.parse(file).name).filter((name) => /^\w+$/.test(name));
    return { args: await argsFor(unique(classes), call) };
  },
  read: readJavaReports,
});

const DIALECTS: Record<RunnerName, Dialect> = {
  pytest,
  go,
  cargo,
  unittest: {
    start: async ({ command, files }) => ({ args: ["-v", ...(/\bdiscover\b/.test(command) ? [] : files)] }),
    read: fromOutput(readUnittest),
  },
  vitest: jestLike((report) => ["--reporter=default", "--reporter=json", `--outputFile.json=${report}`]),
  jest: jestLike((report) => ["--json", `--outputFile=${report}`]),
  mocha: {
    start: async ({ command, files, only, aside }) => ({
      command: command.replace(/ (-R|--reporter)[ =]\S+/, ""),
      args: [
        "--reporter=tap",
        ...(only ? [`--grep=^${anyOf(namesOf(only))}$`] : []),
        ...(aside.length > 0 ? [`--grep=^${anyOf(namesOf(aside))}$`, "--invert"] : []),
        ...files,
      ],
    }),
    read: fromOutput(readTap),
  },
  ava: {
    start: async ({ files, only = [], aside }) => ({
      args: [
        "--tap",
        ...only.map(({ name }) => `--match=${name}`),
        ...aside.map(({ name }) => `--match=!${name}`),
        ...files,
      ],
    }),
    read: fromOutput(readTap),
  },
  node: {
    start: async ({ command, files }) => ({
      command: command
        .replace(/ --test-reporter(-destination)?[ =]\S+/g, "")
        .replace(/ --test(?= |$)/, " --test-reporter=tap$&"),
      args: files,
    }),
    read: fromOutput(readTap),
  },
  maven: java(async (classes, { only, aside }) => {
    const methods = (tests: TestCase[]) =>
      unique(tests.map(({ group, title }) => `${group.split(".").at(-1)}#${title}`));
    // A display name is not a method's.
    const plain = (names: string[]) => names.length > 0 && names.every((name) => /^\w+#\w+$/.test(name));
    const [wanted, unwanted] = [methods(only ?? []), methods(aside)];
    const tests = plain(wanted) ? wanted : [...classes, ...(plain(unwanted) ? unwanted.map((name) => `!${name}`) : [])];
    return tests.length > 0
      ? [`-Dtest=${tests.join()}`, "-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]
      : [];
  }),
  // In a build of several projects, a filter fails each project that has no such test.
  gradle: java(async (classes, { cwd, command }) => {
    const settings = (await text(join(cwd, "settings.gradle"))) + (await text(join(cwd, "settings.gradle.kts")));
    const filters = /\btest$/.test(command) && !/\binclude/.test(settings);
    return [...(filters ? classes.flatMap((name) => ["--tests", name]) : []), "--continue"];
  }),
};

const isJava = ({ cwd }: Call) =>
  ["pom.xml", "build.gradle", "build.gradle.kts"].some((name) => existsSync(join(cwd, name)));

/** Any other command is given the files, and may report in any form that Legion reads. */
const unknown: Dialect = {
  async start(call) {
    if (isJava(call)) await forgetJavaReports(call);
    const verbose = existsSync(join(call.cwd, "go.mod")) && added(call.env, "GOFLAGS", "-v");
    return { args: call.files, env: { ...pytestReport(call), ...verbose, LEGION_JUNIT: call.report } };
  },
  async read(call, lines) {
    const reported = [...readJunit(await text(call.report)), ...(isJava(call) ? await readJavaReports(call) : [])];
    return reported.length > 0 ? reported : [readGo, readCargo, readTap].flatMap((read) => read(lines));
  },
};

export const dialectOf = (runner: RunnerName | undefined): Dialect => (runner ? DIALECTS[runner] : unknown);
