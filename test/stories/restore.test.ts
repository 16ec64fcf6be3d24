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

test("with no ready check to go by, the receipt of a person's merge claims only what is on record", async () => {
  const config = { pipeline: ["implement", "approve-merge", "merge"], checks: { ready_check: false } };
  const world = await restorable({ config: { ...config, merge: { stop_at_ready: true } } });
  const { pull } = await world.start({ title: "mine" });
  await world.backUp();
  await pull.say("/legion approve");
  await world.sandbox.stopApp();
  await world.client().rest.pulls.merge({ ...REPO, pull_number: pull.number });
  await world.restore();
  expect(await receiptsOf(pull)).toEqual([expect.stringContaining("has no record that every gate had passed")]);
});

test("a goal takes up the sub-issues that it had made for the same work, merged or edited, and no others", async () => {
  let last = "c";
  const task = (id, title, depends_on) => ({ id, title, spec: `Write ${title}.`, depends_on, files: [`${title}.py`] });
  const tasks = () => [task("t1", "a", []), task("t2", "b", ["t1"]), task("t3", last, ["t2"])];
  const world = await restorable({
    config: { pipeline: ["architect", "approve-requirements", "implement", "merge"], graph: { rescope: false } },
    agents: { architect: () => ({ summary: "Split.", criteria: ["It works"], tasks: tasks() }) },
  });
  const { issues } = world.client().rest;
  const listed = async () =>
    (await issues.listForRepo({ ...REPO, state: "all", direction: "asc" })).data.filter((one) => !one.pull_request);
  const hold = world.hold();
  world.script.agents.implementer = async (given) => {
    if (given.issue.title === "b") await hold.wait(given.worker.job.signal);
    return work(given);
  };
  await world.backUp();
  const { issue } = await world.start({ title: "goal" });
  await issue.say("/legion approve");
  const { number, body } = (await listed()).find(({ title }) => title === "b");
  await issues.update({ ...REPO, issue_number: number, body: `${body}\n\nKeep the old API.` });
  last = "d";
  hold.release();
  await world.settle();
  await world.restore();

  await issue.say("/legion approve");
  const now = await listed();
  expect(now.map(({ title }) => title)).toEqual(["goal", "a", "b", "c", "d"]);
  expect(await issue.status()).toContain(`1 of 3 tasks merged.\n\n**What you can do:** Look at [#${number}]`);
  expect(now[2].body).toContain("Keep the old API.");
  expect(world.runs("implementer").filter((run) => run.issue.title === "a")).toHaveLength(1);
});
