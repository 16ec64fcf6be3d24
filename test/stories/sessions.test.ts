import { expect, test } from "vitest";
import { ROUTES } from "../../action/protocol/messages.ts";
import { allowanceOf } from "../../app/runtime/workers/heartbeat.ts";
import { REPO, startWorld } from "../support/world.ts";

const greet = (text) => [{ path: "greet.py", mode: "100644", base64: Buffer.from(text).toString("base64") }];
const blocking = { summary: "No.", findings: [{ severity: "critical", title: "Wrong greeting", body: "Say hello." }] };
const dispatches = async (world) =>
  (await world.client().rest.actions.listWorkflowRuns({ ...REPO, workflow_id: "legion.yml" })).data.total_count;

/** Implementers that report, say that they will wait, and stand still. The story then asks for work in their place. */
function waitingImplementers(world) {
  const gate = world.hold();
  const jobs = [];
  world.script.agents.implementer = async ({ run, worker, token }) => {
    const call = async (route, body) => (await worker.call(ROUTES[route], token, body)).body;
    const finish = (id, text) =>
      call("report", {
        run: id,
        outcome: "finished",
        result: { summary: "Done." },
        changes: greet(text),
        usage: {},
        will_wait: true,
      });
    jobs.push({ run, call, finish });
    await call("upload", { run, kind: "session", name: run, base64: "c2Vzc2lvbg==" });
    await finish(run, `# ${jobs.length}\n`);
    await gate.wait(worker.job.signal);
    return { crash: true };
  };
  return jobs;
}

test("a fix goes to the waiting job, a reviewer never does, and a later fix restores the session on a new one", async () => {
  const seen = [];
  const world = await startWorld({
    config: {
      pipeline: ["implement", "review", "approve-merge", "merge"],
      limits: { worker_idle_retire_seconds: 600 },
    },
    checkNames: [],
    agents: {
      async reviewer({ turn, run, worker, token }) {
        seen.push((await worker.call(ROUTES.download, token, { run, kind: "session", name: jobs[0].run })).status);
        return turn === 1 ? blocking : undefined;
      },
    },
  });
  const jobs = waitingImplementers(world);
  const { pull } = await world.start();
  const { assignment } = await jobs[0].call("next", {});
  expect(assignment).toMatchObject({ role: "implementer", resume: jobs[0].run, idle_seconds: 600 });
  expect(assignment.feedback.join()).toContain("Wrong greeting");
  expect(await jobs[0].call("download", { run: assignment.run, kind: "session", name: assignment.resume })).toEqual({
    base64: "c2Vzc2lvbg==",
  });
  expect(await dispatches(world)).toBe(2);
  expect(world.runs("reviewer")[0]).toMatchObject({ earlier: [], idle_seconds: 0 });
  expect(seen).toEqual([403]);

  await jobs[0].finish(assignment.run, "# fixed\n");
  await world.settle();
  await world.wait(11);
  expect(await jobs[0].call("next", {})).toHaveProperty("retire");
  await pull.say("/legion reject Shorter, please.");
  expect(jobs).toHaveLength(2);
  expect(world.runs("implementer").at(-1).resume).toBe(assignment.run);
});

test("a waiting job retires for other work, and for its own CI when that has no runner", async () => {
  const world = await startWorld({
    config: { pipeline: ["implement", "checks", "merge"], limits: { workers: 1, worker_idle_retire_seconds: 600 } },
    checkNames: [],
  });
  const jobs = waitingImplementers(world);
  await world.start();
  const { pull } = await world.start({ title: "Another" });
  expect(jobs).toHaveLength(2);
  expect(await jobs[0].call("next", {})).toHaveProperty("retire");

  await world
    .client("ci")
    .rest.checks.create({ ...REPO, name: "pytest", head_sha: await pull.head(), status: "queued" });
  await world.wait(1);
  await world.wait(1);
  expect(await jobs[1].call("next", {})).toHaveProperty("retire");
});

test("an escalation keeps the unfinished work, and a writer's reply resumes the worker", async () => {
  const escalation = {
    completed: "The parser",
    blocker: "Which currency?",
    options: ["EUR", "USD"],
    remaining: "An hour",
    expertise: "Billing",
  };
  const world = await startWorld({
    config: { pipeline: ["implement"] },
    checkNames: [],
    agents: {
      implementer: ({ turn }) =>
        turn === 1
          ? { summary: "Stuck.", escalation, files: { "parser.py": "half = 1\n" } }
          : {
              summary: "Done.",
              plan_overruled: "one file is enough",
              remarks: { notes: ["Its session could not be restored."] },
            },
    },
  });
  const { issue } = await world.start();
  const report = (await issue.fromLegion()).find((body) => body.includes("Legion needs a person"));
  for (const part of [
    "`implement`",
    "The parser",
    "Which currency?",
    "- EUR",
    "An hour",
    "Billing",
    "git switch legion/1-greet-people",
  ]) {
    expect(report).toContain(part);
  }
  expect(await issue.labels()).toContain("user-input-needed");
  expect(world.git("show", "legion/1-greet-people:parser.py")).toBe("half = 1\n");

  await issue.say("Use yen.", { as: "reader" });
  expect(world.runs()).toHaveLength(1);
  await issue.say("Use euros.");
  const [first, second] = world.runs();
  expect(second).toMatchObject({
    resume: first.run,
    feedback: ["You escalated: Which currency?", "writer answered: Use euros."],
  });
  expect(await world.pulls()).toHaveLength(1);
  expect(await issue.status()).toMatch(/could not be restored.*one file is enough/s);
});

test("steering reaches the running worker once, and what it never heard goes to the next", async () => {
  const world = await startWorld({ config: { pipeline: ["implement", "approve-merge"] }, checkNames: [] });
  const gate = world.hold();
  const beat = { steered: [] };
  const call = {};
  world.script.agents.implementer = ({ run, worker, token }) => {
    call.beat = async () => (await worker.call(ROUTES.heartbeat, token, { run, usage: {}, ...beat })).body.steering;
    return gate.wait(worker.job.signal);
  };
  const { issue } = await world.start();
  await issue.say("/legion steer Use the existing helper.");
  const [message] = await call.beat();
  expect(message.text).toBe("writer says: Use the existing helper.");
  beat.steered = [message.id];
  await call.beat();
  expect(await call.beat()).toEqual([]);

  await issue.say("/legion steer Keep it short.");
  gate.release();
  await world.settle();
  const { feedback } = world.runs("implementer")[1];
  expect(feedback.at(-1)).toBe("writer says: Keep it short.");
  expect(feedback.join()).not.toContain("existing helper");
});

test("a rate limit backs off, a spent quota pauses, a wrong key escalates, and none costs an attempt", async () => {
  const kinds = ["rate-limit", "rate-limit", "rate-limit", "quota", "credentials"];
  const world = await startWorld({
    config: { pipeline: ["implement"] },
    checkNames: [],
    agents: {
      implementer: ({ turn }) =>
        kinds[turn - 1] && { failure: { kind: kinds[turn - 1], message: "ANTHROPIC_API_KEY" } },
    },
  });
  const { issue } = await world.start();
  expect(await issue.status()).toContain("slow down");
  expect([world.runs().length, await issue.labels()]).toEqual([1, ["legion"]]);
  for (const minutes of [0.5, 1, 2]) await world.wait(minutes);
  expect(world.runs()).toHaveLength(4);
  expect(await issue.status()).toContain("quota or credit");
  await world.wait(61);
  expect(await issue.status()).toMatch(/could not start.*ANTHROPIC_API_KEY/s);
  await issue.say("/legion retry");
  expect(await world.pulls()).toHaveLength(1);
});

test("an interrupted run's work and session are kept, unless the change policy refuses the work", async () => {
  const cutShort = (kind, files, cost_usd = 1) => ({
    failure: { kind, message: "Cut short." },
    files,
    usage: { cost_usd },
  });
  const turns = [
    cutShort("timeout", { "one.py": "1\n" }),
    cutShort("rate-limit", { "two.py": "2\n" }),
    cutShort("quota", { "three.py": "3\n", ".github/workflows/ci.yml": "on: push\n" }),
    cutShort("rate-limit", {}, 0),
    { summary: "It was all there." },
  ];
  const allowances = [];
  const world = await startWorld({
    config: { pipeline: ["implement"], limits: { max_dollars_per_run: 5 } },
    checkNames: [],
    agents: {
      async implementer({ turn, run, worker, token }) {
        const usage = { cost_usd: 1 };
        if (turn === 1)
          allowances.push((await worker.call(ROUTES.heartbeat, token, { run, usage })).body.allowance_usd);
        return turns[turn - 1];
      },
    },
  });
  await world.start();
  for (const minutes of [1, 61, 2]) await world.wait(minutes);
  const runs = world.runs();
  expect(runs.map(({ resume }) => resume)).toEqual([undefined, ...[0, 1, 2, 2].map((index) => runs[index].run)]);
  expect(runs[1].feedback).toEqual([expect.stringContaining("cut short")]);
  const [pull] = await world.pulls();
  expect(world.git("diff", "--name-only", "main", await pull.head())).toBe("one.py\ntwo.py\n");
  expect(allowances).toEqual([4]);
});

test.each([
  { spent: { issue: 0, day: 0, month: 0 }, workers: 1, allowance: 9 },
  { spent: { issue: 21, day: 21, month: 21 }, workers: 1, allowance: 4 },
  { spent: { issue: 1, day: 92, month: 92 }, workers: 4, allowance: 2 },
  { spent: { issue: 1, day: 1, month: 1001 }, workers: 1, allowance: 0 },
])("with $spent spent, each of $workers workers may spend $allowance unasked", ({ spent, workers, allowance }) => {
  const limits = { run: 10, issue: 25, day: 100, month: 1000 };
  expect(allowanceOf({ limits, spent }, { spent: 1, workers })).toBe(allowance);
});

test("critics judge a plan side by side, for three rounds at most", async () => {
  const world = await startWorld({
    config: { pipeline: ["plan"], roles: { critics: [{ agent: "critic" }, { agent: "author", focus: "tests" }] } },
    agents: {
      critic: ({ focus, feedback, turn }) =>
        focus === "tests" && turn <= 6 && feedback.length === 0 ? blocking : undefined,
    },
  });
  const { issue } = await world.start();
  expect([world.runs("planner").length, world.runs("critic").length]).toEqual([3, 6]);
  expect(world.runs("planner")[1]).toMatchObject({
    resume: world.runs("planner")[0].run,
    feedback: [expect.stringContaining("Wrong greeting")],
  });
  expect(world.runs("critic")[0].handoffs.plan.steps).toHaveLength(1);
  expect(await issue.status()).toContain("still has faults after 3 rounds");

  await issue.say("Greet in English only.");
  expect(world.runs("planner")[3].feedback.at(-1)).toContain("English only");
  expect((await issue.fromLegion()).filter((body) => body.includes("### Plan"))).toHaveLength(1);
});

test("roles take their tier, repeated failure steps up, and the stronger model counts as an author", async () => {
  const agent = (family) => ({ cli: "command", run: "x", family });
  const world = await startWorld({
    config: {
      agents: { small: agent("north"), usual: agent("north"), large: agent("south"), judge: agent("east") },
      tiers: { cheap: "small", standard: "usual", strongest: "large" },
      pipeline: ["implement", "review"],
    },
    checkNames: [],
    agents: {
      implementer: ({ turn }) =>
        turn <= 2 ? { failure: { kind: "agent", message: "Crashed." } } : { summary: "Done.", changes: greet("1") },
    },
  });
  await world.start();
  expect(world.runs("implementer").map(({ agent }) => agent.name)).toEqual(["usual", "usual", "large"]);
  expect(world.runs("implementer")[0].helpers).toMatchObject({
    oracle: { name: "small" },
    stronger: { name: "large" },
  });

  world.script.agents.implementer = () => ({ summary: "Done.", changes: greet("2"), remarks: { stepped_up: true } });
  const { issue } = await world.start({ title: "Another" });
  const reviewers = world.runs("reviewer").filter((run) => run.issue.key === `#${issue.number}`);
  expect(new Set(reviewers.map(({ agent }) => agent.name))).toEqual(new Set(["judge"]));
});

test("a job that dies before its claim is reported with what it lacked", async () => {
  const log = "##[error]This job has no OIDC token. Grant it `id-token: write`.";
  const world = await startWorld({ config: { pipeline: ["implement"] }, work: () => ({ conclusion: "failure", log }) });
  const { issue } = await world.start();
  expect(await issue.status()).toContain("id-token: write");
});
