import { expect, test } from "vitest";
import { renderPrompt } from "../../action/prompt/prompt.ts";
import { startWorld } from "../support/world.ts";

const SKIPPED = { conclusion: "skipped", log: "" };
const CI = ".github/workflows/ci.yml";
const requiring = (required, pipeline = ["implement", "checks", "merge"]) => ({ pipeline, checks: { required } });
const ruleFor = (context) => ({
  rules: [{ type: "required_status_checks", parameters: { required_status_checks: [{ context }] } }],
});
const mended = (read) => read("greet.py").includes("version 2");
const feedbackOf = (world) => world.runs("implementer").map(({ feedback }) => feedback.join("\n"));

test("a red check that nobody listed is mended before the merge", async () => {
  const world = await startWorld({
    config: requiring(["pytest"]),
    checkNames: ["pytest", "typing"],
    check: ({ name, read }) => name === "pytest" || mended(read) || { conclusion: "failure", log: "error: no type" },
  });
  const { pull } = await world.start();
  expect(feedbackOf(world)).toEqual(["", expect.stringMatching(/"typing" failed.*error: no type/s)]);
  expect(await pull.merged()).toBe(true);
});

test("one that stays red has one try, and is named to the approver and in the receipt, apart from the base's own", async () => {
  const world = await startWorld({
    config: requiring(["pytest"], ["implement", "checks", "approve-merge", "merge"]),
    repository: { ciOnPush: true },
    checkNames: ["pytest", "typing", "links"],
    check: ({ name, event }) => name === "pytest" || (name === "typing" && event === "push"),
    agents: {
      implementer: ({ feedback }) => ({ summary: "Work.", files: feedback.length ? {} : { "a.py": "A = 1\n" } }),
    },
  });
  await world.push("main", { "other.py": "B = 1\n" });
  const { issue, pull } = await world.start();
  expect(feedbackOf(world)).toEqual(["", expect.not.stringContaining("links")]);
  const warning =
    /`typing` is not required, but \*\*fails on this pull request.*`links` is not required, and fails here as/s;
  expect((await pull.fromLegion()).find((body) => body.includes("Approval needed"))).toMatch(warning);

  await pull.say("/legion approve");
  const said = [...(await pull.fromLegion()), ...(await issue.fromLegion())];
  expect(said.find((body) => body.includes("Legion: receipt"))).toMatch(warning);
});

test("one that does not end is waited for, but only for a while", async () => {
  const world = await startWorld({ config: requiring(["pytest"]), checkNames: ["pytest", "slow"] });
  const hold = world.hold();
  world.script.check = async ({ name, signal }) => name === "pytest" || (await hold.wait(signal));
  const { issue, pull } = await world.start();
  expect(await pull.merged()).toBe(false);
  await world.wait(16);
  expect(await pull.merged()).toBe(true);
  expect(await issue.status()).toContain("`slow` is not required, and has not ended");
});

test.each([
  { who: "the config", config: requiring(["all-green"]) },
  { who: "the branch", config: requiring([]), repository: ruleFor("all-green") },
])("the failure that skips a job which $who requires goes to the implementer until it is mended", async (given) => {
  const world = await startWorld({
    ...given,
    checkNames: ["tests", "build", "all-green"],
    needs: { build: ["tests"], "all-green": ["build"] },
    check: ({ read }) => read("greet.py").includes("version 3") || { conclusion: "failure", log: "1 failed" },
  });
  const { pull } = await world.start();
  const told = expect.stringMatching(/"tests" failed.*1 failed/s);
  expect(feedbackOf(world)).toEqual(["", told, told]);
  expect(await pull.merged()).toBe(true);
});

test("when a job that sums up the others fails, their logs go back with its own", async () => {
  const world = await startWorld({
    config: requiring(["all-green"]),
    checkNames: ["tests", "all-green"],
    check: ({ name, read }) =>
      mended(read) || { conclusion: "failure", log: name === "tests" ? "FAILED test_a" : "No." },
  });
  await world.start();
  expect(feedbackOf(world)).toEqual(["", expect.stringContaining("FAILED test_a")]);
});

test("a job that the branch alone requires may skip itself, though a job that it does not need has failed", async () => {
  const world = await startWorld({
    config: { ...requiring(["pytest"]), checks: { required: ["pytest"], mend_unlisted: false } },
    repository: ruleFor("deploy"),
    files: { [CI]: "on: pull_request\njobs: {pytest: {}, links: {}, deploy: {needs: pytest, if: vars.DEPLOY}}" },
    checkNames: ["pytest", "links", "deploy"],
    needs: { deploy: ["pytest"] },
    check: ({ name }) => (name === "deploy" ? SKIPPED : name === "pytest"),
  });
  const { issue, pull } = await world.start();
  expect(await pull.merged()).toBe(true);
  expect(await issue.status()).toContain("`deploy` was skipped");
  expect((await pull.fromLegion()).join()).toContain("`links` is not required, but");
  expect(world.runs()).toHaveLength(1);
});

test("a job that is skipped on `pull_request` is judged by its run on `push`", async () => {
  const world = await startWorld({
    config: requiring(["test"]),
    checkNames: ["test"],
    startsOnPush: () => true,
    check: ({ event, read }) => (event === "push" ? mended(read) : SKIPPED),
  });
  const { pull } = await world.start();
  expect(feedbackOf(world)).toEqual(["", expect.stringContaining('"test" failed')]);
  expect(await pull.merged()).toBe(true);
});

test.each([
  { path: "NOTES.md", merged: true },
  { path: "src/b.py", merged: false },
])("with no `push` run for a later commit to $path, the earlier pass stands: $merged", async ({ path, merged }) => {
  const world = await startWorld({
    config: requiring([{ name: "test", paths: ["src/**"] }], ["implement", "checks", "approve-merge", "merge"]),
    files: {
      [CI]: "on: {push: {paths: [src/**]}, pull_request: null}\njobs: {test: {if: github.event_name == 'push'}}",
    },
    checkNames: ["test"],
    startsOnPush: (paths) => paths.includes("src/a.py"),
    check: ({ event }) => event === "push" || SKIPPED,
    agents: { implementer: () => ({ summary: "Work.", files: { "src/a.py": "A = 1\n" } }) },
  });
  const { pull } = await world.start();
  await pull.push({ [path]: "More\n" });
  await world.settle();
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(merged);
});

test("a job that passes its time limit ends as cancelled, and its log goes to the implementer", async () => {
  const hung = {
    conclusion: "cancelled",
    timedOut: true,
    log: "test_retry_forever\n##[error]The operation was canceled.",
  };
  const world = await startWorld({
    config: requiring(["pytest"]),
    checkNames: ["pytest"],
    check: ({ read }) => mended(read) || hung,
  });
  const { pull } = await world.start();
  expect(feedbackOf(world)).toEqual(["", expect.stringMatching(/time limit.*test_retry_forever/s)]);
  expect(await pull.merged()).toBe(true);
});

test("the implementer's prompt names the checks with their commands, and the architect's what cannot be changed", async () => {
  const workflow = `on: {pull_request: {paths-ignore: [docs/**]}}
jobs:
  tests:
    name: Python \${{ matrix.python }}
    strategy: {matrix: {python: ["3.12", "3.13"]}}
    steps: [{uses: actions/checkout@v5}, {run: "tox -e py\${{ matrix.python }}"}]
  typing: {steps: [{run: mypy ., working-directory: src}]}
  deploy: {if: "github.ref == 'refs/heads/main'", steps: [{run: ship-it}]}`;
  const world = await startWorld({
    config: requiring(["Python 3.12", "Python 3.13"], ["implement", "checks"]),
    repository: ruleFor("licence"),
    files: { [CI]: workflow },
  });
  await world.start();
  const [assignment] = world.runs("implementer");
  const promptOf = (changed) =>
    renderPrompt({ assignment: { ...assignment, ...changed }, briefing: { skill: "", readable: [] }, handBack: "" });
  const prompt = promptOf({});
  expect(prompt).toMatch(
    /licence \(required\).*Python 3.12, Python 3.13 \(required\).*!docs.*tox -e py3.12.*typing.*cd src\s+mypy \./s,
  );
  expect(prompt).not.toMatch(/ship-it|actions.checkout|This step's settings/);
  expect(promptOf({ role: "architect", brief: {} })).toMatch(/# What Legion cannot change.*`\.github\/`.*CODEOWNERS/s);
});

test("the implementer's job is given the linters and type checkers of the required jobs, where they can run alone", async () => {
  const workflow = `on: pull_request
jobs:
  lint:
    defaults: {run: {working-directory: web}}
    steps: [{run: "npm ci && npm run lint"}, {run: npx tsc --noEmit}, {run: "cd api\\nmypy ."}, {run: "eslint $FILES"}]
  spelling: {steps: [{run: flake8}]}`;
  const world = await startWorld({ config: requiring(["lint"], ["implement", "checks"]), files: { [CI]: workflow } });
  await world.start();
  expect(world.runs("implementer")[0].brief.quick_checks).toEqual([
    { run: "npm run lint", directory: "web" },
    { run: "tsc --noEmit", directory: "web" },
  ]);
});
