import { setTimeout as pause } from "node:timers/promises";
import { moveAppOut } from "./simulation/app-process.js";
import { startSimulation } from "./simulation/simulation.js";
import { percentile, size } from "./simulation/sizes.js";
import { WAITING } from "./simulation/traffic.js";

/** Long enough that requests which are sent side by side are seen to overlap. */
const ROUND_TRIP_MS = 20;
const WARM_UP = 3;

export default async function bench({ report, folder }) {
  const events = size("LATENCY_EVENTS", { usual: 20, full: 200 });
  const simulation = await startSimulation({ dir: folder, config: WAITING, sweepSeconds: 1e6 });
  try {
    const app = await moveAppOut(simulation, { disposable: false });
    const measure = async (act) => {
      await app.ask("traffic");
      const undo = simulation.github.intercept(() => pause(ROUND_TRIP_MS));
      await act();
      await simulation.settle();
      undo();
      const path = pathToDispatch(await app.ask("traffic"));
      await simulation.runUntil(() => false, { minutes: 3 });
      return path;
    };
    const samples = { "A label": [], "An approval": [] };
    for (let event = 0; event < WARM_UP + events; event++) {
      const number = await simulation.openIssue({ title: "Greet", labels: [] });
      await simulation.settle();
      const label = { owner: "acme", repo: "shop", issue_number: number, labels: ["legion"] };
      samples["A label"].push(await measure(() => simulation.rest.issues.addLabels(label)));
      samples["An approval"].push(await measure(() => simulation.comment({ number, body: "/legion approve" })));
    }
    for (const [name, all] of Object.entries(samples)) {
      const p95 = (key) =>
        percentile(
          all.slice(WARM_UP).map((sample) => sample[key]),
          0.95,
        );
      report({
        name: `${name} to its dispatch, the App's own time at p95`,
        value: p95("ownMs"),
        unit: "ms",
        atMost: 50,
      });
      report({ name: `${name} to its dispatch, round trips in sequence at p95`, value: p95("trips"), atMost: 3 });
    }
  } finally {
    await simulation.stop();
  }
}

/** From the webhook's arrival until the dispatch leaves: the time with no request out, and the longest chain of them. */
function pathToDispatch({ arrivals: [start], requests }) {
  const dispatch = requests.find(({ path }) => path.endsWith("/dispatches"));
  if (!dispatch) throw new Error("The event caused no dispatch.");
  const before = requests.filter(({ until }) => until <= dispatch.from);
  let ownMs = 0;
  let waitedUntil = start;
  for (const request of [...before, dispatch]) {
    ownMs += Math.max(0, request.from - waitedUntil);
    waitedUntil = Math.max(waitedUntil, request.until);
    request.depth = 1 + Math.max(0, ...before.filter(({ until }) => until <= request.from).map(({ depth }) => depth));
  }
  return { ownMs, trips: dispatch.depth - 1 };
}
