import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../app/clock.ts";
import { openStore } from "../../../app/store/open.ts";
import { connectLinear } from "../../../app/trackers/linear/connect.ts";
import { TrackerDown } from "../../../app/trackers/tracker.ts";
import { startWorld } from "./world.ts";

async function oauthWorld() {
  const world = await startWorld();
  const { linear, clock, ticket } = world;
  const dir = mkdtempSync(join(tmpdir(), "legion-oauth-"));
  const { db, close } = await openStore(dir, { disposable: true });
  onTestFinished(async () => {
    await close();
    rmSync(dir, { recursive: true, force: true });
  });
  /** Each call stands for another process on the same store. */
  const process = (more = {}) => {
    const oauth = { ...linear.oauth, encryptionKey: "key", ...more };
    const workspace = connectLinear({ settings: { apiUrl: linear.apiUrl, oauth }, clock, db });
    return { ...workspace.agent.installation, read: async () => (await workspace.tracker(ticket.id).read()).key };
  };
  async function approve(app) {
    const answer = await fetch(await app.begin("http://127.0.0.1/callback"), { redirect: "manual" });
    return Object.fromEntries(new URL(answer.headers.get("location")).searchParams);
  }
  const spent = [];
  linear.intercept(({ variables }) => void (variables.refresh_token && spent.push(variables.refresh_token)));
  const install = async () => process().complete(await approve(process()));
  return { ...world, db, process, approve, install, spent };
}

test("an installation needs a fresh state of Legion's own, and the bound workspace", async () => {
  const { process, approve, clock, db } = await oauthWorld();
  const app = process();
  await expect(app.read()).rejects.toThrow("not installed");
  await expect(app.complete({ ...(await approve(app)), state: "made up" })).rejects.toThrow("used or has expired");
  const late = await approve(app);
  clock.time += 2 * HOUR;
  await expect(app.complete(late)).rejects.toThrow("used or has expired");
  await expect(process({ workspace: "other" }).complete(await approve(app))).rejects.toThrow(
    "another Linear workspace",
  );
  expect(await app.isInstalled()).toBe(false);

  const answer = await approve(app);
  expect(await process({ workspace: "Sandbox" }).complete(answer)).toEqual({ workspace: "Sandbox" });
  await expect(app.complete(answer)).rejects.toThrow("used or has expired");
  expect(await app.read()).toBe("ENG-1");
  const { tokens } = await db.selectFrom("linear_installation").selectAll().executeTakeFirst();
  expect(
    tokens
      .split(".")
      .map((part) => Buffer.from(part, "base64url"))
      .join() + tokens,
  ).not.toContain("lin_");
  await expect(process({ encryptionKey: "another" }).read()).rejects.toThrow("LINEAR_ENCRYPTION_KEY");
});

test("many requests in two processes spend each refresh token once", async () => {
  const { process, install, clock, spent } = await oauthWorld();
  await install();
  const apps = [process(), process()];
  for (let day = 0; day < 3; day++) {
    clock.time += 23 * HOUR;
    expect(await Promise.all([...apps, ...apps].map((app) => app.read()))).toEqual(Array(4).fill("ENG-1"));
  }
  expect([spent.length, new Set(spent).size]).toEqual([3, 3]);
});

test("a rotation whose answer dies with its process is recovered by the next", async () => {
  const { process, install, clock, linear, spent } = await oauthWorld();
  await install();
  clock.time += 2 * DAY;
  const mend = linear.intercept(({ operation }) =>
    operation === "OAuthToken" ? { when: "after", answer: "drop" } : undefined,
  );
  await expect(process().read()).rejects.toThrow(TrackerDown);
  mend();
  await expect(process().read()).rejects.toThrow("being renewed");
  clock.time += MINUTE;
  expect(await process().read()).toBe("ENG-1");
  clock.time += 2 * DAY;
  expect(await process().read()).toBe("ENG-1");
  expect(spent.map((token) => spent.indexOf(token))).toEqual([0, 0, 2]);
});

test("a refused client secret is named to every process, and costs no token", async () => {
  const { process, install, clock } = await oauthWorld();
  await install();
  clock.time += 2 * DAY;
  for (const app of [process({ clientSecret: "old" }), process({ clientSecret: "old" })])
    await expect(app.read()).rejects.toThrow("LINEAR_CLIENT_SECRET");
  expect(await process().read()).toBe("ENG-1");
});

test("a revocation drops the tokens, unless Legion has been installed again since", async () => {
  const { process, install, linear } = await oauthWorld();
  await install();
  linear.revokeApp();
  const { organizationId } = linear.deliveries.at(-1).payload;
  await process().checkRevocation(organizationId);
  expect(await process().isInstalled()).toBe(false);
  await expect(process().read()).rejects.toThrow("revoked Legion's access");
  await install();
  await process().checkRevocation(organizationId);
  expect(await process().read()).toBe("ENG-1");
});

test("a refresh token that has expired is a lockout with a remedy, and is not sent again", async () => {
  const { process, install, clock, linear, spent } = await oauthWorld();
  await install();
  clock.time += 2 * DAY;
  const mend = linear.intercept(({ operation }) =>
    operation === "OAuthToken" ? { when: "after", answer: "drop" } : undefined,
  );
  await expect(process().read()).rejects.toThrow(TrackerDown);
  mend();
  for (let tries = 0; tries < 2; tries++) {
    clock.time += HOUR;
    await expect(process().read()).rejects.toThrow("Have a workspace admin open the link");
  }
  expect([spent.length, await process().isInstalled()]).toEqual([2, false]);
});

test.each([
  { status: 400, error: "unauthorized_client", says: /unauthorized_client: Switched off.*application's settings/ },
  { status: 429, error: "slow_down", says: /HTTP 429/ },
  { status: 503, error: "invalid_request", says: /HTTP 503/ },
])("a renewal that gets $status $error keeps the tokens", async ({ status, error, says }) => {
  const { process, install, clock, linear } = await oauthWorld();
  await install();
  clock.time += 2 * DAY;
  const answer = { status, body: { error, error_description: "Switched off" } };
  const mend = linear.intercept(() => ({ when: "before", answer }));
  await expect(process().read()).rejects.toThrow(says);
  mend();
  clock.time += MINUTE;
  expect(await process().read()).toBe("ENG-1");
});
