import { moveAppOut } from "./simulation/app-process.js";
import { startSimulation } from "./simulation/simulation.js";
import { percentile, size } from "./simulation/sizes.js";
import { addRepositories, addWaitingTasks, WAITING } from "./simulation/traffic.js";

const ROUNDS = 5;
/** A prime, so that each round has its share of tasks with and without a pull request. */
const STRIDE = 37;

export default async function bench({ report, folder }) {
  const count = size("SCALE_TASKS", { usual: 40, full: 1000 });
  const events = size("SCALE_EVENTS", { usual: 40, full: 200 });
  const simulation = await startSimulation({ dir: folder, config: WAITING });
  try {
    const app = await moveAppOut(simulation);
    const repos = await addRepositories(simulation, Math.ceil(count / 10));
    const waiting = await addWaitingTasks(simulation, { repos, count, withPulls: count / 2 });
    const { peak } = await app.ask("memory");
    report({
      name: `${count} live tasks in ${repos.length} repositories, peak memory`,
      value: peak,
      unit: "MB",
      atMost: 300,
    });

    let edits = 0;
    /** Each event is a new label, which has the task visited in full. */
    const cost = async () => {
      const rounds = [];
      for (let round = 0; round < ROUNDS; round++) {
        const before = await app.ask("cpuMs");
        for (let event = 0; event < events; event++) {
          const { repo: fullName, number } = waiting[(edits * STRIDE) % waiting.length];
          const [owner, repo] = fullName.split("/");
          await simulation.rest.issues.setLabels({
            owner,
            repo,
            issue_number: number,
            labels: ["legion", "needs-approval", `l${edits++}`],
          });
          await simulation.settle();
        }
        rounds.push(((await app.ask("cpuMs")) - before) / events);
      }
      return percentile(rounds, 0.5);
    };
    // The first pass warms the compiler, which would otherwise flatter the second figure.
    await cost();
    const few = await cost();
    await addWaitingTasks(simulation, { repos, count: 9 * count });
    report({
      name: `The App's CPU time for an event, with ${10 * count} tasks`,
      ...{ value: await cost(), unit: "ms", atMost: 1.5 * few },
      baseline: { name: `with ${count}`, value: few },
    });
    report({ name: `${10 * count} live tasks, peak memory`, value: (await app.ask("memory")).peak, unit: "MB" });
  } finally {
    await simulation.stop();
  }
}
