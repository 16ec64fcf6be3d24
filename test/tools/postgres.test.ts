import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { sql } from "kysely";
import { pino } from "pino";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { HOUR, MINUTE } from "../../app/clock.ts";
import { movableClock } from "../../app/sandbox/movable-clock.ts";
import { addEvents, nextEventDue, renewEvent, takeEvents } from "../../app/store/inbox.ts";
import { onDuty } from "../../app/store/replica.ts";
import { baseline, contentsOf, place } from "../store/places.ts";
import { letter, start, storeSuite } from "../store/suite.ts";
import { bundledCommand } from "../support/build.js";
import { freePort, startPostgres } from "../support/postgres.ts";

const PATIENCE = { timeout: 60_000, interval: 100 };

let server: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server?.stop());
const onPostgres = async () => place(await server.createDatabase());

async function legion({ dataDir, databaseUrl }, ...args) {
  const options = { cwd: dataDir, env: { LEGION_DATA_DIR: dataDir, DATABASE_URL: databaseUrl } };
  const run = promisify(execFile)(process.execPath, [await bundledCommand(), ...args], options);
  const { code = 0, stdout, stderr } = await run.catch((failure) => failure);
  return { code, stdout, stderr };
}

describe("SQLite", () => storeSuite(() => place()));
describe("PostgreSQL", () => storeSuite(onPostgres));

test("letters on one topic wait for the replica that reads one, until it has gone quiet", async () => {
  const [one, other] = await (await onPostgres()).replicas();
  const take = async (db, now, most = 9) => (await takeEvents(db, { now, most })).map(({ id }) => id);
  const letters = [letter("label", "#1", 1), letter("command", "#1", 2), letter("unrelated", "#2", 3)];
  await one.insertInto("inbox").values(letters).execute();
  expect(await take(one, 5, 1)).toEqual(["label"]);
  expect(await take(other, 5)).toEqual(["unrelated"]);
  expect(await nextEventDue(other, 5)).toBeGreaterThan(5);
  expect(await take(other, MINUTE)).toEqual(["label", "command", "unrelated"]);
  await expect(renewEvent({ db: one, clock: movableClock() }, "label")).rejects.toThrow("new reader");
});

test("one replica does a duty, and another takes it over when its time has passed", async () => {
  const dbs = await (await onPostgres()).replicas();
  const clock = movableClock();
  const sweep = (db) => onDuty({ db, clock }, { name: "sweep", everyMs: HOUR }, async () => db);
  const [sweeper, ...more] = (await Promise.all(dbs.map(sweep))).filter(Boolean);
  expect(more).toEqual([]);
  const other = dbs.find((db) => db !== sweeper);
  clock.advance(HOUR / 2);
  expect(await sweep(other)).toBeUndefined();
  clock.advance(HOUR);
  expect(await sweep(other)).toBe(other);
});

test("a replica that freezes inside a transaction loses it, and webhooks are stored meanwhile", async () => {
  const [frozen, other] = await (await onPostgres()).replicas();
  const order = [];
  const stalled = frozen.transaction().execute(async (trx) => {
    await trx.insertInto("meta").values({ key: "stale", value: "" }).execute();
    await Promise.all([
      start(other, 1).then(() => order.push("task")),
      addEvents(other, [letter("a")]).then(() => order.push("webhook")),
    ]);
  });
  await expect(stalled).rejects.toThrow();
  expect(order).toEqual(["webhook", "task"]);
  expect(await frozen.selectFrom("meta").selectAll().execute()).toEqual([]);
  expect(await start(frozen, 2)).toBe(2);
});

test("writes and wake-ups go on after the server has crashed", async () => {
  const { open } = await onPostgres();
  const [one, other] = [await open(), await open()];
  const onWakeUp = vi.fn();
  await other.listen({ log: pino({ level: "silent" }), onWakeUp });
  await start(one.db, 1);
  await server.restart();
  await vi.waitFor(() => start(one.db, 2), PATIENCE);
  expect(await other.db.selectFrom("tasks").select("id").execute()).toHaveLength(2);
  one.announce();
  await vi.waitFor(() => expect(onWakeUp).toHaveBeenCalled(), PATIENCE);
});

test("a wake-up that cannot be marked as done is a warning, and the next one still comes", async () => {
  const store = await (await onPostgres()).open();
  const [warn, onWakeUp] = [vi.fn(), vi.fn()];
  await store.listen({ log: { warn }, onWakeUp });
  await sql`alter table pgboss.job add check (state <> 'completed')`.execute(store.db);
  for (const times of [1, 2]) {
    store.announce();
    await vi.waitFor(() => expect(warn).toHaveBeenCalledTimes(times), PATIENCE);
    expect(onWakeUp).toHaveBeenCalledTimes(times);
  }
});

test("legion migrate moves an installation whole, once, and the operator's commands follow it", async () => {
  const source = baseline();
  const target = await onPostgres();
  const both = { dataDir: source.dataDir, databaseUrl: target.databaseUrl };
  const sqlite = await source.open();
  const many = Array.from({ length: 1200 }, (_, index) => ({ ...letter(`old-${index}`), due_at: null }));
  await sqlite.db.insertInto("inbox").values(many).execute();
  for (const key of ["a", "b", "c"]) {
    const blob = { key, kind: "session", repo_id: 1, base64: key.repeat(5_000_000), at: 1 };
    await sqlite.db.insertInto("blobs").values(blob).execute();
  }
  const deleted = await start(sqlite.db, 77);
  await sqlite.db.deleteFrom("tasks").where("id", "=", deleted).execute();
  const contents = await contentsOf(sqlite.db);
  expect(await legion(both, "migrate")).toMatchObject({ code: 1, stderr: expect.stringContaining("Another Legion") });
  await sqlite.close();

  const moved = await legion(both, "migrate", "--json");
  expect(JSON.parse(moved.stdout).tables).toMatchObject({ tasks: 2, inbox: contents.inbox.length });
  expect(await legion(both, "migrate")).toMatchObject({ code: 1, stderr: expect.stringContaining("already has data") });
  const { db, listen } = await target.open();
  expect(await contentsOf(db)).toEqual(contents);
  expect(await start(db, 78)).toBe(deleted + 1);

  const status = async (where) => JSON.parse((await legion(where, "status", "--days", "36500", "--json")).stdout);
  expect(await status(target)).toEqual(await status(source));
  const onWakeUp = vi.fn();
  await listen({ log: pino({ level: "silent" }), onWakeUp });
  await legion(target, "pause", "--repo", "acme/shop");
  await legion(target, "kill");
  expect((await status(target)).switches.map(({ state }) => state)).toEqual(["paused", "killed"]);
  await vi.waitFor(() => expect(onWakeUp).toHaveBeenCalled(), PATIENCE);
  expect(await legion(target, "backup", "copy.db")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("pg_dump"),
  });
});

test("a move that fails leaves the target empty, and each failure names its remedy", async () => {
  const source = baseline();
  const target = await onPostgres();
  const sqlite = await source.open();
  await sql`create table notes (text text)`.execute(sqlite.db);
  await sqlite.close();
  const problem = async (where, command = "migrate") => (await legion(where, command)).stderr;
  expect(await problem({ ...source, databaseUrl: target.databaseUrl })).toContain("a table notes");
  expect(await problem(target, "status")).toContain("Start the App once");
  expect(await problem(target)).toContain("There is no database in");
  expect(await problem(source)).toContain("DATABASE_URL is not set");
  const down = await problem({ ...source, databaseUrl: `postgres://a:hunter2@127.0.0.1:${await freePort()}/b` });
  expect(down).toContain("Check DATABASE_URL");
  expect(down).not.toContain("hunter2");
});
