import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const config = { pipeline: ["implement", "checks", "approve-merge", "merge"], checks: { required: ["pytest"] } };

/** Each task adds a file of its own name. Asked to mend it, it gives up. */
const agents = {
  implementer: ({ issue, feedback }) =>
    feedback.length > 0
      ? { escalation: { blocker: "They cannot both be in." } }
      : { summary: "Work.", files: { [`${issue.title}.py`]: "X = 1\n" } },
};

async function startTasks({ titles, ...options }) {
  const world = await startWorld({ config, agents, checkNames: ["pytest"], ...options });
  world.files = (sha) => world.git("ls-tree", "--name-only", sha).match(/\w+(?=\.py)/g) ?? [];
  world.clash = (sha) => ["left", "right"].every((name) => world.files(sha).includes(name));
  const tasks = [];
  for (const title of titles) tasks.push(await world.start({ title }));
  return { world, tasks };
}

test("two changes that fail together never both land, and only the next in line is updated", async () => {
  const { world, tasks } = await startTasks({ titles: ["left", "right", "other"] });
  const [left, right, other] = tasks;
  const waiting = await other.pull.head();
  const hold = world.hold();
  world.script.check = async ({ sha, signal }) => {
    await hold.wait(signal);
    return !world.clash(sha);
  };
  for (const { pull } of tasks) await pull.say("/legion approve");
  expect(await left.pull.merged()).toBe(true);
  expect(await other.issue.status()).toContain("In the merge queue, behind 1 other");
  expect(await other.pull.head()).toBe(waiting);

  hold.release();
  await world.settle();
  expect(await right.issue.status()).toContain("They cannot both be in");
  expect(world.files("main")).toEqual(["left", "other"]);
});

const receiptOf = async ({ pull }) => (await pull.fromLegion()).find((body) => body.includes("legion:receipt"));
const mergeOf = async (task) => JSON.parse(/```json\n(.*)\n```/s.exec(await receiptOf(task))[1]).merge;

/** Approves them all while the first is tested with a new base, so that the others are ready together. */
async function queueUp(world, tasks, check) {
  await world.push("main", { "a.md": "A\n" });
  const hold = world.hold();
  world.script.check = ({ signal }) => hold.wait(signal);
  for (const { pull } of tasks) await pull.say("/legion approve");
  world.script.check = check;
  hold.release();
  await world.settle();
}

test("a failing train is split: the others land, and of two that fail together only one", async () => {
  const { world, tasks } = await startTasks({ titles: ["first", "left", "other", "right", "last"] });
  const [, left, other, right] = tasks;
  await queueUp(world, tasks, ({ sha }) => !world.clash(sha));

  expect(world.files("main")).toEqual(["first", "last", "left", "other"]);
  expect(await right.issue.status()).toContain("They cannot both be in");
  const [failed, passed] = (await world.pulls()).slice(tasks.length);
  expect((await failed.fromLegion()).join()).toContain("`pytest` did not pass");
  const train = { number: passed.number, pulls: [left.pull.number, other.pull.number] };
  for (const task of [left, other]) expect(await mergeOf(task)).toMatchObject({ base: "train", train });
  expect(await passed.read()).toMatchObject({ draft: true, state: "closed", merged: false });
  expect(world.git("branch", "--list", "*train*")).toBe("");
});

test("a train that loses a member lands nothing, and the next one lands past an unrelated commit", async () => {
  const { world, tasks } = await startTasks({ titles: ["first", "one", "two", "three"] });
  const [, one, two, three] = tasks;
  const hold = world.hold();
  await queueUp(world, tasks, ({ signal }) => hold.wait(signal));
  expect(await two.issue.status()).toContain("In the merge train");
  await three.pull.say("/legion cancel");
  const theirs = await world.push("main", { "b.md": "B\n" });
  hold.release();
  await world.settle();

  const train = { pulls: [one.pull.number, two.pull.number] };
  for (const task of [one, two])
    expect(await mergeOf(task)).toMatchObject({ base: "past-unrelated", train, landed_past: { commits: [theirs] } });
  expect(await receiptOf(two)).toContain("It landed past 1 unrelated commit");
});

test("where branches must be up to date there is no train, and Legion says once what would be faster", async () => {
  const parameters = { required_status_checks: [{ context: "pytest" }], strict_required_status_checks_policy: true };
  const repository = { rules: [{ type: "required_status_checks", parameters }] };
  const { world, tasks } = await startTasks({ titles: ["a", "b", "c", "d"], repository });
  await queueUp(world, tasks, () => true);
  expect(world.files("main")).toEqual(["a", "b", "c", "d"]);
  expect(await world.pulls()).toHaveLength(4);
  const said = (await Promise.all(tasks.map(({ pull }) => pull.fromLegion()))).flat();
  expect(said.filter((body) => body.includes("What would be faster"))).toHaveLength(1);
});

test.each([
  { why: "may import", merge: {}, arrives: { "user.py": "import slow, quick\n" } },
  { why: "The config forbids", merge: { land_past_unrelated: false }, arrives: { "b.md": "B\n" } },
])("a base that cannot be landed past is told of once, and gets no CI until it is quiet: $why", async (row) => {
  const merge = { updates_per_turn: 1, ...row.merge };
  const { world, tasks } = await startTasks({ titles: ["slow", "quick"], config: { ...config, merge } });
  const hold = world.hold();
  let runs = 0;
  world.script.check = ({ signal }) => hold.wait(signal, runs++);
  await world.push("main", { "a.md": "A\n" });
  for (const { pull } of tasks) await pull.say("/legion approve");
  await world.push("main", row.arrives);
  const before = runs;
  hold.release();
  await world.settle();

  const said = (await Promise.all(tasks.map(({ issue }) => issue.fromLegion()))).flat();
  const alarms = said.filter((body) => body.includes("legion:escalation"));
  expect(alarms).toEqual([expect.stringMatching(new RegExp(`@writer.*${row.why}.*merge queue`, "s"))]);
  expect(runs).toBe(before);
  for (const minutes of [11, 11, 11]) await world.wait(minutes);
  expect(world.files("main")).toEqual(expect.arrayContaining(["quick", "slow"]));
});

test("a move of the base during the merge itself is reported", async () => {
  const { world, tasks } = await startTasks({ titles: ["quick"] });
  const stop = world.github.intercept(async ({ caller, route }) => {
    if (caller !== "app" || !route.endsWith("/pulls/{pull_number}/merge")) return;
    stop();
    await world.push("main", { "c.md": "C\n" });
  });
  await tasks[0].pull.say("/legion approve");
  expect((await tasks[0].issue.fromLegion()).join()).toContain("`main` moved during the merge");
  expect(await mergeOf(tasks[0])).toMatchObject({ base: "moved" });
});

test("GitHub's merge queue gets Legion's check on each group; a rejection or a failing group keeps a change out", async () => {
  const required_status_checks = [{ context: "pytest" }, { context: "legion/ready" }];
  const rules = [{ type: "merge_queue" }, { type: "required_status_checks", parameters: { required_status_checks } }];
  const { world, tasks } = await startTasks({ titles: ["left", "right", "other"], repository: { rules } });
  const [left, right, other] = tasks;
  const [first, second] = [world.hold(), world.hold()];
  world.script.check = async ({ sha, signal }) => {
    await (world.clash(sha) ? second : first).wait(signal);
    return !world.clash(sha);
  };
  for (const { pull } of tasks) await pull.say("/legion approve");
  for (const { issue } of tasks) expect(await issue.status()).toContain("In GitHub's merge queue");
  expect(world.git("branch", "--list", "gh-readonly-queue/*").trim().split("\n")).toHaveLength(3);
  await other.pull.say("/legion reject Not this one");

  for (const hold of [first, second]) {
    hold.release();
    await world.settle();
  }
  expect(world.files("main")).toEqual(["left"]);
  const onGroup = await world.client().rest.checks.listForRef({ ...REPO, ref: "main", check_name: "legion/ready" });
  expect(onGroup.data.check_runs).toMatchObject([{ conclusion: "success" }]);
  expect(await left.issue.status()).toContain("Legion: merged");
  expect(await right.issue.status()).toContain("They cannot both be in");
  const dropped = world.github.deliveries.filter(({ payload }) => payload.action === "dequeued");
  expect(dropped.map(({ payload }) => [payload.number, payload.reason])).toEqual([
    [other.pull.number, "MANUAL"],
    [right.pull.number, "CI_FAILURE"],
  ]);
});
