import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { MINUTE } from "../bench/simulation/runner.js";
import { startSimulation } from "../bench/simulation/simulation.js";
import { checkHistory } from "../runtime/chaos/checker.js";
import { startCluster } from "../runtime/chaos/cluster.js";
import { recordHistory } from "../runtime/chaos/history.js";
import { startPostgres } from "../support/postgres.ts";

let server: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server?.stop());

const BAD_GATEWAY = { status: 502, body: { message: "Bad Gateway" } };

const MISHAPS = {
  "its answer is lost": () => ({ when: "after", answer: BAD_GATEWAY }),
  "the store goes away": (cluster) => void cluster.failStore({ ms: MINUTE }),
};

const POSTS = {
  reply: { labels: [], command: "/legion help" },
  status: { labels: ["legion"] },
};

test.each(Object.keys(POSTS).flatMap((post) => Object.keys(MISHAPS).map((mishap) => [post, mishap])))(
  "a stalled replica's late %s is deleted, even if %s as it lands",
  async (post, mishap) => {
    const dir = await mkdtemp(join(tmpdir(), "legion-stalls-"));
    const simulation = await startSimulation({ dir, config: { pipeline: ["implement", "approve-merge", "merge"] } });
    const history = recordHistory(simulation.sandbox);
    const cluster = await startCluster(simulation, { dir, databaseUrl: await server.createDatabase() });
    onTestFinished(async () => {
      await cluster.stop();
      await simulation.stop();
      await rm(dir, { recursive: true, force: true, maxRetries: 3 });
    });
    const mark = `legion:${post}`;
    let landed = 0;
    simulation.github.intercept(({ method, body }) =>
      method === "POST" && body?.body?.includes(mark) && ++landed === 2 ? MISHAPS[mishap](cluster) : undefined,
    );
    cluster.freezeWhoeverSends(mark, { ms: 3 * MINUTE });

    const { labels, command } = POSTS[post];
    const number = await simulation.openIssue({ title: "Greet", labels });
    if (command) await simulation.comment({ number, body: command });
    await simulation.runUntil(() => false, { minutes: 10 });
    expect(landed).toBe(2);
    expect(checkHistory(history).doubled).toEqual([]);
  },
);
