import { seeded } from "../../bench/simulation/random.js";
import { MINUTE } from "../../bench/simulation/runner.js";
import { startSimulation } from "../../bench/simulation/simulation.js";
import { startCluster } from "./cluster.js";
import { injectFaults } from "./faults.js";
import { fileOf, filesOf, recordHistory } from "./history.js";
import { commitToBase, people } from "./people.js";

const CONFIG = {
  pipeline: ["implement", "checks", "review", "approve-merge", "merge"],
  limits: { worker_idle_retire_seconds: 0, workers: 10 },
};
const ARRIVAL_MS = 4 * MINUTE;
/** In a busy run, issues come in bursts, so that trains form, and people merge faster than a train is rebuilt. */
const BUSY = { burst: 6, ciMinutes: 3, peopleMs: 5 * MINUTE };
/** The run gives up after this long with no task ended, and those that are left count as lost. */
const PATIENCE_MS = 6 * 60 * MINUTE;
/** In turn. CI refuses what is BROKEN, and the reviewer what is UNSAFE. A second draft is always sound. */
const FIRST_DRAFTS = ["SOUND", "BROKEN", "UNSAFE", "SOUND"];

/** Takes issues through the App under faults. Returns the sandbox's history, and how many of each fault struck. */
export async function runChaos({ dir, tasks, seed, databaseUrl, harshness = 1, busy = false, onEnded }) {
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
      // A clean review is not posted, so the history takes what each reviewer was shown.
      if (role === "reviewer")
        history.push({ kind: "reviewed", issue: Number(issue.key.slice(1)), shown: read(sha, path) });
      const finding = { severity: "critical", title: "Unsafe", body: "It is unsafe.", path, line: 1 };
      return role === "reviewer" && read(sha, path).includes("UNSAFE") ? { findings: [finding] } : {};
    },
    check: ({ sha }) => ({ minutes: busy ? BUSY.ciMinutes : 1, passed: !anyHolds(sha, "BROKEN") && !clashes(sha) }),
  };
  const simulation = await startSimulation({ dir, config: CONFIG, script, sweepSeconds: 120, unlimited: false });
  const { sandbox, github, clock } = simulation;
  const { read, anyHolds, clashes } = filesOf(sandbox.repository);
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
    const burst = busy ? BUSY.burst : 1;
    for (let left = burst; left > 0 && opened < tasks; left--) {
      const title = `Task ${opened}`;
      const draft = FIRST_DRAFTS[opened % FIRST_DRAFTS.length];
      // The two sound drafts of every other round pass alone, and fail together.
      const round = Math.floor(opened++ / FIRST_DRAFTS.length);
      drafts.set(title, busy && draft === "SOUND" && round % 2 === 0 ? `SOUND PAIR${round}` : draft);
      await simulation.openIssue({ title });
    }
    if (opened < tasks) inTime(ARRIVAL_MS * burst, arrive);
  };
  inTime(0, arrive);
  let commits = 0;
  const personMerges = async () => {
    await commitToBase(simulation, { count: ++commits, issue: history.findLast(({ kind }) => kind === "pull")?.issue });
    inTime(BUSY.peopleMs, personMerges);
  };
  if (busy) inTime(BUSY.peopleMs, personMerges);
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
