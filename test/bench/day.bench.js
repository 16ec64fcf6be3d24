import { join } from "node:path";
import Database from "libsql";
import { moveAppOut } from "./simulation/app-process.js";
import { startSimulation } from "./simulation/simulation.js";
import { size } from "./simulation/sizes.js";
import { approver } from "./simulation/traffic.js";

const CONFIG = {
  pipeline: ["implement", "checks", "review", "approve-merge", "merge"],
  limits: { worker_idle_retire_seconds: 0 },
};
const DAY_MINUTES = 24 * 60;

export default async function bench({ report, folder }) {
  const tasks = size("DAY_TASKS", { usual: 40, full: 480 });
  const simulation = await startSimulation({ dir: folder, config: CONFIG });
  try {
    const app = await moveAppOut(simulation);
    const { sandbox, github, clock } = simulation;
    const approve = approver(simulation);
    const empty = storeOf(sandbox);
    const heaps = [];
    for (let task = 0; task < tasks; task++) {
      await simulation.openIssue({ title: `Task ${task}` });
      await simulation.runUntil(approve, { minutes: DAY_MINUTES / tasks });
      github.deliveries.length = 0;
      heaps.push((await app.ask("memory")).heap);
    }
    await simulation.runUntil(approve, { minutes: 30 });
    const merged = (await simulation.tasks()).filter(({ state }) => state === "merged").length;
    report({ name: "Tasks merged in the day", value: merged, atLeast: tasks });
    const noon = heaps[Math.floor((tasks - 1) / 2)];
    report({
      name: "Heap at the day's end",
      ...{ value: heaps.at(-1), unit: "MB", atMost: 1.1 * noon },
      baseline: { name: "at noon", value: noon },
    });

    const evening = storeOf(sandbox);
    // A leap past retention, as if the machine had slept.
    await app.ask("leap", (sandbox.settings.retentionDays + 1) * DAY_MINUTES * 60_000);
    const kept = storeOf(sandbox);
    const perTask = ({ kilobytes }) => (kilobytes - empty.kilobytes) / tasks;
    report({ name: "Database for each task, at the day's end", value: perTask(evening), unit: "kB" });
    report({ name: "Database for each task, kept past retention", value: perTask(kept), unit: "kB", atMost: 5 });
    report({
      name: "The day's deliveries, changes and files left past retention",
      value: kept.expiring(clock.now()),
      atMost: 0,
    });
  } finally {
    await simulation.stop();
  }
}

function storeOf({ settings }) {
  const database = new Database(join(settings.dataDir, "legion.db"));
  const column = (sql) => database.prepare(sql).raw().all().flat();
  const [pages, free, bytes] = ["page_count", "freelist_count", "page_size"].flatMap((name) =>
    column(`pragma ${name}`),
  );
  const times = column("select received_at from inbox union all select 0 from changes union all select 0 from blobs");
  database.close();
  return {
    kilobytes: ((pages - free) * bytes) / 1000,
    expiring: (before) => times.filter((at) => at <= before).length,
  };
}
