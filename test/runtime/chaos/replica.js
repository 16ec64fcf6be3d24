import { pino } from "pino";
import { load } from "../../bench/simulation/load.js";
import { startRelay } from "./relay.js";

const { startLegion } = await load("app/legion");

const log = pino({ level: process.env.LEGION_TEST_LOG ?? "silent" });

const isWrite = (chunk) => /^(POST|PUT) \S*\/repos\//.test(chunk.toString("latin1", 0, 40));

/** The App in this process, with its timers and its connections in the run's hands. */
export async function startReplica({ settings, clock, storeIsUp }) {
  let state = "running";
  let thawed = Promise.resolve();
  let thaw = () => {};
  let onSending;
  const watchers = new Set();
  const become = (next) => {
    state = next;
    for (const watcher of watchers) watcher();
  };
  const github = await startRelay({
    target: () => state !== "dead" && new URL(settings.github.apiUrl),
    beforeSending(chunk) {
      onSending?.(chunk);
      return thawed;
    },
  });
  const store = await startRelay({
    target() {
      const { hostname, port } = new URL(settings.databaseUrl);
      return state !== "dead" && storeIsUp() && { hostname, port: port || 5432 };
    },
  });
  const app = await startLegion({
    log,
    settings: {
      ...settings,
      port: 0,
      databaseUrl: settings.databaseUrl && store.instead(settings.databaseUrl),
      github: { ...settings.github, apiUrl: github.instead(settings.github.apiUrl) },
    },
    clock: {
      now: clock.now,
      after(ms, callback) {
        let wanted = true;
        const fire = () => wanted && state !== "dead" && callback();
        const cancel = clock.after(ms, () => (state === "frozen" ? thawed.then(fire) : fire()));
        return () => {
          wanted = false;
          cancel();
        };
      },
    },
  });

  async function stop() {
    thaw();
    await app.stop().finally(() => {
      github.close();
      store.close();
    });
  }

  return {
    port: new URL(app.url).port,
    running: () => state === "running",
    cutStore: () => store.cut(),
    stop,
    async idle() {
      let watcher;
      await new Promise((resolve) => {
        watcher = resolve;
        watchers.add(watcher);
        app.idle().then(resolve);
      });
      watchers.delete(watcher);
    },
    /** From this moment nothing that it does reaches anyone. It is stopped only to free its memory. */
    kill() {
      become("dead");
      github.cut();
      store.cut();
      return stop().catch(() => {});
    },
    /** With a write to GitHub on its way out, which lands when the replica comes back. */
    freezeAtNextWrite({ ms, onFrozen, picks = isWrite }) {
      onSending = (chunk) => {
        if (!picks(chunk)) return;
        onSending = undefined;
        thawed = new Promise((resolve) => {
          thaw = resolve;
        });
        become("frozen");
        onFrozen();
        clock.after(ms, () => {
          become("running");
          thaw();
        });
      };
    },
  };
}
