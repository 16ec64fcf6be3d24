import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { pino } from "pino";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { ROUTES } from "../../action/protocol/messages.ts";
import { FEATURES } from "../../app/features.ts";
import { connectGitHub } from "../../app/github/app.ts";
import { listen } from "../../app/legion.ts";
import { DefaultBranches } from "../../app/runtime/default-branch.ts";
import { jsonServer } from "../../app/runtime/http.ts";
import { workerRoutes } from "../../app/runtime/workers/routes.ts";
import { openBeside } from "../../app/store/open.ts";
import { bundledCommand } from "../support/build.js";
import { freePort, query, startPostgres } from "../support/postgres.ts";
import { workerFor } from "../support/scripted-runner.ts";
import { REPO, startWorld } from "../support/world.ts";

const eventually = (assertions) => vi.waitFor(assertions, { timeout: 150_000, interval: 500 });

let server: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server?.stop());

/** Passes each request on to the loopback port that `route` gives, even if its sender has gone by then. */
async function startRelay(port, route) {
  const relay = createServer(async (incoming, response) => {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const { method, url: path, headers } = incoming;
    const target = await route({ method, path, body: String(body), response });
    request({ host: "127.0.0.1", method, path, headers, agent: false, port: target }, (answer) => {
      answer.on("error", () => response.destroy()).pipe(response.writeHead(answer.statusCode, answer.headers));
    })
      .on("error", () => response.destroy())
      .end(body);
  });
  await once(relay.listen(port, "127.0.0.1"), "listening");
  onTestFinished(() => void relay.close().closeAllConnections());
  return relay.address().port;
}

/** Three `legion serve` processes in the App's place, taking turns. `beforeGitHub` sees, and may delay, what each sends. */
async function startReplicas({ sandbox }, beforeGitHub) {
  await sandbox.stopApp();
  const { port, dataDir, databaseUrl, github } = sandbox.settings;
  const startOne = async () => {
    const replica = { port: await freePort(), healthy: true, calls: new Set(), served: 0 };
    const relay = await startRelay(0, async (sent) => {
      await beforeGitHub(replica, sent);
      return new URL(github.apiUrl).port;
    });
    const env = {
      HOST: "127.0.0.1",
      PORT: String(replica.port),
      DATABASE_URL: databaseUrl,
      LEGION_PUBLIC_URL: sandbox.appUrl,
      LEGION_SWEEP_SECONDS: "3",
      LOG_LEVEL: process.env.LEGION_TEST_LOG ?? "silent",
      APP_ID: String(github.appId),
      PRIVATE_KEY: github.privateKey,
      WEBHOOK_SECRET: github.webhookSecret,
      GITHUB_API_URL: github.apiUrl.replace(new URL(github.apiUrl).port, relay),
      GITHUB_OIDC_ISSUER: github.oidcIssuer,
    };
    const child = spawn(process.execPath, [await bundledCommand(), "serve"], { env, cwd: dataDir, stdio: "inherit" });
    onTestFinished(async () => void (child.kill("SIGKILL") && (await once(child, "exit"))));
    replica.signal = (signal) => {
      child.kill(signal);
      replica.healthy = signal === "SIGCONT";
      for (const call of replica.calls) call.destroy();
    };
    replica.answers = () => fetch(`http://127.0.0.1:${replica.port}/ping`);
    await eventually(replica.answers);
    return replica;
  };
  const replicas = await Promise.all([startOne(), startOne(), startOne()]);
  let turn = 0;
  await startRelay(port, ({ response }) => {
    const healthy = replicas.filter((replica) => replica.healthy);
    const replica = healthy[turn++ % healthy.length];
    replica.served++;
    replica.calls.add(response.on("close", () => replica.calls.delete(response)));
    return replica.port;
  });
  return replicas;
}

test("with one of three replicas killed and one frozen in mid-request, every task is done once", async () => {
  const databaseUrl = await server.createDatabase();
  const workers = { now: 0, most: 0 };
  const world = await startWorld({
    databaseUrl,
    config: { limits: { workers: 2 } },
    agents: {
      async implementer({ issue }) {
        workers.most = Math.max(workers.most, ++workers.now);
        await new Promise((resolve) => setTimeout(resolve, 1000));
        workers.now--;
        return { summary: "Add a file.", files: { [`${issue.title}.py`]: "GREETING = 1\n" } };
      },
    },
  });
  const faults = {};
  const replicas = await startReplicas(world, async (replica, { method, path, body }) => {
    if (method !== "POST" || !replica.healthy) return;
    if (!faults.killed && path.endsWith("/pulls")) {
      faults.killed = replica;
      replica.signal("SIGKILL");
    } else if (!faults.frozen && body.includes("legion:ask")) {
      faults.frozen = replica;
      replica.signal("SIGSTOP");
      faults.pull = Number(/issues\/(\d+)/.exec(path)[1]);
      await new Promise((resolve) => {
        faults.land = resolve;
      });
    }
  });

  const issues = [];
  for (const title of ["one", "two", "three", "four"]) issues.push(await world.openIssue({ title }));
  for (const issue of issues) await eventually(async () => expect(await issue.labels()).toContain("needs-approval"));
  expect(replicas.filter(({ healthy }) => healthy)).toHaveLength(1);

  const pulls = await world.pulls();
  const asks = async (pull) => (await pull.fromLegion()).filter((body) => body.includes("legion:ask"));
  const doubled = pulls.find(({ number }) => number === faults.pull);
  faults.land();
  await eventually(async () => expect(await asks(doubled)).toHaveLength(2));
  faults.frozen.signal("SIGCONT");
  await eventually(async () => expect(await asks(doubled)).toHaveLength(1));

  for (const pull of pulls) await pull.comment("/legion approve");
  for (const issue of issues) await eventually(async () => expect(await issue.status()).toContain("Legion: merged"));
  const branches = await Promise.all((await world.pulls()).map(async (pull) => (await pull.read()).head.ref));
  expect(branches.filter((name) => !name.startsWith("legion/train-"))).toHaveLength(4);
  for (const pull of pulls) expect([await pull.merged(), (await pull.reviews()).length]).toEqual([true, 0]);
  for (const issue of issues) expect(await issue.fromLegion()).toHaveLength(1);
  expect(world.runs("implementer")).toHaveLength(4);
  expect(world.git("log", "--format=%s", "main", "--", "*.py").trim().split("\n")).toHaveLength(4);
  expect(workers.most).toBeLessThanOrEqual(2);
  expect(replicas.every(({ served }) => served > 0)).toBe(true);
  expect((await faults.frozen.answers()).ok).toBe(true);
});

test("a replica that loses a task while it looks for the status comment does not go on to post one", async () => {
  const databaseUrl = await server.createDatabase();
  const world = await startWorld({ databaseUrl });
  const writes = [];
  let takenOver = false;
  const undo = world.github.intercept(async ({ caller, method, route }) => {
    if (caller !== "app" || !route.includes("/repos/")) return;
    if (method !== "GET") writes.push(route.split("/").at(-1));
    else if (!takenOver && writes.includes("dispatches") && route.endsWith("{issue_number}/comments")) {
      takenOver = true;
      await query(databaseUrl, "update tasks set fence = fence + 1");
    }
  });
  const { issue } = await world.start();
  expect({ takenOver, writes }).toEqual({ takenOver: true, writes: ["dispatches"] });

  undo();
  await world.wait(1);
  expect(await issue.fromLegion()).toEqual([expect.stringContaining("legion:status")]);
  expect(await issue.labels()).toContain("needs-approval");
});

test.each(["dispatches", "pulls", "reviews"])("a late request to %s does nothing twice", async (late) => {
  const databaseUrl = await server.createDatabase();
  const finding = { severity: "warning", title: "Name it", body: "The name says little.", path: "greet.py", line: 2 };
  const agents = { reviewer: () => ({ summary: "One remark.", findings: [finding] }) };
  const world = await startWorld({ databaseUrl, agents });
  let land: (() => void) | undefined;
  world.github.intercept(async ({ method, route }) => {
    if (land || method !== "POST" || !route.endsWith(`/${late}`)) return;
    await new Promise((resolve) => {
      land = resolve;
    });
  });
  const issue = await world.openIssue();
  await eventually(() => expect(land).toBeDefined());
  await query(databaseUrl, "update tasks set fence = fence + 1, lease_until = 0");
  await world.client().rest.issues.addLabels({ ...REPO, issue_number: issue.number, labels: ["bug"] });
  await eventually(async () => expect(await issue.labels()).toContain("needs-approval"));
  land();
  await world.settle();

  const [pull, ...more] = await world.pulls();
  expect(more).toEqual([]);
  expect(world.runs().map(({ role }) => role)).toEqual(["implementer", "reviewer"]);
  const [review, ...repeats] = await pull.reviews();
  expect(repeats.map(({ body }) => body)).toEqual(late === "reviews" ? [`A repeat of ${review.html_url}.`] : []);
  const inline = await world.client().rest.pulls.listReviewComments({ ...REPO, pull_number: pull.number });
  expect(inline.data.map((comment) => comment.pull_request_review_id)).toEqual([review.id]);
  expect(await issue.fromLegion()).toHaveLength(1);
});

/** A replica that takes workers' calls and visits no task, so that it hears no news of jobs. */
async function startWorkersReplica({ sandbox: { settings }, clock }) {
  const log = pino({ level: "silent" });
  const { db, close } = await openBeside(settings.dataDir, settings);
  const github = await connectGitHub({ settings, clock, log });
  const jobNews = new EventEmitter();
  const defaultBranches = new DefaultBranches(clock, FEATURES);
  const stopping = new AbortController();
  const services = { settings, clock, uptime: clock, log, db, github, jobNews, defaultBranches, features: FEATURES };
  const replica = jsonServer(workerRoutes(services, stopping.signal), log);
  onTestFinished(async () => {
    stopping.abort();
    await once(replica.close(), "close");
    await close();
  });
  const url = await listen(replica, { host: "127.0.0.1", port: 0 });
  return { url, isHolding: () => jobNews.eventNames().length > 0 };
}

test("a waiting worker gets its next assignment, and its leave, from a replica that does not hold its task", async () => {
  const world = await startWorld({
    databaseUrl: await server.createDatabase(),
    config: { pipeline: ["implement", "approve-merge", "merge"], limits: { worker_idle_retire_seconds: 600 } },
    checkNames: [],
  });
  const other = await startWorkersReplica(world);
  const gate = world.hold();
  const job = {};
  world.script.agents.implementer = async ({ run, worker, token }) => {
    job.next = async () => (await workerFor(worker.job, () => other.url).call(ROUTES.next, token, {})).body;
    job.finish = (id) => {
      const changes = [{ path: "greet.py", mode: "100644", base64: Buffer.from(`# ${id}\n`).toString("base64") }];
      const report = { run: id, outcome: "finished", result: { summary: "Done." }, changes, usage: {} };
      return worker.call(ROUTES.report, token, { ...report, will_wait: true });
    };
    await job.finish(run);
    await gate.wait(worker.job.signal);
    return { crash: true };
  };
  const { issue, pull } = await world.start();
  const answerTo = async (thread, command) => {
    const held = job.next();
    await eventually(() => expect(other.isHolding()).toBe(true));
    await thread.say(command);
    return held;
  };

  const { assignment } = await answerTo(pull, "/legion reject Shorter, please.");
  expect(assignment).toMatchObject({ resume: world.runs()[0].run, feedback: [expect.stringContaining("Shorter")] });
  expect(await job.next(), "a retry, after an answer that was lost").toEqual({ assignment });
  await job.finish(assignment.run);
  await world.settle();
  expect(world.git("show", `${await pull.head()}:greet.py`)).toBe(`# ${assignment.run}\n`);
  expect(world.runs()).toHaveLength(1);
  expect(await answerTo(issue, "/legion cancel")).toHaveProperty("retire");
});
