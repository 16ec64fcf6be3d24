import { expect, test } from "vitest";
import { Refusal } from "../../app/sandbox/github/replies.ts";
import { writeMeta } from "../../app/store/meta.ts";
import { openBeside } from "../../app/store/open.ts";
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
  const { world, tasks } = await startTasks({
    titles: ["first", "left", "other", "right", "last"],
    checkNames: ["build", "pytest"],
    needs: { pytest: ["build"] },
  });
  const [, left, other, right] = tasks;
  // What fails is not required itself, and keeps the required job from running.
  await queueUp(world, tasks, ({ sha }) => !world.clash(sha));

  expect(world.files("main")).toEqual(["first", "last", "left", "other"]);
  expect(await right.issue.status()).toContain("They cannot both be in");
  const [failed, passed] = (await world.pulls()).slice(tasks.length);
  expect((await failed.fromLegion()).join()).toContain("`build` did not pass");
  const train = { number: passed.number, pulls: [left.pull.number, other.pull.number], checks: ["pytest"] };
  for (const task of [left, other]) expect(await mergeOf(task)).toMatchObject({ base: "train", train });
  expect(await passed.read()).toMatchObject({ draft: true, state: "closed", merged: false });
  expect(world.git("branch", "--list", "*train*")).toBe("");
});

test("the receipt claims no CI for a train that no check applies to", async () => {
  const checks = { required: [{ name: "pytest", paths: ["first.py"] }] };
  const { world, tasks } = await startTasks({ titles: ["first", "one", "two"], config: { ...config, checks } });
  await queueUp(world, tasks, () => true);
  expect(await receiptOf(tasks[2])).toMatch(/No check was required of .* in the merge train/);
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

test("a train forms around a member that cannot be read, goes on after a failed write, and waits for its own", async () => {
  const { world, tasks } = await startTasks({ titles: ["first", "one", "unread", "two"] });
  const [, one, unread, two] = tasks;
  const blind = async ({ pull }) => {
    const head = await pull.head();
    const fault = { when: "before", answer: { status: 502 } };
    const mend = world.github.intercept(({ url }) => (url.includes(`${head}/check-runs`) ? fault : undefined));
    await pull.say("/legion why");
    return mend;
  };
  const [alone, together] = [world.hold(), world.hold()];
  await world.push("main", { "a.md": "A\n" });
  world.script.check = ({ signal }) => alone.wait(signal);
  for (const { pull } of tasks) await pull.say("/legion approve");
  await blind(unread);
  const added = [];
  world.github.intercept(({ url, body }) =>
    url.endsWith("/merges") && added.push(body.head) === 2 ? { when: "after", answer: "drop" } : undefined,
  );
  world.script.check = ({ signal }) => together.wait(signal);
  alone.release();
  await world.settle();
  expect(added).toEqual([await one.pull.head(), await two.pull.head(), await two.pull.head()]);

  const mend = await blind(two);
  together.release();
  await world.settle();
  expect(await one.issue.status()).toContain(`has passed, and waits for #${two.pull.number}`);
  mend();
  for (const minutes of [1, 1]) await world.wait(minutes);
  expect(await mergeOf(two)).toMatchObject({ base: "train", train: { pulls: [one.pull.number, two.pull.number] } });
});

const upToDate = {
  type: "required_status_checks",
  parameters: { required_status_checks: [{ context: "pytest" }], strict_required_status_checks_policy: true },
};

async function remember({ sandbox }, state) {
  const store = await openBeside(sandbox.settings.dataDir, sandbox.settings);
  await writeMeta(store.db, `merge-queue:${sandbox.repository.id}:`, JSON.stringify(state));
  await store.close();
}

const onTrains = (end) => (world) => (given) =>
  world.git("log", "--format=%s", given.sha).includes("merge train") ? end : true;

/** GitHub's answer to each of the App's requests about a train at this route. */
const refusing = (route, status, message) => (world) =>
  void world.github.intercept(({ caller, route: asked, url, body }) =>
    caller === "app" && route.test(asked) && `${url} ${JSON.stringify(body)}`.includes("train-")
      ? { when: "before", answer: new Refusal(status, message).reply }
      : undefined,
  );

test.each([
  { when: "a ruleset wants branches up to date", repository: { rules: [upToDate] }, says: "up to date", trains: 0 },
  { when: "classic protection does", repository: { hiddenRules: [upToDate] }, says: "up to date", trains: 0 },
  {
    when: "a rule forbids the branch",
    setUp: refusing(/^POST .*refs$/, 422, "Reference update failed"),
    says: "GitHub refused a merge train",
    trains: 0,
  },
  {
    when: "a rule forbids merge commits on it",
    setUp: refusing(/merges$/, 409, "Repository rule violations found\n\nThis branch must not contain merge commits."),
    says: "must not contain merge commits",
    trains: 0,
  },
  { when: "CI skips trains", setUp: onTrains({ conclusion: "skipped", log: "" }), says: "did not run", trains: 2 },
  { when: "every train fails", setUp: onTrains(false), failed: 7, says: "8 merge trains in a row", trains: 1 },
])("where $when, changes land one at a time, and Legion says once what would be faster", async (row) => {
  const { world, tasks } = await startTasks({ titles: ["a", "b", "c"], repository: row.repository });
  if (row.failed) await remember(world, { failures: row.failed });
  await queueUp(world, tasks, row.setUp?.(world) ?? (() => true));

  expect(world.files("main")).toEqual(["a", "b", "c"]);
  for (const task of tasks) expect(await mergeOf(task)).toMatchObject({ base: "as-checked" });
  expect(await world.pulls()).toHaveLength(3 + row.trains);
  expect(world.git("branch", "--list", "*train*")).toBe("");
  const said = (await Promise.all(tasks.map(({ pull }) => pull.fromLegion()))).flat();
  expect(said.filter((body) => body.includes("What would be faster"))).toEqual([expect.stringContaining(row.says)]);
});

test("where drafts are refused and branches cannot be deleted, an ordinary pull request carries the train", async () => {
  const { world, tasks } = await startTasks({ titles: ["a", "b", "c"] });
  refusing(/^DELETE/, 422, "Cannot delete this branch")(world);
  world.github.intercept(({ body }) => {
    const message = "Draft pull requests are not supported in this repository.";
    return body?.draft ? { when: "before", answer: new Refusal(422, message).reply } : undefined;
  });
  await queueUp(world, tasks, () => true);
  expect(await mergeOf(tasks[2])).toMatchObject({ base: "train" });
  expect(await (await world.pulls())[3].read()).toMatchObject({ draft: false, state: "closed", merged: false });
});

test("a train on which CI never starts is given up", async () => {
  const { world, tasks } = await startTasks({ titles: ["a", "b", "c"] });
  world.github.intercept(({ method, url, body }) => {
    if (method === "POST" && /\/(pulls|merges)$/.test(url))
      world.script.checkNames = JSON.stringify(body).includes("train-") ? [] : ["pytest"];
  });
  await queueUp(world, tasks, () => true);
  expect(world.files("main")).toEqual(["a"]);
  for (const minutes of [16, 16]) await world.wait(minutes);
  expect(world.files("main")).toEqual(["a", "b", "c"]);
  expect((await tasks[1].pull.fromLegion()).join()).toContain("Have CI run for Legion's `train-` branches");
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
