import { seeded } from "../../bench/simulation/random.js";
import { MINUTE } from "../../bench/simulation/runner.js";
import { startSimulation } from "../../bench/simulation/simulation.js";
import { startCluster } from "./cluster.js";
import { injectFaults } from "./faults.js";
import { fileOf, filesOf, recordHistory } from "./history.js";
import { people } from "./people.js";

const CONFIG = {
  pipeline: ["implement", "checks", "review", "approve-merge", "merge"],
  limits: { worker_idle_retire_seconds: 0, workers: 10 },
};
const ARRIVAL_MS = 4 * MINUTE;
/** Under these faults a repository's queue merges about as fast as issues come, so a backlog would never clear. */
const MOST_IN_FLIGHT = 10;
/** The run gives up after this long with no task ended, and those that are left count as lost. */
const PATIENCE_MS = 6 * 60 * MINUTE;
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

  let opened = 0;
  let seen = 0;
  let ended = 0;
  let lastEndAt = clock.now();
  const arrive = async () => {
    if (opened - ended < MOST_IN_FLIGHT) {
      const title = `Task ${opened}`;
      drafts.set(title, FIRST_DRAFTS[opened++ % FIRST_DRAFTS.length]);
      await simulation.openIssue({ title });
    }
    if (opened < tasks) inTime(ARRIVAL_MS, arrive);
  };
  inTime(0, arrive);
  const carryOn = async () => {
    // The history has what matters of them.
    github.deliveries.length = 0;
    for (const act of due.splice(0)) await act();
    for (; seen < history.length; seen++) {
      if (["merge", "close"].includes(history[seen].kind)) {
        ended++;
        lastEndAt = clock.now();
        onEnded?.(ended);
      }
      answer(history[seen]);
    }
    return ended >= tasks || clock.now() - lastEndAt > PATIENCE_MS;
  };
  try {
    await simulation.runUntil(carryOn, { minutes: Infinity });
    // What is still under way lands, and may yet do something twice.
    faults.end();
    await simulation.runUntil(() => false, { minutes: 6 });
    return { history, faults: { ...faults.counts, ...surprises } };
  } finally {
    await cluster.stop();
    await simulation.stop();
  }
}
