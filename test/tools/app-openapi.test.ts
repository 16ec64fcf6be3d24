import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Octokit } from "@octokit/rest";
import { expect, test } from "vitest";
import { loadOpenApi } from "../support/openapi.ts";
import { startWorld } from "../support/world.ts";

const APP = join(import.meta.dirname, "../../app");
const DISPATCH = "POST /repos/{owner}/{repo}/actions/workflows/{workflow_id}/dispatches";

/** Read from the server's source, so that a new call fails this test until a story reaches it. */
function routesInSource() {
  const source = readdirSync(APP, { recursive: true })
    .filter((path) => path.endsWith(".ts") && !/^(sandbox|cli)\b/.test(path))
    .map((path) => readFileSync(join(APP, path), "utf8"))
    .join("\n");
  const { rest } = new Octokit();
  const methods = new RegExp(String.raw`\b(${Object.keys(rest).join("|")})\s*\.(\w+)`, "g");
  const named = [...source.matchAll(methods)]
    .map(([, scope, name]) => rest[scope][name]?.endpoint?.DEFAULTS)
    .filter(Boolean)
    .map(({ method, url }) => `${method} ${url}`);
  const spelled = source.match(/(?<=")[A-Z]+ \/(repos|app|installation)\b[^"]*/g);
  return new Set([...named, ...spelled, "POST /app/installations/{installation_id}/access_tokens", "POST /graphql"]);
}

/** The first request on a route is carried out, and its answer never arrives. */
function loseAnswer(world, route) {
  const undo = world.github.intercept((request) => {
    if (request.caller !== "app" || request.route !== route) return undefined;
    undo();
    return { when: "after", answer: "drop" };
  });
}

async function setbacks(open) {
  const annotations = [{ path: "greet.py", line: 1, message: "Unused." }];
  const ends = [
    { conclusion: "failure", log: "F401", annotations },
    { conclusion: "failure", log: "F401", annotations },
    { conclusion: "cancelled", log: "" },
  ];
  const finding = { severity: "critical", title: "Wrong", body: "It is.", path: "greet.py", line: 1 };
  const world = await open({
    config: { pipeline: ["implement", "checks", "review", "retro", "approve-merge", "merge"] },
    // A file over a megabyte is read as a blob, and one that is not text is written as a blob.
    files: { ".github/pull_request_template.md": `## Summary\n\n<!-- ${"x".repeat(1_100_000)} -->\n` },
    check: ({ name }) => (name === "ruff" ? ends.shift() : true),
    agents: {
      implementer: ({ turn }) => ({ summary: "Greet.", files: { "greet.py": `# ${turn}\n`, "logo.bin": "\0" } }),
      reviewer: ({ turn }) => ({ summary: "Read.", findings: turn === 1 ? [finding] : [] }),
      retro: () => ({ summary: "A lesson.", files: { "docs/solutions/greeting.md": "# Greeting\n" } }),
    },
  });
  const { pull } = await world.start();
  await world.push("main", { "other.py": "OTHER = 1\n" });
  await pull.say("/legion approve");
  expect(await pull.merged(), await pull.status()).toBe(true);
}

async function branchRules(open) {
  const parameters = {
    required_approving_review_count: 1,
    required_review_thread_resolution: false,
    dismiss_stale_reviews_on_push: false,
    require_code_owner_review: false,
    require_last_push_approval: false,
  };
  const world = await open({ repository: { rules: [{ type: "pull_request", parameters }] } });
  const { pull } = await world.start();
  await pull.review("REQUEST_CHANGES", { comments: [{ path: "greet.py", line: 1, body: "Name it better." }] });
  await world.settle();
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(false);
  await pull.review("APPROVE");
  await world.settle();
  expect(await pull.merged()).toBe(true);
}

async function mediationAndMergeQueue(open) {
  const checks = { required_status_checks: [{ context: "legion/ready" }] };
  const queue = {
    check_response_timeout_minutes: 60,
    grouping_strategy: "ALLGREEN",
    max_entries_to_build: 1,
    max_entries_to_merge: 1,
    merge_method: "SQUASH",
    min_entries_to_merge: 1,
    min_entries_to_merge_wait_minutes: 0,
  };
  const rules = [
    { type: "merge_queue", parameters: queue },
    { type: "required_status_checks", parameters: checks },
  ];
  const world = await open({
    repository: { rules },
    agents: { mediator: () => ({ summary: "Both.", files: { "greet.py": "BOTH = 1\n" } }) },
  });
  const { pull } = await world.start();
  await world.push("main", { "greet.py": "THEIRS = 1\n" });
  await pull.say("/legion approve");
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);
}

async function cancellation(open) {
  const world = await open();
  const hold = world.hold();
  world.script.agents.reviewer = ({ worker }) => hold.wait(worker.job.signal);
  const { issue, pull } = await world.start();
  await world.wait(10);
  await issue.say("/legion cancel");
  expect(await pull.read()).toMatchObject({ state: "closed", merged: false });
}

async function lostAnswers(open) {
  const world = await open();
  const hold = world.hold();
  // A job that claims its work tells the App which run it is, and then there is nothing to look for.
  world.script.work = ({ job }) => hold.wait(job.signal);
  for (const route of [
    DISPATCH,
    "POST /repos/{owner}/{repo}/issues/{issue_number}/comments",
    "POST /repos/{owner}/{repo}/git/refs",
    "POST /repos/{owner}/{repo}/pulls",
    "POST /repos/{owner}/{repo}/check-runs",
  ])
    loseAnswer(world, route);
  await world.start();
  await world.wait(3);
  hold.release();
  for (let round = 0; round < 5; round++) await world.wait(3);
  const [pull, ...others] = await world.pulls();
  expect(others).toEqual([]);
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);
}

async function lostWebhooks(open) {
  const world = await open();
  await world.sweep();
  world.github.filterDeliveries(({ event }) => !event.startsWith("issue"));
  const issue = await world.openIssue();
  await world.sweep();
  const [pull] = await world.pulls();
  await pull.comment("/legion approve");
  await world.sweep();
  expect((await issue.read()).state).toBe("closed");
}

/** GitHub is slow to list a comment whose answer was lost, so that Legion posts it again and must tidy up. */
async function doubledStatus(open) {
  const world = await open();
  const comments = "/repos/{owner}/{repo}/issues/{issue_number}/comments";
  let posts = 0;
  world.github.intercept(({ caller, route, body }) => {
    if (caller !== "app") return undefined;
    if (route === `POST ${comments}` && body.body.includes("legion:status") && ++posts === 1)
      return { when: "after", answer: "drop" };
    return route === `GET ${comments}` && posts === 1
      ? { when: "before", answer: { status: 200, body: [] } }
      : undefined;
  });
  const { issue } = await world.start();
  await world.wait(3);
  await issue.say("/legion approve");
  expect.soft((await issue.fromLegion()).filter((body) => body.includes("legion:status"))).toHaveLength(1);
}

test("on every route that the App uses, requests, replies and webhooks fit GitHub's description", async () => {
  const exchanges = [];
  const worlds = [];
  async function open(options) {
    const world = await startWorld(options);
    worlds.push(world);
    world.github.onExchange((exchange) => exchanges.push(exchange));
    // What the App asks only as it starts is recorded too.
    await world.sandbox.restartApp();
    return world;
  }
  for (const story of [setbacks, branchRules, mediationAndMergeQueue, cancellation, lostAnswers, lostWebhooks, doubledStatus])
    await story(open);

  const { problems, deliveryProblems } = loadOpenApi();
  const deliveries = worlds.flatMap(({ github }) => github.deliveries);
  expect.soft(new Set(exchanges.flatMap(problems))).toEqual(new Set());
  expect.soft(new Set(deliveries.flatMap(deliveryProblems))).toEqual(new Set());

  const answered = exchanges.filter(({ caller, status }) => caller === "app" && status < 400 && status !== 304);
  expect.soft([...new Set(answered.map(({ route }) => route))].sort()).toEqual([...routesInSource()].sort());
  const events = [
    "issues",
    "issue_comment",
    "pull_request",
    "pull_request_review",
    "check_run",
    "workflow_run",
    "push",
  ];
  expect(deliveries.map(({ event }) => event)).toEqual(expect.arrayContaining(events));
});
