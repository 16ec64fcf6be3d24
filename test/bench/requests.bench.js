import { startSimulation } from "./simulation/simulation.js";
import { approver, countRequests } from "./simulation/traffic.js";

const reviewers = ["general", "security"].map((focus) => ({ agent: "critic", focus }));

export default async function bench({ report, folder }) {
  const given = { config: { roles: { reviewers } }, script: { waits: true }, sweepSeconds: 120 };
  const simulation = await startSimulation({ dir: folder, ...given });
  try {
    await simulation.settle();
    const requests = countRequests(simulation);
    const approve = approver(simulation);
    await simulation.openIssue({ title: "Greet people" });
    const merged = () => approve().then(async () => (await simulation.tasks())[0]?.state === "merged");
    if (!(await simulation.runUntil(merged, { minutes: 120 }))) throw new Error("The issue was not merged.");

    const { counted, writes, unchanged, routes } = requests();
    console.log(`         Jobs: ${simulation.runner.jobs.map(({ role }) => role).join(", ")}`);
    for (const [route, count] of routes.sort((a, b) => b[1] - a[1]).slice(0, 8))
      console.log(`         ${count} × ${route}`);
    report({ name: "Requests for one clean issue, without 304s", value: counted, atMost: 150 });
    report({ name: "Writes among them", value: writes, atMost: 30 });
    report({ name: "With the 304s, which GitHub's limit does not count", value: counted + unchanged });
  } finally {
    await simulation.stop();
  }
}
