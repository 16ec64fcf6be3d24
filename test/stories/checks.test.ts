import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const pipeline = ["implement", "checks", "merge"];

/** Reports a check run on the pull request's head, as GitHub Actions. With no conclusion it is still running. */
async function report(world, pull, name, conclusion) {
  const state = conclusion ? { conclusion } : { status: "in_progress" };
  const check = { ...REPO, name, head_sha: await pull.head(), ...state };
  const { data } = await world.client("ci").rest.checks.create(check);
  await world.settle();
  return data;
}

test("a failing check goes back with its log, with no review posted, for three rounds and then on `/legion retry`", async () => {
  const noise = (word) => Array.from({ length: 5000 }, (_, line) => `${word} package ${line}`);
  const failure = {
    conclusion: "failure",
    log: [...noise("Downloading"), "FAILED test_greet.py::test_name - AssertionError", ...noise("Removing")].join("\n"),
    annotations: [{ path: "greet.py", line: 2, message: "The name is missing" }],
  };
  const check = ({ name, read }) => name !== "pytest" || read("greet.py").includes("version 5") || failure;
  const world = await startWorld({ check });
  const { issue, pull } = await world.start();

  const [first, second, ...rest] = world.runs("implementer");
  const feedback = second.feedback.join("\n");
  expect(first.feedback).toEqual([]);
  expect(feedback).toContain("FAILED test_greet.py::test_name - AssertionError");
  expect(feedback).toContain("greet.py:2: The name is missing");
  expect(feedback).not.toContain("Downloading package 2500");
  expect(feedback).not.toContain("ruff");
  expect(rest).toHaveLength(2);
  expect(await pull.reviews()).toEqual([]);
  expect(await issue.status()).toMatch(/needs a person at `checks`.*`pytest` failed.*\/legion retry/s);

  const soFar = world.runs().length;
  await world.sweep();
  expect(world.runs()).toHaveLength(soFar);

  await issue.say("/legion retry");
  expect(world.runs("reviewer").at(-1).checkout.sha).toBe(await pull.head());
  expect(await issue.status()).toContain("waiting for approval at `approve-merge`");
  expect(await world.pulls()).toHaveLength(1);
});

test("while the checks cannot be read Legion waits and says so, then escalates, then goes on", async () => {
  const world = await startWorld({ config: { pipeline } });
  const mend = world.github.intercept(({ caller, route }) =>
    caller === "app" && route.endsWith("/commits/{ref}/check-runs")
      ? { when: "before", answer: { status: 500, body: { message: "Server Error" } } }
      : undefined,
  );
  const { issue, pull } = await world.start();
  expect(await issue.status()).toMatch(/working at `checks`.*could not read/s);

  await world.wait(31);
  expect(await issue.status()).toContain("needs a person at `checks`");
  expect(await pull.merged()).toBe(false);

  mend();
  await world.wait(6);
  expect(await pull.merged()).toBe(true);
  expect(world.runs()).toHaveLength(1);
});

test("an absent, skipped or neutral check waits, and past the deadline the ones that appeared are named", async () => {
  const world = await startWorld({ config: { pipeline }, checkNames: ["ruff", "pyright", "unit-tests"] });
  const { issue, pull } = await world.start();
  expect(await issue.status()).toMatch(/working at `checks`.*Waiting for `pytest`/s);

  await world.wait(16);
  expect(await issue.status()).toMatch(/needs a person at `checks`.*`pytest`.*did appear.*`unit-tests`/s);

  for (const conclusion of ["skipped", "neutral", "action_required"]) {
    await report(world, pull, "pytest", conclusion);
    expect(await issue.status()).toContain(conclusion);
    expect(await pull.merged()).toBe(false);
  }

  await report(world, pull, "pytest", "success");
  expect(await pull.merged()).toBe(true);
  expect(world.runs()).toHaveLength(1);
});

test("a cancelled check is run again once, and costs no fix attempt", async () => {
  const cancelled = { conclusion: "cancelled", log: "The operation was canceled." };
  const ends = [cancelled, true, cancelled, cancelled, true];
  const world = await startWorld({
    config: { pipeline },
    check: ({ name }) => name !== "pytest" || ends.shift(),
  });
  const once = await world.start();
  expect(await once.pull.merged()).toBe(true);
  expect(world.runs()).toHaveLength(1);

  world.script.agents.implementer = () => ({ summary: "Add wave.", files: { "wave.py": "WAVE = 1\n" } });
  const twice = await world.start({ title: "Wave" });
  expect(await twice.issue.status()).toMatch(/needs a person at `checks`.*`pytest` was cancelled twice/s);
  expect(await twice.pull.merged()).toBe(false);
  expect(ends).toEqual([true]);
  expect(world.runs()).toHaveLength(2);
});

test("the newest attempt of a check decides, whether the older one passed or failed", async () => {
  const world = await startWorld({ config: { pipeline, checks: { required: ["ruff", "pytest"] } }, checkNames: [] });
  const { pull } = await world.start();
  const finish = async ({ id }) => {
    await world.client("ci").rest.checks.update({ ...REPO, check_run_id: id, conclusion: "success" });
    await world.settle();
  };

  await report(world, pull, "ruff", "success");
  const ruffAgain = await report(world, pull, "ruff");
  await report(world, pull, "pytest", "failure");
  await report(world, pull, "pytest", "success");
  expect(await pull.merged()).toBe(false);

  await finish(ruffAgain);
  expect(await pull.merged()).toBe(true);
  expect(world.runs()).toHaveLength(1);
});

test("every leg of a matrix counts as the required check, and a check of another name does not", async () => {
  const world = await startWorld({
    config: { pipeline, checks: { required: ["pytest"], mend_unlisted: false } },
    checkNames: ["ci / pytest (3.12)", "ci / pytest (3.13)", "ci / pytest-docs"],
    check: ({ name, read }) =>
      name.endsWith("(3.12)") || (name.endsWith("(3.13)") && read("greet.py").includes("version 2")),
  });
  const { pull } = await world.start();
  expect(world.runs().map((run) => run.feedback)).toEqual([
    [],
    expect.arrayContaining([expect.stringContaining("ci / pytest (3.13)")]),
  ]);
  expect(await pull.merged()).toBe(true);
});

test("only the configured producer counts, for check runs and statuses, and the branch's own checks are required too", async () => {
  const required = ["pytest", { name: "deploy", user: "admin" }, { name: "eslint", paths: ["web"] }];
  const requires = (context) => [
    { type: "required_status_checks", parameters: { required_status_checks: [{ context }] } },
  ];
  const world = await startWorld({
    config: { pipeline, checks: { required } },
    repository: { rules: requires("licence"), hiddenRules: requires("audit") },
    checkNames: [],
  });
  const { issue, pull } = await world.start();
  const post = async (as, context, state, description) => {
    const status = { ...REPO, sha: await pull.head(), context, state, description };
    await world.client(as).rest.repos.createCommitStatus(status);
    await world.settle();
  };

  await post("writer", "pytest", "success");
  await post("writer", "deploy", "failure");
  await report(world, pull, "deploy", "success");
  expect(await issue.status()).toContain("Waiting for `pytest`, `deploy`, `licence` and `audit`");
  expect(await issue.status()).toContain("The `pytest` from `writer` does not count.");
  expect(world.runs()).toHaveLength(1);

  await post("admin", "deploy", "error", "No such bucket");
  expect(world.runs().at(-1).feedback.join()).toContain("No such bucket");

  await report(world, pull, "pytest", "success");
  await post("admin", "deploy", "success");
  await post("writer", "licence", "success");
  expect(await issue.status()).toContain("Waiting for `audit`");
  await post("ci", "audit", "success");
  expect(await pull.merged()).toBe(true);
  expect(await issue.status()).toContain("`eslint` is not applicable");
});

test("a failure that the base shares pauses every task, until one is told to mend it", async () => {
  const world = await startWorld({
    config: { pipeline, checks: { required: ["pytest"] } },
    repository: { ciOnPush: true },
    files: { "state.py": "fine\n" },
    checkNames: ["pytest"],
    check: ({ read }) => !read("state.py").includes("broken"),
    agents: {
      implementer: ({ issue, feedback }) => ({
        summary: "Work.",
        files: feedback.length > 0 ? { "state.py": "mended\n" } : { [`${issue.title}.py`]: "X = 1\n" },
      }),
    },
  });
  await world.push("main", { "state.py": "broken\n" });
  const tasks = [await world.start({ title: "one" }), await world.start({ title: "two" })];
  for (const { issue } of tasks) expect(await issue.status()).toMatch(/Paused: `pytest` fails on the base.*retry/s);
  expect(world.runs()).toHaveLength(2);

  await tasks[1].issue.say("/legion retry");
  expect(
    world
      .runs()
      .slice(2)
      .map(({ issue, feedback }) => [issue.title, feedback.join()]),
  ).toEqual([["two", expect.stringContaining("fails on the base branch too")]]);
  for (const { pull } of tasks) expect(await pull.merged()).toBe(true);
});
