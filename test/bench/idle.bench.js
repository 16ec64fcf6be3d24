import { startSimulation } from "./simulation/simulation.js";
import { size } from "./simulation/sizes.js";
import { addRepositories, addWaitingTasks, countRequests, WAITING } from "./simulation/traffic.js";

const HOURLY_LIMIT = 5000;
/** Each waiting task is looked at twice a day, so a single hour could miss all of that. */
const HOURS = 13;

export default async function bench({ report, folder }) {
  const count = size("IDLE_TASKS", { usual: 50, full: 1000 });
  const simulation = await startSimulation({ dir: folder, config: WAITING, sweepSeconds: 120 });
  try {
    const repos = await addRepositories(simulation, Math.ceil(count / 100));
    await addWaitingTasks(simulation, { repos, count, withPulls: count / 2 });
    const hours = [];
    for (let hour = 0; hour < HOURS; hour++) {
      const requests = countRequests(simulation);
      await simulation.runUntil(() => false, { minutes: 60 });
      hours.push(requests());
    }
    const worst = (key) => Math.max(...hours.map((hour) => hour[key]));
    const { routes } = hours.find(({ counted }) => counted === worst("counted"));
    for (const [route, times] of routes) console.log(`         ${times} × ${route}`);
    const name = `${count} waiting tasks, the worst of ${HOURS} hours`;
    report({ name, value: (100 * worst("counted")) / HOURLY_LIMIT, unit: "% of the limit", atMost: 2 });
    report({ name: "304s besides, which the limit does not count", value: worst("unchanged") });
  } finally {
    await simulation.stop();
  }
}
