import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MINUTE } from "../../../app/clock.ts";
import { startSimulation } from "../../bench/simulation/simulation.js";
import { scenario } from "./scenario.ts";

// LEGION_GRAPH_SEEDS=1-50 tries those seeds instead, on larger graphs.
const asked = process.env.LEGION_GRAPH_SEEDS?.split("-").map(Number);
const CASES = asked
  ? Array.from({ length: asked.at(-1) - asked[0] + 1 }, (_, n) => ({ seed: asked[0] + n, most: 8 }))
  : [8, 11].map((seed) => ({ seed, most: 3 }));

/** Webhooks are lost, repeated and late, and so out of order. */
function disturbDeliveries({ github, clock }, draw) {
  github.filterDeliveries((delivery) => {
    const name = `delivery ${github.deliveries.length}`;
    const [sentNow, sentLater] = [draw(`${name} now`, 1, 10) > 3, draw(`${name} later`, 1, 10) > 6];
    if (sentLater) clock.after(draw(`${name} delay`, 1, 4) * 0.5 * MINUTE, () => github.redeliver(delivery));
    return sentNow;
  });
}

test.each(CASES)("a random graph keeps its order and its limits, and comes to an end: seed $seed", async (given) => {
  const { nodes, workers, config, script, draw } = scenario(given);
  const dir = await mkdtemp(join(tmpdir(), "legion-graph-"));
  const merged = new Set();
  const early = [];
  const isDone = (node) => (node.tasks ? node.tasks.every(isDone) : merged.has(node.id));
  const agent = (assignment) => {
    const node = nodes.get(assignment.issue.title);
    if (!node.prerequisites.every(isDone)) early.push(node.id);
    return script.agent(assignment);
  };
  const simulation = await startSimulation({ dir, config, script: { ...script, agent } });
  onTestFinished(async () => {
    await simulation.stop();
    await rm(dir, { recursive: true, force: true, maxRetries: 3 });
  });
  const { github, runner, clock, sandbox } = simulation;

  const titles = new Map();
  let mostAtOnce = 0;
  github.onExchange(({ route, url, body, reply, status }) => {
    if (/^POST .*\/pulls$/.test(route) && status === 201) titles.set(reply.number, body.title);
    if (/^PUT .*\/merge$/.test(route) && status === 200) merged.add(titles.get(Number(url.split("/").at(-2))));
  });
  disturbDeliveries(simulation, draw);
  await simulation.openIssue({ title: "goal" });

  const canStart = (node) => node.prerequisites.every(canMerge);
  const canMerge = (node) => canStart(node) && (node.tasks?.every(canMerge) ?? !node.doomed);
  const fateOf = (node) => {
    if (!canStart(node)) return "not started";
    return canMerge(node) ? "merged" : node.tasks ? "open" : "escalated";
  };
  const expected = Object.fromEntries([...nodes.values()].map((node) => [node.id, fateOf(node)]));
  const fates = async () => {
    const seen = (await simulation.tasks()).map(({ title, state, standing }) => [
      title,
      state === "open" && standing?.kind === "escalate" ? "escalated" : state,
    ]);
    return { ...Object.fromEntries([...nodes.keys()].map((id) => [id, "not started"])), ...Object.fromEntries(seen) };
  };

  let restartAt = clock.now() + draw("restart", 2, 20) * MINUTE;
  const hasEnded = async () => {
    const working = runner.jobs.filter(({ until }) => until === undefined).length;
    mostAtOnce = Math.max(mostAtOnce, working);
    if (clock.now() >= restartAt) {
      restartAt = Number.POSITIVE_INFINITY;
      await sandbox.restartApp();
    }
    const now = await fates();
    return working === 0 && Object.keys(expected).every((id) => now[id] === expected[id]);
  };
  // With one worker, nothing would end if a parent kept its place while it waited.
  await simulation.runUntil(hasEnded, { minutes: 60 * nodes.size });
  // Whatever is held back must stay so, past the late webhooks and a sweep.
  await simulation.runUntil(() => false, { minutes: 6 });

  expect(await fates()).toEqual(expected);
  expect(early).toEqual([]);
  expect(mostAtOnce).toBeLessThanOrEqual(workers);
  expect([...merged].sort()).toEqual(
    [...nodes.keys()].filter((id) => !nodes.get(id).tasks && expected[id] === "merged").sort(),
  );
  expect(new Set(titles.values()).size).toBe(titles.size);
});
