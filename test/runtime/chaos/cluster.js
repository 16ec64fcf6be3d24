import { copyFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { replaceApp } from "../../bench/simulation/app-process.js";
import { startRelay } from "./relay.js";
import { startReplica } from "./replica.js";

/** Takes the App's place in a simulation: one replica on SQLite, or three on the PostgreSQL at `databaseUrl`. */
export async function startCluster({ sandbox, clock }, { dir, databaseUrl }) {
  await sandbox.stopApp();
  let { dataDir } = sandbox.settings;
  let storeIsUp = true;
  let starting = Promise.resolve();
  let turn = 0;
  const replicas = new Set();
  const dying = [];
  const running = () => [...replicas].filter((replica) => replica.running());
  const start = () => {
    const settings = { ...sandbox.settings, linear: undefined, publicUrl: sandbox.appUrl, dataDir, databaseUrl };
    starting = starting.then(async () => {
      replicas.add(await startReplica({ settings, clock, storeIsUp: () => storeIsUp }));
    });
    return starting;
  };
  const size = databaseUrl ? 3 : 1;
  for (let count = 0; count < size; count++) await start();
  const front = await startRelay({ port: sandbox.settings.port, target: () => running()[turn++ % running().length] });
  replaceApp(sandbox, {
    async idle() {
      await starting;
      for (const replica of running()) if (replica.running()) await replica.idle();
    },
  });
  const isWhole = () => storeIsUp && running().length === size;

  // Each fault returns whether it struck. There is one at a time, except that a replica can die while another is frozen.
  return {
    kill({ ms }) {
      const [victim] = running();
      if (!storeIsUp || replicas.size < size || !victim) return false;
      const abandoned = dataDir;
      if (!databaseUrl) dataDir = crashImage(abandoned, dir);
      replicas.delete(victim);
      front.cut(victim);
      dying.push(victim.kill().then(() => databaseUrl || rmSync(abandoned, { recursive: true, force: true })));
      clock.after(ms, start);
      return true;
    },
    freeze({ ms, onFrozen }) {
      if (!databaseUrl || !isWhole()) return false;
      const victim = running().at(-1);
      victim.freezeAtNextWrite({
        ms,
        onFrozen() {
          front.cut(victim);
          onFrozen();
        },
      });
      return true;
    },
    freezeWhoeverSends(text, { ms }) {
      let struck = false;
      for (const replica of replicas)
        replica.freezeAtNextWrite({
          ms,
          picks: (chunk) => !struck && chunk.includes(text),
          onFrozen() {
            struck = true;
            front.cut(replica);
          },
        });
    },
    failStore({ ms }) {
      if (!isWhole()) return false;
      storeIsUp = false;
      const mend = databaseUrl ? undefined : fillDisk(dataDir);
      for (const replica of replicas) replica.cutStore();
      clock.after(ms, () => {
        mend?.();
        storeIsUp = true;
      });
      return true;
    },
    async stop() {
      front.close();
      await Promise.all([...dying, ...[...replicas].map((replica) => replica.stop())]);
    },
  };
}

/** The files as a process that died now would leave them. The next App starts on these, out of the old one's reach. */
function crashImage(dataDir, parent) {
  const image = mkdtempSync(join(parent, "data-"));
  for (const file of ["legion.db", "legion.db-wal"])
    if (existsSync(join(dataDir, file))) copyFileSync(join(dataDir, file), join(image, file));
  return image;
}

/** Every write fails, and reads go on. Returns the function that mends it. */
function fillDisk(dataDir) {
  const database = new Database(join(dataDir, "legion.db"));
  const tables = database.prepare("select name from sqlite_master where type = 'table' and name not like 'sqlite%'");
  const writes = tables
    .all()
    .flatMap(({ name }) => ["insert", "update", "delete"].map((verb) => `${verb} on "${name}"`));
  const forEach = (statement) =>
    database.exec(`pragma synchronous = off; begin; ${writes.map(statement).join(";")}; commit`);
  forEach((write, at) => `create trigger full_${at} before ${write} begin select raise(abort, 'disk is full'); end`);
  return () => {
    forEach((_, at) => `drop trigger full_${at}`);
    database.close();
  };
}
