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

test("while the base keeps moving a pull request gives way, and a move during the merge itself is reported", async () => {
  const { world, tasks } = await startTasks({
    titles: ["slow", "quick"],
    config: { ...config, merge: { updates_per_turn: 1 } },
  });
  const [slow, quick] = tasks;
  const [first, second] = [world.hold(), world.hold()];
  world.script.check = ({ sha, signal }) => (world.files(sha).includes("quick") ? second : first).wait(signal);
  await world.push("main", { "a.md": "A\n" });
  for (const { pull } of tasks) await pull.say("/legion approve");
  await world.push("main", { "b.md": "B\n" });
  first.release();
  await world.settle();
  expect(await slow.issue.status()).toMatch(/behind 1 other. It gave way, as `main` keeps moving/);

  const stop = world.github.intercept(async ({ caller, route }) => {
    if (caller !== "app" || !route.endsWith("/pulls/{pull_number}/merge")) return;
    stop();
    await world.push("main", { "c.md": "C\n" });
  });
  second.release();
  await world.settle();
  expect((await quick.issue.fromLegion()).join()).toContain("`main` moved during the merge");
  expect((await quick.pull.fromLegion()).join()).toContain('"base": "moved"');
  expect((await slow.pull.fromLegion()).join()).toContain('"base": "as-checked"');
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
