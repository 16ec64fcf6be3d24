import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { bundledCommand } from "../support/build.js";
import { REPO, startWorld } from "../support/world.ts";

const PATIENCE = { timeout: 100_000, interval: 250 };

/** The task makes at least these kinds of write. */
const WRITES = [
  "DELETE /git/refs/{ref}",
  "DELETE /issues/{issue_number}/labels/{name}",
  "PATCH /git/refs/{ref}",
  "PATCH /issues/comments/{comment_id}",
  "POST /actions/workflows/{workflow_id}/dispatches",
  "POST /check-runs",
  "POST /git/commits",
  "POST /git/refs",
  "POST /git/trees",
  "POST /issues/comments/{comment_id}/reactions",
  "POST /issues/{issue_number}/comments ask",
  "POST /issues/{issue_number}/comments status",
  "POST /issues/{issue_number}/labels",
  "POST /merges",
  "POST /pulls",
  "PUT /pulls/{pull_number}/merge",
];

/** Names a write of the App's by its route, and a comment also by what it is for. */
function kindOf({ caller, method, route, body }) {
  if (caller !== "app" || method === "GET" || !route.includes("/repos/")) return undefined;
  const purpose = route.endsWith("/comments") ? /legion:(\w+)/.exec(body.body)?.[1] : undefined;
  return [route.replace("/repos/{owner}/{repo}", ""), purpose].filter(Boolean).join(" ");
}

/** The base moves during the review, so that the branch must be updated before it merges. */
async function startBusyWorld() {
  const world = await startWorld({
    config: {
      pipeline: ["implement", "checks", "review", "retro", "approve-merge", "merge"],
      checks: { required: ["pytest"] },
    },
    checkNames: ["pytest"],
    agents: {
      reviewer: async () => void (await world.push("main", { "NEWS.md": "# News\n" })),
      retro: () => ({ summary: "A lesson.", files: { "docs/solutions/greeting.md": "# Greeting\n" } }),
    },
  });
  const carriedOut = [];
  world.github.onExchange((exchange) => {
    if (kindOf(exchange) && exchange.status < 300) carriedOut.push(kindOf(exchange));
  });
  return { ...world, carriedOut };
}

async function expectDoneOnce(world, issue) {
  const pulls = await world.pulls();
  expect(pulls).toHaveLength(1);
  const [pull] = pulls;
  expect(await pull.merged()).toBe(true);
  expect(await pull.reviews()).toEqual([]);
  expect(await pull.fromLegion()).toEqual([
    expect.stringContaining("legion:ask"),
    expect.stringContaining("legion:receipt"),
  ]);
  expect(await issue.fromLegion()).toEqual([expect.stringMatching(/legion:status.*Legion: merged/s)]);
  expect(await issue.read()).toMatchObject({ state: "closed", labels: [{ name: "legion" }] });
  const checks = await world.client().rest.checks.listForRef({ ...REPO, ref: await pull.head(), filter: "all" });
  expect(checks.data.check_runs.filter(({ name }) => name === "legion/review")).toHaveLength(1);

  expect(world.git("branch", "--format=%(refname:short)")).toBe("main\n");
  expect(world.git("log", "--format=%s", "main", "--", "greet.py", "docs").trim().split("\n")).toHaveLength(1);
  expect(world.runs().map(({ role }) => role)).toEqual(["implementer", "retro", "reviewer"]);
  const times = (ending) => world.carriedOut.filter((kind) => kind.endsWith(ending)).length;
  expect(["/dispatches", "/pulls", "/merges", "/merge"].map(times)).toEqual([3, 1, 1, 1]);
}

/** Runs `legion serve` in the App's place, and starts it again whenever it is killed. */
async function superviseApp({ sandbox }) {
  await sandbox.stopApp();
  const { host, port, dataDir, github } = sandbox.settings;
  const env = {
    HOST: host,
    PORT: String(port),
    LEGION_DATA_DIR: dataDir,
    LEGION_SWEEP_SECONDS: "1",
    LOG_LEVEL: process.env.LEGION_TEST_LOG ?? "silent",
    APP_ID: String(github.appId),
    PRIVATE_KEY: github.privateKey,
    WEBHOOK_SECRET: github.webhookSecret,
    GITHUB_API_URL: github.apiUrl,
    GITHUB_OIDC_ISSUER: github.oidcIssuer,
  };
  const args = ["--no-opt", await bundledCommand(), "serve"];
  let child: ChildProcess;
  let wanted = true;
  const start = () => {
    child = spawn(process.execPath, args, { env, cwd: dataDir, stdio: ["ignore", "ignore", "inherit"] });
    child.once("exit", (_code, signal) => wanted && signal === "SIGKILL" && start());
  };
  start();
  const stop = async () => {
    wanted = false;
    if (child.kill("SIGKILL")) await once(child, "exit");
  };
  onTestFinished(stop);
  return {
    stop,
    kill: () => child.kill("SIGKILL"),
    /** Waits for the assertions to hold, and gives up at once if the App ends by itself. */
    async eventually(assertions) {
      const outcome = await vi.waitFor(async () => (child.exitCode === null ? assertions() : undefined), PATIENCE);
      expect(child.exitCode).toBeNull();
      return outcome;
    },
  };
}

test("killed after each kind of write, before it hears the answer, the App still does everything once", async () => {
  const world = await startBusyWorld();
  const app = await superviseApp(world);
  const killedAfter = new Set();
  // Listeners run once the write is done and before its answer is sent.
  world.github.onExchange((exchange) => {
    const kind = kindOf(exchange);
    if (!kind || exchange.status >= 300 || killedAfter.has(kind)) return;
    killedAfter.add(kind);
    app.kill();
  });

  const issue = await world.openIssue();
  await app.eventually(async () => expect(await issue.labels()).toContain("needs-approval"));
  const [pull] = await world.pulls();
  await pull.comment("/legion approve");
  await app.eventually(async () => expect(await issue.status()).toContain("Legion: merged"));
  await app.eventually(() => expect([...killedAfter]).toEqual(expect.arrayContaining(WRITES)));
  // The last start is in this process, which can tell when the App has nothing left to do.
  await app.stop();
  await world.sandbox.restartApp();
  await world.settle();
  await expectDoneOnce(world, issue);
});

test("with the answer to every write lost once, the App still does everything once", async () => {
  const world = await startBusyWorld();
  const lost = new Map();
  world.github.intercept((request) => {
    const kind = kindOf(request);
    const identity = JSON.stringify([request.method, request.url, request.body]);
    if (!kind || lost.has(identity)) return undefined;
    lost.set(identity, kind);
    return { when: "after", answer: "drop" };
  });
  // Each failure in a row doubles the pause before the next try.
  const waitUntil = async (reached) => {
    for (let waits = 0; waits < 30 && !(await reached()); waits++) await world.wait(5);
  };

  const { issue } = await world.start();
  await waitUntil(async () => (await issue.labels()).includes("needs-approval"));
  const [pull] = await world.pulls();
  await pull.say("/legion approve");
  await waitUntil(() => world.carriedOut.some((kind) => kind.endsWith("/reactions")));
  await world.wait(5);

  await expectDoneOnce(world, issue);
  expect([...lost.values()]).toEqual(expect.arrayContaining(WRITES));
});
