import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { pino } from "pino";
import { stringify } from "yaml";
import { movableClock } from "../../dist/app/sandbox/movable-clock.js";
import { processRunner } from "../../dist/app/sandbox/runner/process-runner.js";
import { startSandbox } from "../../dist/app/sandbox/start.js";

const ACTION = join(import.meta.dirname, "../../dist/action/main.js");
const ANSWER = `echo '{"summary": "Done."}' > "$LEGION_RESULT"`;
const PEAK = "data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";
const FILES = 1000;
const OUTPUT_BYTES = 100_000_000;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const touchedAt = (file) => statSync(file).mtimeMs;
const command = (run) => ({ name: "bench", cli: "command", family: "bench", run: `${run}; ${ANSWER}` });

function makeRepository(folder) {
  const cwd = join(folder, "server/acme/shop.git");
  mkdirSync(cwd, { recursive: true });
  for (let file = 0; file < FILES; file++) writeFileSync(join(cwd, `m${file}.py`), `VALUE = ${file}\n`.repeat(100));
  const env = { PATH: process.env.PATH, HOME: folder };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=B", "-c", "user.email=b@localhost", ...args], { cwd, env, encoding: "utf8" });
  git("init", "-qb", "main");
  git("add", ".");
  git("commit", "-qm", "Open the shop");
  return git("rev-parse", "HEAD").trim();
}

/** Runs the action against a stand-in for the App, which is also a model that refuses every request. */
async function runAction({ folder, sha, agent, confinement }) {
  const seen = { loggedBytes: 0 };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const asksModel = request.url.startsWith("/model");
    if (asksModel) seen.askedAt ??= Date.now();
    if (request.url.endsWith("/report")) seen.report = JSON.parse(body);
    const answer = { value: "dummy-oidc-token", token: "dummy-job-token", heartbeat_seconds: 15, cancel: false };
    response.writeHead(asksModel ? 401 : 200).end(JSON.stringify({ ...answer, assignment }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const home = mkdtempSync(join(folder, "job-"));
  const assignment = {
    ...{ run: "1", step: "implement", role: "implementer", writes: true, timeout_minutes: 5 },
    ...{ handoffs: {}, feedback: [], env: {}, checkout: { sha, trusted: sha }, confinement },
    agent: { ...agent, base_url: `${url}/model/v1` },
    issue: { key: "#1", title: "Greet", body: "Say hello.", url },
  };
  const startedAt = Date.now();
  const child = spawn(process.execPath, ["--import", PEAK, ACTION], {
    env: {
      PATH: process.env.PATH,
      HOME: home,
      GITHUB_SERVER_URL: `file://${folder}/server`,
      GITHUB_REPOSITORY: "acme/shop",
      GITHUB_WORKSPACE: join(home, "workspace"),
      RUNNER_TEMP: join(home, "temp"),
      ACTIONS_ID_TOKEN_REQUEST_URL: `${url}/oidc?version=1`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: "dummy-request-token",
      INPUT_JOB: "1",
      "INPUT_APP-URL": url,
      "INPUT_GATEWAY-API-KEY": "dummy-gateway-key",
    },
  });
  child.stdout.on("data", (chunk) => {
    seen.loggedBytes += chunk.length;
  });
  const [errors] = await Promise.all([text(child.stderr), once(child, "close")]);
  server.close();
  if (!seen.askedAt && seen.report?.outcome !== "finished") {
    throw new Error(`The action did not finish: ${JSON.stringify(seen.report)} ${errors}`);
  }
  return { ...seen, startedAt, peakMegabytes: (Number(errors.trim().split("\n").at(-1)) * 1024) / 1e6 };
}

function bareNodeMs() {
  const startedAt = performance.now();
  spawnSync(process.execPath, ["-e", "0"]);
  return performance.now() - startedAt;
}

/** On the real App: from a failed check to the agent's next start, and from a new issue to its first. */
async function timeHandOver(folder) {
  const [first, second, checked] = ["first", "second", "checked"].map((name) => join(folder, name));
  const run = `if test -e ${first}; then touch ${second}; else touch ${first}; fi; echo $RANDOM >> a.txt; ${ANSWER}`;
  const checks = { tests: `test -e ${second} || { sleep 1; touch ${checked}; exit 1; }` };
  const sandbox = await startSandbox({
    dir: mkdtempSync(join(folder, "sandbox-")),
    clock: movableClock(),
    runner: (context) => processRunner({ ...context, checks, secrets: {} }),
    config: stringify({
      agents: { author: { cli: "command", family: "bench", run } },
      pipeline: ["implement", "checks", "approve-merge", "merge"],
      checks: { required: ["tests"] },
    }),
    repository: { fullName: "acme/shop", from: { files: { "README.md": "# Shop\n" } } },
    log: pino({ level: "silent" }),
  });
  try {
    const github = new Octokit({ baseUrl: sandbox.github.apiUrl, auth: sandbox.github.tokens.writer });
    const openedAt = Date.now();
    await github.rest.issues.create({ owner: "acme", repo: "shop", title: "Greet", labels: ["legion"] });
    while (!existsSync(second)) {
      if (Date.now() - openedAt > 40_000) {
        const { data } = await github.rest.issues.listComments({ owner: "acme", repo: "shop", issue_number: 1 });
        throw new Error(`The implementer was not called back.\n\n${data.map(({ body }) => body).join("\n\n")}`);
      }
      await sleep(50);
    }
    return { waiting: touchedAt(second) - touchedAt(checked), fresh: touchedAt(first) - openedAt };
  } finally {
    await sandbox.stop();
  }
}

export default async function bench({ report, folder }) {
  const job = { folder, sha: makeRepository(folder) };
  const started = join(folder, "started");
  const starts = [];
  let quiet;
  for (let round = 0; round < 5; round++) {
    quiet = await runAction({ ...job, agent: command(`touch ${started}`) });
    starts.push(touchedAt(started) - quiet.startedAt);
  }
  const baseline = { name: "starting Node", value: median(starts.map(bareNodeMs)) };
  report({
    name: `Job start to agent start, ${FILES} files`,
    value: median(starts),
    unit: "ms",
    atMost: 5000,
    baseline,
  });

  // A confined agent can touch nothing here, so both kinds tell the time in their result. They alternate, to share any load.
  const clock = { ...command(""), run: `echo "{\\"summary\\": \\"$(date +%s%3N)\\"}" > "$LEGION_RESULT"` };
  const startOf = async (confinement) => {
    const { report, startedAt } = await runAction({ ...job, agent: clock, confinement });
    return Number(report.result.summary) - startedAt;
  };
  const pairs = [];
  for (let round = 0; round < 7; round++) pairs.push([await startOf(undefined), await startOf({})]);
  report({
    name: "What confinement adds to that start",
    ...{ value: median(pairs.map(([plain, confined]) => confined - plain)), unit: "ms", atMost: 500 },
    baseline: { name: "an unconfined start", value: median(pairs.map(([plain]) => plain)) },
  });

  if (spawnSync("claude", ["--version"], { env: { PATH: process.env.PATH, HOME: folder } }).status === 0) {
    const { askedAt, startedAt } = await runAction({
      ...job,
      agent: { name: "bench", cli: "claude", family: "bench" },
    });
    report({ name: "Job start to Claude Code's first request", value: askedAt - startedAt, unit: "ms", baseline });
  } else console.log("         Put the pinned `claude` on PATH to time a real CLI's start as well.");

  const { waiting, fresh } = await timeHandOver(folder);
  report({
    name: "Failed check to the waiting worker's agent",
    ...{ value: waiting, unit: "ms", atMost: 1000 },
    baseline: { name: "new issue to a new job's agent", value: fresh },
  });

  const loud = await runAction({ ...job, agent: command(`yes ${"x".repeat(99)} | head -c ${OUTPUT_BYTES}`) });
  if (loud.loggedBytes < OUTPUT_BYTES) throw new Error(`Only ${loud.loggedBytes} bytes reached the log.`);
  report({
    name: "Peak memory with 100 MB of output",
    ...{ value: loud.peakMegabytes, unit: "MB", atMost: 200 },
    baseline: { name: "a quiet run", value: quiet.peakMegabytes },
  });
}
