import { seeded } from "../bench/simulation/random.js";
import { MINUTE } from "../bench/simulation/runner.js";
import { startSimulation } from "../bench/simulation/simulation.js";
import { startCluster } from "./cluster.js";
import { injectFaults } from "./faults.js";
import { fileOf, filesOf, recordHistory } from "./history.js";
import { people } from "./people.js";

const CONFIG = {
  pipeline: ["implement", "checks", "review", "approve-merge", "merge"],
  limits: { worker_idle_retire_seconds: 0, workers: 10 },
};
const ARRIVAL_MS = 4 * MINUTE;
/** Shorter than the twelve hours after which every task is looked at anyway, which would hide a lost wake-up. */
const PATIENCE_MINUTES = 6 * 60;
/** In turn. CI refuses what is BROKEN, and the reviewer what is UNSAFE. A second draft is always sound. */
const FIRST_DRAFTS = ["SOUND", "BROKEN", "UNSAFE", "SOUND"];

/** Takes issues through the App under faults. Returns the sandbox's history, and how many of each fault struck. */
export async function runChaos({ dir, tasks, seed, databaseUrl, harshness = 1, onEnded }) {
  const random = seeded(seed);
  const drafts = new Map();
  const script = {
    agent({ role, issue, turn, checkout: { sha } }) {
      const path = fileOf(issue.key.slice(1));
      if (faults.runnerVanishes()) return { crash: true };
      if (role === "implementer") {
        const draft = read(sha, path) ? "SOUND" : drafts.get(issue.title);
        return { write: { [path]: `STATE = "${draft} ${turn}"\n` } };
      }
      const finding = { severity: "critical", title: "Unsafe", body: "It is unsafe.", path, line: 1 };
      return role === "reviewer" && read(sha, path).includes("UNSAFE") ? { findings: [finding] } : {};
    },
    check: ({ sha }) => ({ passed: !anyHolds(sha, "BROKEN") }),
  };
  const simulation = await startSimulation({ dir, config: CONFIG, script, sweepSeconds: 120, unlimited: false });
  const { sandbox, github, clock } = simulation;
  const { read, anyHolds } = filesOf(sandbox.repository);
  const history = recordHistory(sandbox);
  const cluster = await startCluster(simulation, { dir, databaseUrl });
  const due = [];
  const inTime = (ms, act) => clock.after(ms, () => due.push(act));
  const surprises = {};
  const answer = people(simulation, { inTime, counts: surprises });
  const faults = injectFaults(simulation, { cluster, random, harshness });

  for (let task = 0; task < tasks; task++) {
    const title = `Task ${task}`;
    drafts.set(title, FIRST_DRAFTS[task % FIRST_DRAFTS.length]);
    inTime(task * ARRIVAL_MS, () => simulation.openIssue({ title }));
  }
  let seen = 0;
  let ended = 0;
  const carryOn = async () => {
    // The history has what matters of them.
    github.deliveries.length = 0;
    for (const act of due.splice(0)) await act();
    for (; seen < history.length; seen++) {
      if (["merge", "close"].includes(history[seen].kind)) {
        ended++;
        onEnded?.(ended);
      }
      answer(history[seen]);
    }
    return ended >= tasks;
  };
  try {
    await simulation.runUntil(carryOn, { minutes: (tasks * ARRIVAL_MS) / MINUTE + PATIENCE_MINUTES });
    // What is still under way lands, and may yet do something twice.
    faults.end();
    await simulation.runUntil(() => false, { minutes: 6 });
    return { history, faults: { ...faults.counts, ...surprises } };
  } finally {
    await cluster.stop();
    await simulation.stop();
  }
}
