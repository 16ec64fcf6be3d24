import { sql } from "kysely";
import { expect, test, vi } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../app/clock.ts";
import { removeRepository } from "../../app/features/uninstall/index.ts";
import { Pacer } from "../../app/github/pacing.ts";
import { applyRetention } from "../../app/operations/retention.ts";
import { movableClock } from "../../app/sandbox/movable-clock.ts";
import { admitRuns } from "../../app/store/admission.ts";
import { takeEvents } from "../../app/store/inbox.ts";
import { LeaseLost, leaseDueTasks, nextWakeUp, wakeAllInTurn } from "../../app/store/leases.ts";
import { joinQueue } from "../../app/store/merge-queue.ts";
import { paceInStore } from "../../app/store/meta.ts";
import { onDuty, renewing } from "../../app/store/replica.ts";
import { saveRepository } from "../../app/store/repositories.ts";
import { addSpend, spentOn, spentSince } from "../../app/store/spend.ts";
import { loadTask, startTask } from "../../app/store/tasks.ts";
import { startUptime } from "../../app/store/uptime.ts";
import { contentsOf } from "./places.ts";

const REPO = { id: 9_000_000_001, owner: "acme", name: "shop", installation_id: 1 };

export function start(db, number, trigger = "label") {
  const issue = { service: "github", issue_ref: String(number), repo_id: REPO.id };
  return startTask(db, { issue, trigger, fact: { kind: "start" }, now: Date.now() });
}

export const letter = (id, topic = null, at = 1) => ({ id, topic, signal: "{}", received_at: at, due_at: at });

/**
 * What Legion asks of any store. `create()` makes an empty one, and gives `open()`, and `replicas()` for three handles
 * on it: separate replicas where the store has them, and one process's handle three times where it does not.
 */
export function storeSuite(create) {
  async function withTasks(count) {
    const dbs = await (await create()).replicas();
    const [db] = dbs;
    await saveRepository(db, REPO, 1);
    const tasks = [];
    for (let number = 1; number <= count; number++) tasks.push(await loadTask(db, await start(db, number)));
    const atOnce = (items, work) => Promise.all(items.map((item, index) => work(dbs[index % dbs.length], item)));
    return { db, dbs, tasks, atOnce, clock: movableClock() };
  }

  test("replicas together create no more content than GitHub takes in a minute", async () => {
    const { dbs, clock } = await withTasks(0);
    const pacers = dbs.map((db) => new Pacer(clock, { changePace: paceInStore(db, 1) }));
    const sent = await Promise.allSettled(
      Array.from({ length: 90 }, (_, index) => pacers[index % 3].admit("POST", "/dispatches")),
    );
    expect(sent.filter(({ status }) => status === "fulfilled")).toHaveLength(80);
    await new Pacer(clock, { changePace: paceInStore(dbs[0], 2) }).admit("POST", "/dispatches");
  });

  test("a start has every open task looked at, in waves, and puts none off", async () => {
    const { db, tasks } = await withTasks(43);
    await db
      .updateTable("tasks")
      .set({ wake_at: 12 * HOUR })
      .execute();
    await db.updateTable("tasks").set({ wake_at: 5 }).where("id", "=", tasks.at(-1).id).execute();
    await wakeAllInTurn(db, { now: 10, downSince: 9 });
    const times = (await db.selectFrom("tasks").select("wake_at").execute()).map(({ wake_at }) => wake_at);
    const count = (time) => times.filter((other) => other === time).length;
    expect([5, 10, 10 + 15 * MINUTE, 10 + 30 * MINUTE].map(count)).toEqual([1, 19, 20, 3]);
  });

  test("after long downtime the overdue come in waves too, and a retry never waits for its wave", async () => {
    const { db, tasks } = await withTasks(22);
    const now = 20 * HOUR;
    const sleep = (id, wake_at) => db.updateTable("tasks").set({ wake_at }).where("id", "=", id).execute();
    for (const { id } of tasks) await sleep(id, 8 * HOUR + id);
    await wakeAllInTurn(db, { now, downSince: 0 });
    const leases = await leaseDueTasks(db, { now: () => now }, 100);
    expect(leases).toHaveLength(20);
    await sleep(leases[0].taskId, now + HOUR);
    await leases[0].release({ wakeAt: now + 200, failures: 1 });
    expect(await nextWakeUp(db)).toBe(now + 200);
  });

  test("an issue that is started many times at once gets one task", async () => {
    const { db, atOnce } = await withTasks(0);
    const ids = await atOnce(["a", "b", "c", "a", "b", "c"], (replica, trigger) => start(replica, 7, trigger));
    expect(ids.filter(Boolean)).toEqual([1, 1, 1]);
    expect(await db.selectFrom("tasks").select(["id", "repo_id"]).execute()).toEqual([{ id: 1, repo_id: REPO.id }]);
  });

  test.each([
    { limit: "the repository's", workers: 2, everywhere: undefined },
    { limit: "the operator's", workers: 9, everywhere: 2 },
  ])("$limit worker limit holds when every task asks at once", async ({ workers, everywhere }) => {
    const { db, tasks, atOnce } = await withTasks(9);
    const admitted = await atOnce(tasks, (replica, task) =>
      replica.transaction().execute(async (trx) => {
        const run = { id: `run-${task.id}`, step: "implement", status: "queued", spec: '{"request":{}}' };
        await trx
          .insertInto("runs")
          .values({ ...run, task_id: task.id, repo_id: REPO.id, created_at: 1 })
          .execute();
        return admitRuns(trx, { task, workers, everywhere, now: 1, uptime: 1 });
      }),
    );
    expect(admitted.filter(Boolean)).toEqual([1, 1]);
    expect(await db.selectFrom("jobs").select("id").execute()).toHaveLength(2);
  });

  test("tasks that join the merge queue at once each get a place of their own", async () => {
    const { tasks, atOnce } = await withTasks(6);
    const ranks = await atOnce(tasks, (db, task) => db.transaction().execute((trx) => joinQueue(trx, task)));
    expect(ranks.toSorted()).toEqual([1, 2, 3, 4, 5, 6]);
  });

  test("spend that is reported at once adds up", async () => {
    const { db, atOnce } = await withTasks(1);
    const spend = { run_id: "run", task_id: 1, repo_id: REPO.id, minutes: 0.5, now: HOUR };
    await atOnce([0.25, 0.25, 0.5, 1], (replica, usd) => addSpend(replica, { ...spend, usd }));
    expect(await spentOn(db, [1])).toEqual({ usd: 2, minutes: 2 });
    expect(await spentSince(db, REPO.id, [0.5, 1e13])).toEqual([
      { usd: 2, minutes: 2 },
      { usd: 0, minutes: 0 },
    ]);
  });

  test("a write on its own does not land in the middle of a transaction, and one that fails leaves nothing", async () => {
    const { db, dbs } = await withTasks(1);
    let outside: Promise<unknown> | undefined;
    const failing = db.transaction().execute(async (trx) => {
      await trx.insertInto("meta").values({ key: "half", value: "done" }).execute();
      outside = dbs[1].updateTable("tasks").set({ priority: 5 }).execute();
      await new Promise((resolve) => setTimeout(resolve, 30));
      throw new Error(`priority ${(await loadTask(trx, 1)).priority}`);
    });
    await expect(failing).rejects.toThrow("priority 0");
    await outside;
    expect((await loadTask(db, 1)).priority).toBe(5);
    expect(await db.selectFrom("meta").selectAll().execute()).toEqual([]);
  });

  test("each task and each letter is taken once", async () => {
    const { db, dbs, clock, atOnce } = await withTasks(4);
    await db
      .insertInto("inbox")
      .values(["a", "b", "c"].map((id) => letter(id)))
      .execute();
    const leases = await atOnce(dbs, (replica) => leaseDueTasks(replica, clock, 9));
    expect(leases.flatMap((some) => some.map(({ taskId }) => taskId)).toSorted()).toEqual([1, 2, 3, 4]);
    const letters = await atOnce(dbs, (replica) => takeEvents(replica, { now: 5, most: 9 }));
    expect(letters.flatMap((some) => some.map(({ id }) => id)).toSorted()).toEqual(["a", "b", "c"]);
  });

  test("a lease lasts while it is renewed, moves on within a minute when it is not, and is then fenced off", async () => {
    const { db, dbs, clock } = await withTasks(1);
    const [first] = await leaseDueTasks(db, clock, 1);
    const renew = vi.fn(() => first.update({}));
    await renewing({ clock, renew }, async () => {
      for (let beat = 0; beat < 6; beat++) {
        clock.advance(20 * SECOND);
        await renew.mock.results.at(-1).value;
        expect(await leaseDueTasks(dbs[1], clock, 1)).toEqual([]);
      }
    });
    expect(await nextWakeUp(dbs[1])).toBeLessThan(clock.now() + MINUTE);

    clock.advance(MINUTE);
    const [second] = await leaseDueTasks(dbs[1], clock, 1);
    await expect(first.write((trx) => trx.deleteFrom("ledger").execute())).rejects.toThrow(LeaseLost);
    await second.release({ wakeAt: undefined, failures: 0 });
    await expect(second.update({})).rejects.toThrow(LeaseLost);
    expect(await nextWakeUp(db)).toBeUndefined();
  });

  test("a replica may repeat its own duty", async () => {
    const { db, clock } = await withTasks(0);
    const sweep = () => onDuty({ db, clock }, { name: "sweep", everyMs: HOUR }, async () => "done");
    expect([await sweep(), await sweep()]).toEqual(["done", "done"]);
  });

  test("the uptime clock leaves out the time in which nothing ran", async () => {
    const { db, dbs, clock } = await withTasks(0);
    const first = await startUptime(db, clock, { shared: true });
    clock.advance(20 * SECOND);
    const joined = await startUptime(dbs[1], clock, { shared: true });
    for (const uptime of [first, joined]) uptime.stop();
    expect(Math.abs(joined.now() - first.now())).toBeLessThan(10 * SECOND);

    const before = first.now();
    clock.advance(HOUR);
    const later = await startUptime(db, clock, { shared: true });
    later.stop();
    expect(Math.abs(later.now() - before)).toBeLessThan(MINUTE);
  });

  test("text with a NUL or quotes in it is stored", async () => {
    const { db } = await withTasks(0);
    await db.insertInto("meta").values({ key: "'; --", value: "log\0é" }).execute();
    expect(await db.selectFrom("meta").selectAll().execute()).toEqual([
      { key: "'; --", value: expect.stringMatching(/^log/) },
    ]);
  });

  test("retention takes an ended task's blobs, and removing its repository takes the rest", async () => {
    const { db } = await withTasks(2);
    const blobs = [1, 2].map((id) => ({
      key: `${id}`,
      kind: "session",
      repo_id: REPO.id,
      task_id: id,
      base64: "",
      at: 1,
    }));
    await db.insertInto("blobs").values(blobs).execute();
    await db.updateTable("tasks").set({ state: "merged", ended_at: 1 }).where("id", "=", 1).execute();
    await applyRetention(db, { now: Date.now(), days: 30 });
    expect(await db.selectFrom("blobs").select("task_id").execute()).toEqual([{ task_id: 2 }]);
    await removeRepository(db, REPO.id);
    expect(Object.values(await contentsOf(db)).flat()).toEqual([]);
  });

  test("an older release refuses a newer database", async () => {
    const { open } = await create();
    const newer = await open();
    await sql`insert into migrations values ('999-later')`.execute(newer.db);
    await newer.close();
    await expect(open()).rejects.toThrow("A newer release of Legion wrote this database");
    await expect(open({ beside: true })).rejects.toThrow("A newer release of Legion wrote this database");
  });
}
