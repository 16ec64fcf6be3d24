import { readFileSync } from "node:fs";
import { pino } from "pino";
import { expect, test } from "vitest";
import { requireFile } from "../support/tools.ts";
import { startWorld } from "../support/world.ts";

const EVENTS = JSON.parse(readFileSync(requireFile("@octokit/webhooks-examples/api.github.com/index.json"), "utf8"));

/** Sends every example, and returns those that were not accepted, and what the App complained of. */
async function deliverAll(adapt) {
  const complaints = [];
  const log = pino({ level: "warn" }, { write: (line) => complaints.push(JSON.parse(line)) });
  const world = await startWorld({ log });
  const { issue, pull } = await world.start();
  const { repository, installation } = world.github.deliveries[0].payload;
  const deliveries = EVENTS.flatMap(({ name, examples }) =>
    examples.map((example, index) => ({
      id: `${name}-${index}`,
      event: name,
      payload: adapt(example, { repository, installation, issue, pull }),
    })),
  );
  expect(deliveries.length).toBeGreaterThan(300);
  for (const delivery of deliveries) await world.github.redeliver(delivery);
  await world.settle();
  return { world, pull, complaints, refused: deliveries.filter(({ status }) => status !== 200).map(({ id }) => id) };
}

test("every example is accepted as it is published", async () => {
  const { refused, complaints } = await deliverAll((example) => example);
  expect(refused).toEqual([]);
  // They name installations that this GitHub does not know, and the App may say that much.
  expect(complaints.filter(({ err }) => err?.status !== 404)).toEqual([]);
});

test("every example, pointed at a task in flight, causes no error and moves nothing", async () => {
  const { world, pull, refused, complaints } = await deliverAll(
    (example, { repository, installation, issue, pull }) => ({
      ...example,
      installation: { ...example.installation, ...installation },
      ...(example.repository && { repository }),
      ...(example.issue && { issue: { ...example.issue, number: issue.number } }),
      ...(example.pull_request && { pull_request: { ...example.pull_request, number: pull.number } }),
    }),
  );
  expect(refused).toEqual([]);
  expect(complaints).toEqual([]);
  expect(await pull.read()).toMatchObject({ state: "open", merged: false });
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);
  expect(world.runs("implementer")).toHaveLength(1);
});
