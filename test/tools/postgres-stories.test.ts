import { afterAll, beforeAll, describe, vi } from "vitest";
import { startPostgres } from "../support/postgres.ts";

let server: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  server = await startPostgres();
  vi.stubEnv("LEGION_TEST_POSTGRES", server.url);
});
afterAll(async () => {
  vi.unstubAllEnvs();
  await server?.stop();
});

describe.each(["whole-way", "claims", "queue", "events", "restore"])("%s, on PostgreSQL", async (stories) => {
  await import(`../stories/${stories}.test.ts`);
});

describe("the dashboard, on PostgreSQL", async () => {
  await import("../web/truth.test.ts");
});
