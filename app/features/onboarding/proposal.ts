import { Document, stringify } from "yaml";
import { SCHEMA_PATH } from "../../config/json-schema.ts";
import { CONFIG_PATHS, DEFAULT_PIPELINE } from "../../config/schema.ts";
import { code } from "../../text/inert.ts";
import { listed, listedUpTo } from "../../text/words.ts";
import { namesOf } from "../checks/required.ts";
import { PYTHON_CHECKS } from "../checks/workflows/jobs.ts";
import { callerWorkflow } from "./caller-workflow.ts";
import { type Habit, habitsOf } from "./habits.ts";
import { type Survey, type Toolchain, toolchainsOf } from "./project.ts";
import { ACTIONS, findChecks, type ProposedCheck } from "./required-checks.ts";
import { CALLER_PATH, CHECKS_PATH, pythonChecksWorkflow } from "./workflows.ts";

const CONFIG_PATH = ".github/legion.yml";
const MOST_LISTED = 40;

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

export function propose(
  survey: Survey & { repository?: string },
  { appUrl, source }: { appUrl: string; source: string },
): Proposal {
  const caller = callerWorkflow({ appUrl, worker: source });
  const toolchains = toolchainsOf(survey);
  const python = toolchains.find(({ language }) => language === "Python");
  const tested = toolchains.find(({ hasTests }) => hasTests);
  const habits = habitsOf(survey);
  const existing = findChecks(survey);
  const supplied = python && !existing.hasCi ? PYTHON_CHECKS : [];
  // With no test to collect, pytest fails.
  const usable = supplied.filter((name) => name !== "pytest" || python?.hasTests);
  const checks = [...existing.checks, ...usable.map((name) => ({ name, app: ACTIONS }))];
  const hasCi = existing.hasCi || checks.length > 0;

  const workflows = [{ path: CALLER_PATH, text: caller, purpose: "runs the agents in this repository's Actions" }];
  if (supplied.length > 0)
    workflows.push({ path: CHECKS_PATH, text: pythonChecksWorkflow(source), purpose: "runs ruff, pyright and pytest" });
  return {
    config: {
      path: CONFIG_PATH,
      text: configText({ appUrl, toolchains, tested, checks, hasCi, habits }),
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
      ...toolchains.flatMap(({ gaps = [] }) => gaps),
      checksNote({ checks, hasCi, from: supplied.length > 0 ? code(CHECKS_PATH) : "your CI" }),
      ...existing.leftOut.slice(0, MOST_LISTED).map((why) => `Not required: ${why}`),
      ...(existing.leftOut.length > MOST_LISTED
        ? [`Not required: ${existing.leftOut.length - MOST_LISTED} more jobs.`]
        : []),
      ...habits.map(({ note }) => note),
    ],
  };
}

function checksNote({ checks, hasCi, from }: { checks: ProposedCheck[]; hasCi: boolean; from: string }): string {
  const names = (among: ProposedCheck[]) => listedUpTo(MOST_LISTED, namesOf(among).map(code));
  const scoped = checks.filter(({ paths }) => paths);
  if (checks.length > 0)
    return `Required checks: ${names(checks)}, from ${from}.${scoped.length > 0 ? " Those with `paths` count only for changes that start their workflow." : ""}`;
  return hasCi
    ? "Required checks: **none** could be worked out from your CI. Put their names under `checks.required`. Until then, Legion answers those that fail, but does not notice one that is missing."
    : "Required checks: **none**. No CI was found that runs on pull requests, so only the agents' tests, the review and your approval gate a merge.";
}

/** One line for each entry. Only an entry that is a map may have a comma in its name. */
function requiredEntry({ name, app, paths }: ProposedCheck) {
  const options = { ...(app !== ACTIONS && { app }), ...(paths && { paths }) };
  if (Object.keys(options).length === 0 && !name.includes(",")) return name;
  return new Document().createNode({ name, ...options }, { flow: true });
}

/** The App cannot see which keys a repository has, so every config gets this. `pipeline` is for one that lists none. */
function oneVendorOffer(pipeline: string[] | undefined): string {
  const waived = "{ review: { allow_same_family: true } }";
  const steps = pipeline?.map((name) => (name === "review" ? waived : name));
  return [
    "# With one vendor's key, a second model of that family can review. It shares the author's blind spots, so it may",
    `# miss the same faults, and each review says so. To accept that, ${steps ? "use this line:" : "replace `review` above with:"}`,
    steps ? `# pipeline: [${steps.join(", ")}]\n` : `# ${waived}\n`,
  ].join("\n");
}

function configText(given: {
  appUrl: string;
  toolchains: Toolchain[];
  tested?: Toolchain;
  checks: ProposedCheck[];
  hasCi: boolean;
  habits: Habit[];
}) {
  const { appUrl, toolchains, tested, checks, hasCi } = given;
  const section = (comment: string, keys: object) => `# ${comment}\n${stringify(keys, { lineWidth: 0 })}`;
  const setup = toolchains.flatMap((toolchain) => toolchain.setup);
  const required = checks.map(requiredEntry);
  const omitted = [...(hasCi ? [] : ["checks"]), ...(tested ? [] : ["tdd"])];
  const pipeline = DEFAULT_PIPELINE.filter((name) => !omitted.includes(name));
  const wanted = omitted.map((name) => (name === "tdd" ? "tests" : "CI"));
  return [
    `# yaml-language-server: $schema=${appUrl}${SCHEMA_PATH}\n# Every key is optional. With no \`agents\`, Legion uses the models whose keys the repository has.\n`,
    setup.length > 0 && section("Run on the worker before an agent starts.", { setup }),
    section("Agents reach only the workspace, your package sources and these hosts. This needs a Linux runner.", {
      confinement: { allow_hosts: [] },
    }),
    hasCi && section("Nothing merges until these have passed.", { checks: { required } }),
    (tested?.testCommand || tested?.prepare) &&
      section("Runs a change's tests. Some must fail without it, and all must pass with it.", {
        tdd: { command: tested.testCommand, prepare: tested.prepare },
      }),
    ...given.habits.map(({ comment, keys }) => section(comment, keys)),
    omitted.length > 0 &&
      section(`The default, without ${listed(omitted)}. Remove this list once Legion can use your ${listed(wanted)}.`, {
        pipeline,
      }),
    oneVendorOffer(omitted.length > 0 ? undefined : pipeline),
  ]
    .filter(Boolean)
    .join("\n");
}
