import { createHmac, randomUUID } from "node:crypto";
import { Agent, request } from "node:http";
import { join } from "node:path";
import Database from "libsql";
import { startChild } from "./simulation/app-process.js";
import { startSimulation } from "./simulation/simulation.js";
import { percentile, size } from "./simulation/sizes.js";

const CONNECTIONS = 64;
const ISSUES = 100;
const ROUNDS = 3;
const CHILD = new URL("simulation/app-child.js", import.meta.url);

export default async function bench({ report, folder }) {
  const count = size("WEBHOOKS", { usual: 3000, full: 20_000 });
  const simulation = await startSimulation({ dir: folder });
  const [legion, bare] = [startChild(CHILD), startChild(CHILD)];
  try {
    const { sandbox, github } = simulation;
    await simulation.openIssue({ title: "Greet people", body: "Say hello by name. ".repeat(100), labels: [] });
    await simulation.settle();
    await sandbox.stopApp();
    const { payload } = github.deliveries.find(({ event }) => event === "issues");
    const events = Array.from({ length: ISSUES }, (_, at) => {
      const body = Buffer.from(JSON.stringify({ ...payload, issue: { ...payload.issue, number: at + 1 } }));
      return { body, signature: `sha256=${createHmac("sha256", github.app.webhookSecret).update(body).digest("hex")}` };
    });
    const settings = { ...sandbox.settings, linear: undefined, disposable: false };
    const load = { events, count };
    const urls = {
      legion: await legion.ask("start", { settings }),
      bare: await bare.ask("startBareProbot", settings.github),
    };

    const rates = { legion: [], bare: [] };
    for (let round = 0; round <= ROUNDS; round++) {
      rates.bare.push(await deliver(urls.bare, load));
      rates.legion.push(await deliver(urls.legion, load));
      await legion.ask("idle");
    }
    await legion.stop();
    const database = new Database(join(settings.dataDir, "legion.db"));
    const { stored } = database.prepare("select count(*) as stored from inbox where id like 'github:bench-%'").get();
    database.close();

    const median = (side) => percentile(rates[side].slice(1), 0.5);
    report({
      name: `Webhooks of ${events[0].body.length} bytes, stored and acknowledged`,
      ...{ value: median("legion"), unit: "a second", atLeast: 0.7 * median("bare") },
      baseline: { name: "bare Probot", value: median("bare") },
    });
    report({ name: "Acknowledged, but missing after a kill", value: count * (ROUNDS + 1) - stored, atMost: 0 });
  } finally {
    await Promise.all([legion.stop(), bare.stop()]);
    await simulation.stop();
  }
}

/** Returns deliveries a second. */
async function deliver(url, { events, count }) {
  const agent = new Agent({ keepAlive: true });
  const common = { "content-type": "application/json", "x-github-event": "issues" };
  const post = ({ body, signature }) =>
    new Promise((resolve, reject) => {
      const headers = { ...common, "x-hub-signature-256": signature, "x-github-delivery": `bench-${randomUUID()}` };
      const answered = (response) =>
        response.resume().statusCode === 200
          ? response.on("end", resolve)
          : reject(new Error(`${url} answered ${response.statusCode}.`));
      request(`${url}/api/github/webhooks`, { method: "POST", headers, agent }, answered).on("error", reject).end(body);
    });
  let left = count;
  const start = performance.now();
  const connection = async () => {
    while (left-- > 0) await post(events[left % events.length]);
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, connection)).finally(() => agent.destroy());
  return (1000 * count) / (performance.now() - start);
}
