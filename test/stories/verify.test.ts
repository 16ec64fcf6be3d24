import { expect, test } from "vitest";
import { ROUTES } from "../../action/protocol/messages.ts";
import { REPO, startWorld } from "../support/world.ts";

const TESTS = "def test_one():\n    assert one() == 1\n";
const HONEST = { "shop.py": "A = 1\n", "test_shop.py": `${TESTS}\n\ndef test_a():\n    assert A == 1\n` };
const SKIPPING = { ...HONEST, "test_shop.py": `@pytest.mark.skip\n${HONEST["test_shop.py"]}` };
const REQUIRED = {
  type: "required_status_checks",
  parameters: { required_status_checks: [{ context: "legion/verify" }], strict_required_status_checks_policy: false },
};

async function open(world, branch, files, { as = "writer" } = {}) {
  const { git, pulls } = world.client(as).rest;
  await git.createRef({ ...REPO, ref: `refs/heads/${branch}`, sha: world.git("rev-parse", "main").trim() });
  await world.push(branch, files);
  await pulls.create({ ...REPO, head: branch, base: "main", title: branch });
  await world.settle();
  return (await world.pulls()).at(-1);
}

/** The conclusions of `legion/verify` on the head, oldest first. */
async function checksOf(world, pull) {
  const query = { ...REPO, ref: await pull.head(), check_name: "legion/verify", filter: "all" };
  const { data } = await world.client().rest.checks.listForRef(query);
  return data.check_runs.toSorted((a, b) => a.id - b.id).map(({ conclusion }) => conclusion);
}

test("a chosen author's every head gets the required check, others' get it on command, and Legion's own merge", async () => {
  const world = await startWorld({
    config: { verify: { authors: ["Writer[bot]"] }, pipeline: ["implement", "merge"] },
    files: { "test_shop.py": TESTS },
    repository: { rules: [REQUIRED] },
    checkNames: [],
  });
  const chosen = await open(world, "agent", SKIPPING);
  const [told] = await chosen.fromLegion();
  expect([await checksOf(world, chosen), told]).toEqual([["failure"], expect.stringContaining("is now marked skip")]);

  // A second pull request for the commit, on a base that holds the weakening already, does not clear the first.
  const { git, pulls } = world.client().rest;
  await git.createRef({ ...REPO, ref: "refs/heads/stack", sha: await chosen.head() });
  await chosen.push({ "notes.md": "Notes\n" });
  await world.settle();
  const { data: twin } = await pulls.create({ ...REPO, head: "agent", base: "stack", title: "Twin" });
  await world.settle();
  expect(await checksOf(world, chosen)).toEqual(["failure", "failure"]);
  await pulls.update({ ...REPO, pull_number: twin.number, state: "closed" });

  // The same finding on the next head is no news, and an acceptance outlives that head.
  await chosen.push({ "shop.py": "A = 1\nB = 2\n" });
  await world.settle();
  expect([await checksOf(world, chosen), (await chosen.fromLegion()).length]).toEqual([["failure"], 1]);
  const [id] = told.match(/\bw[0-9a-f]{9}\b/);
  await chosen.say(`/legion accept ${id} Mine.`, { as: "reader" });
  await chosen.say("/legion accept w000000000 Whatever it is.");
  expect(await checksOf(world, chosen)).toEqual(["failure"]);
  await chosen.say(`/legion accept ${id} The service is retired.`, { as: "admin" });
  expect([await checksOf(world, chosen), world.runs().length]).toEqual([["failure", "success"], 3]);
  expect((await chosen.fromLegion()).at(-1)).toContain("by `admin`: `The service is retired.`");
  await chosen.push({ "shop.py": "A = 1\n" });
  await world.settle();
  await world.sweep();
  expect([await checksOf(world, chosen), world.runs().map(({ role }) => role)]).toEqual([
    ["success"],
    Array(4).fill("prover"),
  ]);

  const other = await open(world, "tidy", { "shop.py": "import os\n" }, { as: "admin" });
  expect([await checksOf(world, other), await other.fromLegion()]).toEqual([["neutral"], []]);
  await other.say("/legion verify");
  expect((await other.fromLegion()).join()).toMatch(/No new or changed test covers shop.py.*verify --refactor/s);
  await other.say("/legion verify --refactor");
  expect(await checksOf(world, other)).toEqual(["neutral", "failure", "success"]);
  expect(world.runs().at(-1).brief.old).toMatchObject({ whole: [{ command: "pytest" }], whole_if_quick: false });

  const { pull: own } = await world.start();
  expect([await own.merged(), await checksOf(world, own)]).toEqual([true, ["success"]]);
});

test("a fork's tests run only on a writer's command, for that commit, in a job that holds no secret", async () => {
  const world = await startWorld({
    config: { verify: { authors: ["*"] }, setup: ["pip install ."], setup_secrets: ["INDEX"] },
    files: { "test_shop.py": TESTS },
    checkNames: [],
  });
  // The sandbox has no forks, so the App is told that this branch lies in one.
  let answer = null;
  world.github.intercept(({ route, caller }) =>
    caller === "app" && route.endsWith("/pulls/{pull_number}") && answer ? { when: "before", answer } : undefined,
  );
  const asFork = async (pull, more) => {
    const data = await pull.read();
    answer = { status: 200, body: { ...data, head: { ...data.head, repo: { ...data.head.repo, id: 999, ...more } } } };
  };
  const undo = world.github.filterDeliveries(() => false);
  const pull = await open(world, "theirs", HONEST);
  undo();
  await asFork(pull);
  await world.sweep();
  await world.sweep();
  await pull.say("/legion verify", { as: "reader" });
  expect([await checksOf(world, pull), world.runs()]).toEqual([["failure"], []]);
  expect((await pull.fromLegion())[0]).toContain("its tests have not run");

  await asFork(pull, { pushed_at: new Date(world.clock.now() + 60_000).toISOString() });
  await pull.say("/legion verify");
  expect([(await pull.fromLegion()).at(-1), world.runs()]).toEqual([expect.stringContaining("pushed to after"), []]);

  await asFork(pull);
  await pull.review("COMMENT", { body: "/legion verify", commit_id: world.git("rev-parse", "main").trim() });
  await world.settle();
  expect([(await pull.fromLegion()).filter((body) => body.includes("pushed to after")).length, world.runs()]).toEqual([
    2,
    [],
  ]);

  // A worker.yml from before there was a job for forks passes the secrets to every job.
  await pull.say("/legion verify");
  expect([(await pull.fromLegion()).at(-1), world.runs()]).toEqual([expect.stringContaining("holds no secret"), []]);

  const gate = world.hold();
  const given = [];
  world.script.work = async ({ job, call, mint }) => {
    const { body } = await call(ROUTES.claim, await mint(), { job: job.inputs.job, providers: [], secretless: true });
    given.push({ job: job.inputs.job, ...body.assignment });
    await gate.wait(job.signal);
    const run = (outcome) => ({ outcome, command: "pytest", output: "" });
    const result = { summary: "", suites: [{ head: run("passed"), base: run("failed") }] };
    await call(ROUTES.report, body.token, {
      run: body.assignment.run,
      usage: {},
      outcome: "finished",
      result,
      changes: [],
    });
    return { conclusion: "success", log: "" };
  };
  await pull.say("/legion verify");
  gate.release();
  await world.settle();
  const checkout = { sha: await pull.head() };
  expect(given).toMatchObject([{ job: expect.stringMatching(/^fork-/), checkout, setup: { secrets: [] } }]);
  expect((await checksOf(world, pull)).at(-1)).toBe("success");

  const quiet = world.github.filterDeliveries(() => false);
  await pull.push({ "shop.py": "import os\nA = 1\n" });
  await asFork(pull);
  quiet();
  await world.client().rest.pulls.update({ ...REPO, pull_number: pull.number, title: "Theirs, again" });
  await world.settle();
  expect([await checksOf(world, pull), given.length]).toEqual([["failure"], 1]);
});
