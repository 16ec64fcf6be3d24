import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { idealMinutes } from "./simulation/ideal.js";
import { seeded } from "./simulation/random.js";
import { MINUTE } from "./simulation/runner.js";
import { startSimulation } from "./simulation/simulation.js";

const SIZES = (process.env.LEGION_BENCH_TASKS ?? "20,200").split(",").map(Number);
const SEED = process.env.LEGION_BENCH_SEED ?? 1;
const WORKERS = 10;
const CI_MINUTES = 1;
/** A job's minutes, from dispatch to report. */
const MINUTES = { architect: 3, critic: 2, planner: 3, implementer: 8, prover: 1, tester: 3, reviewer: 2, retro: 1 };
const RESCOPE_MINUTES = 1;

/** Each task depends on up to two earlier ones, and takes 4 to 12 minutes to write. */
function randomGraph(size) {
  const draw = seeded(SEED);
  return Array.from({ length: size }, (_, n) => {
    const earlier = Array.from({ length: n && draw(`edges ${n}`, 0, 2) }, (_, k) => draw(`edge ${n} ${k}`, 0, n - 1));
    const depends_on = [...new Set(earlier)].map((other) => `t${other}`);
    return { id: `t${n}`, title: `t${n}`, spec: "Write it.", depends_on, minutes: draw(`minutes ${n}`, 4, 12) };
  });
}

async function simulate(folder, options, use) {
  const simulation = await startSimulation({ dir: await mkdtemp(join(folder, "world-")), ...options });
  try {
    return await use(simulation);
  } finally {
    await simulation.stop();
  }
}

function runGraph(folder, tasks) {
  const config = {
    pipeline: ["architect", "implement", "checks", "review", "merge"],
    graph: { max_tasks: tasks.length },
    limits: { workers: WORKERS, max_dollars_per_issue: 1000 },
  };
  const script = {
    check: () => ({ minutes: CI_MINUTES }),
    agent({ role, step, issue }) {
      if (role === "implementer") return { minutes: tasks.find(({ title }) => title === issue.title).minutes };
      if (role !== "architect") return { minutes: MINUTES[role] };
      return step === "architect" ? { minutes: MINUTES.architect, tasks } : { minutes: RESCOPE_MINUTES };
    },
  };
  return simulate(folder, { config, script }, async ({ github, clock, runner, openIssue, runUntil }) => {
    const merges = [];
    github.onExchange(
      ({ route, status }) => /^PUT .*\/merge$/.test(route) && status === 200 && merges.push(clock.now()),
    );
    await openIssue({ title: "The goal" });
    if (!(await runUntil(() => merges.length === tasks.length, { minutes: 30 * tasks.length })))
      throw new Error(`Only ${merges.length} of ${tasks.length} tasks merged.`);
    // Timed from the accepted graph: counting its writing on both sides would flatter the ratio.
    const accepted = runner.jobs.find(({ role }) => role === "critic").until;
    const rescopes = runner.jobs.filter(({ role }) => role === "architect").length - 1;
    return { minutes: (merges.at(-1) - accepted) / MINUTE, ciRuns: runner.checks.length, rescopes };
  });
}

/** One issue on the default pipeline, with a person who approves at once. */
function runRoute(folder, route) {
  const script = { check: () => ({ minutes: CI_MINUTES }), agent: ({ role }) => ({ minutes: MINUTES[role] }) };
  return simulate(folder, { script }, async ({ runner, openIssue, comment, tasks, runUntil }) => {
    const issue = await openIssue({ title: "Fix a line", labels: [] });
    await comment({ number: issue, body: `/legion start --route ${route}` });
    const approveUntilMerged = async () => {
      const [{ state, standing, pull }] = await tasks();
      const number = { "issue-approval": issue, "pull-approval": pull }[standing?.needs];
      if (number) await comment({ number, body: "/legion approve" });
      return state === "merged";
    };
    if (!(await runUntil(approveUntilMerged, { minutes: 120 }))) throw new Error(`The ${route} route did not merge.`);
    const minutes = runner.jobs.reduce((sum, { from, until }) => sum + (until - from) / MINUTE, 0);
    return { jobs: runner.jobs.length, minutes };
  });
}

export default async function bench({ report, folder }) {
  for (const route of ["default", "quick"]) {
    const { jobs, minutes } = await runRoute(folder, route);
    report({ name: `The ${route} route, worker jobs`, value: jobs });
    report({ name: `The ${route} route, their runner time`, value: minutes, unit: "simulated min" });
  }
  for (const size of SIZES) {
    const tasks = randomGraph(size);
    const { minutes, ciRuns, rescopes } = await runGraph(folder, tasks);
    const staged = tasks.map((task) => ({
      ...task,
      stages: [
        { minutes: task.minutes, worker: true },
        { minutes: CI_MINUTES },
        { minutes: MINUTES.reviewer, worker: true },
      ],
    }));
    const ideal = idealMinutes(staged, { workers: WORKERS, ciMinutes: CI_MINUTES });
    report({
      name: `${size} tasks, time to finish`,
      value: minutes,
      unit: "simulated min",
      atMost: 1.15 * ideal,
      baseline: { name: "an ideal scheduler", value: ideal },
    });
    report({ name: `${size} tasks, CI runs for each`, value: ciRuns / size, atMost: 2 });
    report({ name: `${size} tasks, re-scopes (the ideal has none)`, value: rescopes });
  }
}
