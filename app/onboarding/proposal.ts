import { stringify } from "yaml";
import { SCHEMA_PATH } from "../config/json-schema.ts";
import { CONFIG_PATHS } from "../config/parse.ts";
import { isLegionCheck } from "../pipeline/checks/required.ts";
import { STEPS } from "../pipeline/steps/index.ts";
import { code } from "../text/inert.ts";
import { listed } from "../text/words.ts";
import { callerWorkflow } from "./caller-workflow.ts";
import { type Habit, habitsOf } from "./habits.ts";
import { type FoundCheck, type Survey, type Toolchain, toolchainsOf } from "./project.ts";
import { CALLER_PATH, declaredChecks, PYTHON_CHECKS, pythonChecksWorkflow } from "./workflows.ts";

const CONFIG_PATH = ".github/legion.yml";
const CHECKS_PATH = ".github/workflows/legion-checks.yml";
const ACTIONS = "github-actions";

export interface ProposedFile {
  path: string;
  text: string;
  purpose: string;
}

export interface Proposal {
  config: ProposedFile;
  workflows: ProposedFile[];
  /** What was found and what follows from it, as lines of Markdown. */
  notes: string[];
}

/** Where `path` is taken already, the file that has its place. */
export function occupant(path: string, paths: string[]): string | undefined {
  return (path === CONFIG_PATH ? CONFIG_PATHS : [path]).find((candidate) => paths.includes(candidate));
}

export function propose(survey: Survey, { appUrl, source }: { appUrl: string; source: string }): Proposal {
  const caller = callerWorkflow({ appUrl, worker: source });
  const toolchains = toolchainsOf(survey);
  const python = toolchains.find(({ language }) => language === "Python");
  const tested = toolchains.find(({ hasTests }) => hasTests);
  const habits = habitsOf(survey);
  const existing = existingChecks(survey);
  const supplied = python && existing.length === 0 ? PYTHON_CHECKS : [];
  // With no test to collect, pytest fails.
  const usable = supplied.filter((name) => name !== "pytest" || python?.hasTests);
  const checks = [...existing, ...usable.map((name) => ({ name, app: ACTIONS }))];
  const names = listed(checks.map(({ name }) => code(name)));

  const workflows = [{ path: CALLER_PATH, text: caller, purpose: "runs the agents in this repository's Actions" }];
  if (supplied.length > 0)
    workflows.push({ path: CHECKS_PATH, text: pythonChecksWorkflow(source), purpose: "runs ruff, pyright and pytest" });
  return {
    config: {
      path: CONFIG_PATH,
      text: configText({ appUrl, toolchains, tested, checks, habits }),
      purpose: "says how to build, test and check this project",
    },
    workflows,
    notes: [
      toolchains.length > 0
        ? `Project: ${listed(toolchains.map(({ language, manager }) => `${language} with ${manager}`))}.`
        : "Project: no language was recognised. Put the commands that install it under `setup`.",
      tested
        ? `Tests: ${tested.testCommand ? code(tested.testCommand) : "each package's own runner"}.`
        : "Tests: none were found that can be run file by file, so the pipeline leaves out `tdd`.",
      checks.length > 0
        ? `Required checks: ${names}, from ${supplied.length > 0 ? code(CHECKS_PATH) : "your CI"}.`
        : "Required checks: **none**. No CI was found, so only the agents' tests, the review and your approval gate a merge.",
      ...habits.map(({ note }) => note),
    ],
  };
}

function existingChecks({ reported, files, defaultBranch }: Survey): FoundCheck[] {
  const declared = declaredChecks(files, defaultBranch).map((name) => ({ name, app: ACTIONS }));
  // A workflow's file tells whether a job runs every time, which a few past pull requests cannot.
  const found = declared.length > 0 ? [...declared, ...reported.filter(({ app }) => app !== ACTIONS)] : reported;
  return found.filter(
    ({ name, app }) => /^[^,(\s][^,(]*(\(.*)?$/.test(name) && /^[\w-]+$/.test(app) && !isLegionCheck(name),
  );
}

function configText(given: {
  appUrl: string;
  toolchains: Toolchain[];
  tested?: Toolchain;
  checks: FoundCheck[];
  habits: Habit[];
}) {
  const { appUrl, toolchains, tested, checks } = given;
  const section = (comment: string, keys: object) => `# ${comment}\n${stringify(keys, { lineWidth: 0 })}`;
  const setup = toolchains.flatMap((toolchain) => toolchain.setup);
  const required = checks.map(({ name, app }) => (app === ACTIONS ? name : { name, app }));
  const omitted = [...(checks.length > 0 ? [] : ["checks"]), ...(tested ? [] : ["tdd"])];
  const pipeline = STEPS.map(({ name }) => name).filter((name) => !omitted.includes(name));
  const wanted = omitted.map((name) => (name === "tdd" ? "tests" : "CI"));
  return [
    `# yaml-language-server: $schema=${appUrl}${SCHEMA_PATH}\n# Every key is optional. With no \`agents\`, Legion uses the models whose keys the repository has.\n`,
    setup.length > 0 && section("Run on the worker before an agent starts.", { setup }),
    required.length > 0 && section("Nothing merges until these have passed.", { checks: { required } }),
    tested?.testCommand &&
      section("A change's test files are appended. They must fail without it, and pass with it.", {
        tdd: { command: tested.testCommand },
      }),
    ...given.habits.map(({ comment, keys }) => section(comment, keys)),
    omitted.length > 0 &&
      section(`The default, without ${listed(omitted)}. Remove this list once Legion can use your ${listed(wanted)}.`, {
        pipeline,
      }),
  ]
    .filter(Boolean)
    .join("\n");
}
