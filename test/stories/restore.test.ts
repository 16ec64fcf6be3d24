import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { backup } from "../../app/store/backup.ts";
import { linearUser } from "../support/linear-user.ts";
import { dump } from "../support/postgres.ts";
import { REPO, startWorld } from "../support/world.ts";

const work = ({ issue, turn }) => ({ summary: "Work.", files: { [`${issue.title}.py`]: `X = ${turn}\n` } });

/** As the operations page says. Returns the function that puts the copy back. */
async function takeBackup(settings) {
  const [file, live] = [join(settings.dataDir, "../backup.db"), join(settings.dataDir, "legion.db")];
  if (settings.databaseUrl) return dump(settings.databaseUrl, file);
  await backup(settings, file);
  return () => {
    for (const suffix of ["", "-wal", "-shm"]) rmSync(live + suffix, { force: true });
    copyFileSync(file, live);
  };
}

async function restorable({ config, agents } = {}) {
  const world = await startWorld({
    config: { checks: { required: ["pytest"] }, ...config },
    agents: { implementer: work, ...agents },
    checkNames: ["pytest"],
  });
  let putBack: () => unknown;
  return Object.assign(world, {
    async backUp() {
      putBack = await takeBackup(world.sandbox.settings);
    },
    async restore() {
      await world.sandbox.stopApp();
      await putBack();
      await world.sandbox.restartApp();
      await world.sweep();
    },
  });
}

const receiptsOf = async (pull) => (await pull.fromLegion()).filter((body) => body.includes("legion:receipt"));

test("after a restore no merge gets a second receipt or a false one, and no change is written twice", async () => {
  const world = await restorable();
  const [merged, unreceipted] = [await world.start({ title: "merged" }), await world.start({ title: "unreceipted" })];
  const hold = world.hold();
  world.script.agents.implementer = async (given) => {
    await hold.wait(given.worker.job.signal);
    return work(given);
  };
  const [begun, done] = [await world.openIssue({ title: "begun" }), await world.openIssue({ title: "done" })];
  await world.settle();
  await world.backUp();

  hold.release();
  await world.settle();
  const pullOf = async (title) => {
    for (const pull of await world.pulls()) if ((await pull.read()).title === title) return pull;
  };
  for (const title of ["merged", "unreceipted", "done"]) await (await pullOf(title)).say("/legion approve");
  await world.start({ title: "newer" });
  await linearUser(world.linear).createTicket({ title: "ticket" });
  await world.settle();
  // As if the App had died just before it.
  const lost = (await unreceipted.pull.comments()).find(({ body }) => body.includes("legion:receipt"));
  await world.client("admin").rest.issues.deleteComment({ ...REPO, comment_id: lost.id });
  const [first] = await receiptsOf(merged.pull);
  const written = world.runs("implementer").length;
  await world.restore();

  expect(await receiptsOf(merged.pull)).toEqual([first]);
  expect(await receiptsOf(await pullOf("done"))).toHaveLength(1);
  expect(await done.status()).toContain("Legion: merged");
  const [late, ...others] = await receiptsOf(unreceipted.pull);
  expect(others).toEqual([]);
  expect(late).toMatch(/restored from a backup.*"all_gates_passed": true/s);
  expect(late).not.toMatch(/before every gate|not passed|differs/);
  expect((await unreceipted.issue.fromLegion()).join()).not.toContain("moved during the merge");

  expect(await begun.status()).toContain("found after its records were lost");
  expect(world.runs("implementer")).toHaveLength(written);
  expect(await world.pulls()).toHaveLength(6);
  await (await pullOf("newer")).say("/legion reject Once more");
  for (const title of ["begun", "newer", "ticket"]) await (await pullOf(title)).say("/legion approve");
  expect(world.git("show", "main:begun.py", "main:newer.py", "main:ticket.py")).toBe("X = 1\nX = 2\nX = 1\n");
  expect(world.runs("reviewer").map(({ agent }) => agent.family)).not.toContain("north");
});

test("a train that the backup does not know is closed, and its members land", async () => {
  const world = await restorable();
  const tasks = [];
  for (const title of ["a", "b", "c"]) tasks.push(await world.start({ title }));
  await world.push("main", { "a.md": "A\n" });
  const [alone, together] = [world.hold(), world.hold()];
  world.script.check = ({ signal }) => alone.wait(signal);
  for (const { pull } of tasks) await pull.say("/legion approve");
  await world.backUp();
  world.script.check = ({ signal }) => together.wait(signal);
  alone.release();
  await world.settle();
  const stray = (await world.pulls()).at(-1);
  expect(await stray.read()).toMatchObject({ draft: true, state: "open" });

  await world.restore();
  expect((await stray.read()).state).toBe("closed");
  together.release();
  await world.settle();
  for (const { pull } of tasks) expect(await receiptsOf(pull)).toHaveLength(1);
  expect(world.git("branch", "--list", "*train*")).toBe("");
});

test.each([
  [true, /restored from a backup.*"all_gates_passed": true/s],
  [false, /has no record that every gate had passed/],
])("with no ready check, a person's merge gets no false receipt (stop_at_ready: %s)", async (stop_at_ready, words) => {
  const config = { pipeline: ["implement", "approve-merge", "merge"], checks: { ready_check: false } };
  const world = await restorable({ config: { ...config, merge: { stop_at_ready } } });
  const { pull } = await world.start({ title: "mine" });
  await world.backUp();
  if (stop_at_ready) await pull.say("/legion approve");
  await world.sandbox.stopApp();
  await world.client().rest.pulls.merge({ ...REPO, pull_number: pull.number });
  await world.restore();
  expect(await receiptsOf(pull)).toEqual([expect.stringMatching(words)]);
  expect((await receiptsOf(pull)).join()).not.toContain("before every gate");
});

test("a goal takes up its sub-issues, merged or not, and makes none twice", async () => {
  const task = (id, depends_on) => ({ id, title: id, spec: `Write ${id}.`, depends_on, files: [`${id}.py`] });
  const architect = () => ({ summary: "Split.", criteria: ["It works"], tasks: [task("a", []), task("b", ["a"])] });
  const pipeline = ["architect", "approve-requirements", "implement", "approve-merge", "merge"];
  const world = await restorable({ config: { pipeline, checks: {} }, agents: { architect } });
  const { issue } = await world.start({ title: "goal" });
  await world.backUp();
  await issue.say("/legion approve");
  await (await world.pulls()).at(-1).say("/legion approve");
  await world.wait(1);
  await world.restore();

  await (await world.pulls()).at(-1).say("/legion approve");
  const { data } = await world.client().rest.issues.listForRepo({ ...REPO, state: "all", direction: "asc" });
  expect(data.map(({ title, state }) => `${title} ${state}`)).toEqual(
    ["goal", "a", "b", "a", "b"].map((title) => `${title} closed`),
  );
  expect(await issue.status()).toContain("All 2 tasks are merged");
  expect(world.git("show", "main:a.py", "main:b.py")).toBe("X = 1\nX = 1\n");
});
