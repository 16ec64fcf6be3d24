import { randomUUID } from "node:crypto";
import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { ROUTES } from "../../action/protocol/messages.ts";
import { startLegion } from "../../app/legion.ts";
import { backup } from "../../app/store/backup.ts";
import { openBeside } from "../../app/store/open.ts";
import { setSwitch } from "../../app/store/switches.ts";
import { startWorld } from "../support/world.ts";

async function implementer({ run, worker, token, issue }) {
  for (const kind of ["evidence", "session"])
    await worker.call(ROUTES.upload, token, { run, kind, name: "a", base64: "YQ==" });
  return { summary: "Done.", files: { [`${issue.title}.py`]: "1\n" }, usage: { cost_usd: 2 } };
}

const aWorld = () =>
  startWorld({
    config: { pipeline: ["implement", "approve-merge", "merge"] },
    checkNames: [],
    agents: { implementer },
  });

test("a backup of a running App restores it, with its health, metrics and logs", async () => {
  const world = await aWorld();
  const { sandbox, clock } = world;
  const { pull } = await world.start({ title: "one" });
  expect((await fetch(`${sandbox.appUrl}/metrics`)).status).toBe(404);
  const dataDir = join(sandbox.settings.dataDir, "../restored");
  const file = join(dataDir, "legion.db");
  await expect(backup(sandbox.settings, file)).rejects.toThrow("a folder that exists");
  mkdirSync(dataDir);
  await expect(backup({ dataDir }, file)).rejects.toThrow("There is no database");
  expect(await backup(sandbox.settings, file)).toEqual({ file, bytes: statSync(file).size });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  await expect(backup(sandbox.settings, file)).rejects.toThrow("Name a new file");

  await sandbox.stopApp();
  const lines = [];
  const log = pino({}, { write: (line) => lines.push(JSON.parse(line)) });
  const app = await startLegion({ settings: { ...sandbox.settings, dataDir, metricsToken: "letmein" }, clock, log });
  onTestFinished(() => app.stop());
  await app.idle();
  const get = (path, token) => fetch(app.url + path, { headers: { authorization: `Bearer ${token}` } });
  expect([(await get("/healthz")).status, (await get("/readyz")).status]).toEqual([200, 200]);
  expect((await get("/metrics", "letmeout")).status).toBe(401);
  await get("/tasks/acme");
  await get("/acme/shop");
  const metrics = await (await get("/metrics", "letmein")).text();
  expect(metrics.split("\n")).toEqual(
    expect.arrayContaining([
      'legion_tasks{state="open"} 1',
      'legion_tasks_waiting{needs="pull-approval"} 1',
      'legion_runs{status="succeeded"} 1',
      "legion_spend_dollars 2",
      'legion_http_request_seconds_count{route="GET /tasks/*",status="401"} 1',
    ]),
  );
  expect(metrics).not.toMatch(/acme|shop/);

  await pull.comment("/legion approve");
  await expect.poll(async () => (await app.tasks())[0].state, { timeout: 60_000 }).toBe("merged");
  const { id } = world.github.deliveries.findLast(({ payload }) => payload.comment?.body === "/legion approve");
  expect(lines).toContainEqual(expect.objectContaining({ delivery: id, event: "issue_comment", status: 200 }));
  expect(lines).toContainEqual(expect.objectContaining({ delivery: expect.any(String), tasks: [1] }));
  expect(lines).toContainEqual(expect.objectContaining({ task: 1, step: "approve-merge", kind: "pass" }));
});

test("an ended task's sessions and evidence expire, and uninstalling leaves nothing of a repository", async () => {
  const world = await aWorld();
  const { sandbox, github, clock } = world;
  await (await world.start({ title: "one" })).pull.say("/legion approve");
  await world.start({ title: "two" });
  const other = await github.createRepository({ fullName: "else/where", from: { files: { a: "" } } });
  await world.sweep();
  const database = new Database(join(sandbox.settings.dataDir, "legion.db"));
  onTestFinished(() => database.close());
  const column = (query) => database.prepare(query).raw().all().flat();

  await world.wait(29 * 24 * 60);
  expect(column("select task_id from blobs order by 1")).toEqual([1, 1, 1, 2, 2, 2]);
  await world.wait(2 * 24 * 60);
  expect(column("select task_id from blobs")).toEqual([2, 2, 2]);
  expect(column("select cost_usd from runs")).toEqual([2]);
  expect(column("select key from ledger where task_id = 1")).toEqual([expect.stringMatching(/^start:/)]);

  const { db, close } = await openBeside(sandbox.settings.dataDir);
  for (const scope of [{ taskId: 2 }, { repoId: sandbox.repository.id }, { repoId: other.id }])
    await setSwitch({ db, clock, wake() {} }, { scope, state: "paused", by: "admin" });
  await close();
  const { installation } = github.deliveries[0].payload;
  const deliver = async (event, payload) => {
    await github.redeliver({ id: randomUUID(), event, payload: { installation, ...payload } });
    await world.settle();
  };
  const uninstall = () =>
    github.intercept(({ route }) => {
      if (route.endsWith("/installation"))
        return { when: "before", answer: { status: 404, body: { message: "Not Found" } } };
      const none = { status: 200, body: { total_count: 0, repositories: [] } };
      return route === "GET /installation/repositories" ? { when: "before", answer: none } : undefined;
    });
  const removal = { action: "removed", repositories_removed: [{ id: sandbox.repository.id }] };
  await deliver("installation_repositories", removal);
  expect(column("select id from tasks"), "GitHub still lists it, so the event is an old one").toHaveLength(2);

  uninstall();
  await deliver("installation_repositories", removal);
  const general = ["sqlite_sequence", "migrations", "duties"];
  const tables = column("select name from sqlite_master where type = 'table'").filter(
    (name) => !general.includes(name),
  );
  const filled = () => tables.filter((name) => column(`select 1 from "${name}"`).length > 0).sort();
  expect(filled()).toEqual(["inbox", "meta", "repositories", "switches"]);
  expect(column("select scope from switches")).toEqual([`repo:${other.id}`]);
  await deliver("installation", { action: "deleted" });
  expect(filled()).toEqual(["inbox", "meta"]);
  expect(column("select distinct signal from inbox")).toEqual([""]);
});

test("a repository that the sweep no longer finds is asked about once a week, and removed when it is uninstalled", async () => {
  const world = await startWorld({ config: { pipeline: ["architect"] } });
  await world.start();
  const installation = { asked: 0, gone: false };
  const answer = (status, body) => ({ when: "before", answer: { status, body } });
  world.github.intercept(({ route }) => {
    if (route === "GET /installation/repositories") return answer(200, { total_count: 0, repositories: [] });
    if (!route.endsWith("/installation")) return undefined;
    installation.asked++;
    return installation.gone ? answer(404, { message: "Not Found" }) : undefined;
  });
  const afterDays = async (days) => {
    await world.wait(days * 24 * 60);
    await world.sweep();
    return { asked: installation.asked, tasks: (await world.sandbox.app.tasks()).length };
  };
  expect(await afterDays(0)).toEqual({ asked: 0, tasks: 1 });
  expect(await afterDays(8)).toEqual({ asked: 1, tasks: 1 });
  expect(await afterDays(1)).toEqual({ asked: 1, tasks: 1 });
  installation.gone = true;
  expect(await afterDays(7)).toEqual({ asked: 2, tasks: 0 });
});
