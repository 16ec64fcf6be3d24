import { randomUUID } from "node:crypto";
import { checkHistory } from "../runtime/chaos/checker.js";
import { runChaos } from "../runtime/chaos/run.js";
import { size } from "./simulation/sizes.js";

export default async function bench({ report, folder }) {
  const tasks = size("CHAOS_TASKS", { usual: 24, full: 1000 });
  const seed = size("SEED", { usual: 1 });
  const harshness = size("CHAOS_FAULTS_PERCENT", { usual: 100, full: 50 }) / 100;
  const server = process.env.LEGION_BENCH_POSTGRES;
  console.log(`         ${server ? "Three replicas" : "SQLite. Set LEGION_BENCH_POSTGRES for three replicas"}.`);
  const onEnded = (count) => count % 20 === 0 && console.log(`         ${count} tasks have ended`);
  const run = (databaseUrl) => runChaos({ dir: folder, tasks, seed, databaseUrl, harshness, busy: true, onEnded });
  const { history, faults } = await (server ? inNewDatabase(server, run) : run());
  const struck = Object.entries(faults).map(([name, count]) => `${count} ${name}`);
  console.log(`         ${struck.join(", ")}; ${history.filter(({ kind }) => kind === "merge").length} merges`);
  // A run in which these never happened would prove nothing of them.
  const trains = history.filter(({ kind }) => kind === "train");
  const clashing = trains.filter(({ clashes }) => clashes);
  report({ name: "Trains", value: trains.length, atLeast: 1 });
  report({ name: "  with a pair that fails together", value: clashing.length, atLeast: tasks >= 50 ? 1 : undefined });
  const past = history.filter(({ statesPast }) => statesPast);
  report({ name: "Merges past people's commits", value: past.length, atLeast: 1 });
  report({ name: "Most tasks open at once", value: mostOpen(history) });

  const spared = Object.keys(faults).filter((name) => faults[name] === 0 && (server || name !== "freezes"));
  report({
    name: `Kinds of fault that never struck${spared.map((name) => `, ${name}`).join("")}`,
    value: spared.length,
    atMost: 0,
  });
  const { lost, forbidden, doubled } = checkHistory(history);
  for (const violation of [...lost, ...forbidden, ...doubled]) console.log(`         ${violation}`);
  report({ name: `${tasks} tasks, lost`, value: lost.length, atMost: 0 });
  report({ name: "Merges that a gate forbids", value: forbidden.length, atMost: 0 });
  report({ name: "Doubled pull requests, reviews, comments and merges", value: doubled.length, atMost: 0 });
}

function mostOpen(history) {
  let [open, most] = [0, 0];
  for (const { kind } of history) {
    open += { issue: 1, merge: -1, close: -1 }[kind] ?? 0;
    most = Math.max(most, open);
  }
  return most;
}

async function inNewDatabase(server, work) {
  const { Client } = await import("pg");
  const name = `legion_chaos_${randomUUID().replaceAll("-", "")}`;
  const client = new Client(server);
  await client.connect();
  try {
    await client.query(`create database ${name}`);
    return await work(Object.assign(new URL(server), { pathname: name }).href);
  } finally {
    await client.query(`drop database if exists ${name} with (force)`).finally(() => client.end());
  }
}
