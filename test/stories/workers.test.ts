import { expect, test } from "vitest";
import { parse } from "yaml";
import { REPO, startWorld } from "../support/world.ts";

const pipeline = ["implement", "approve-merge", "merge"];

const link = (path, target) => ({ path, mode: "120000", base64: Buffer.from(target).toString("base64") });
const workerRuns = async (world) =>
  (await world.client().rest.actions.listWorkflowRuns({ ...REPO, workflow_id: "legion.yml" })).data.workflow_runs;

test("a change to .github/, or one that leaves the repository, is refused with the reason", async () => {
  const attempts = [
    { files: { "greet.py": "GREETING = 1\n", ".github/legion.yml": "pipeline: [implement, merge]\n" } },
    { files: { "../outside.py": "OUTSIDE = 1\n" } },
    { changes: [link("docs/up", "../../outside")] },
  ];
  const implementer = ({ turn }) => attempts[turn - 1] && { summary: "Done.", ...attempts[turn - 1] };
  const world = await startWorld({ config: { pipeline }, agents: { implementer } });
  const { issue } = await world.start();
  expect(world.runs().map(({ feedback }) => feedback.join())).toEqual([
    "",
    expect.stringContaining("is under .github/"),
    expect.stringContaining("not a plain path inside the repository"),
  ]);
  expect(await issue.status()).toMatch(/needs a person.*docs\/up.*leaves the repository/s);
  expect(world.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main\n");
});

test("a malformed result, or a success that changes nothing, fails that run alone", async () => {
  const firstTries = {
    "not JSON": { report: "{ not json" },
    "wrong shape": { summary: 7, files: { "greet.py": "GREETING = 0\n" } },
    "no change": { summary: "All done!" },
  };
  const implementer = ({ issue, turn }) => (turn === 1 ? firstTries[issue.title] : undefined);
  const world = await startWorld({ config: { pipeline }, agents: { implementer } });
  for (const title of [...Object.keys(firstTries), "sound"]) await world.openIssue({ title });
  await world.settle();

  const told = (title) => world.runs().flatMap(({ issue, feedback }) => (issue.title === title ? feedback.join() : []));
  expect(told("not JSON")).toEqual(["", expect.stringContaining("not valid")]);
  expect(told("wrong shape")).toEqual(["", expect.stringContaining("summary")]);
  expect(told("no change")).toEqual(["", expect.stringContaining("No file was changed")]);
  expect(told("sound")).toEqual([""]);
  expect(await world.pulls()).toHaveLength(4);
});

test("runs that never start, die unannounced or go silent are found, and three escalate with the log", async () => {
  const world = await startWorld({ config: { pipeline } });
  const gate = world.hold();
  let jobs = 0;
  world.script.work = async ({ job }) => {
    if (++jobs > 1) return undefined;
    await gate.wait(job.signal);
    return { conclusion: "cancelled", log: "" };
  };
  world.script.agents.implementer = ({ turn, worker }) => (turn === 1 ? { crash: true } : gate.wait(worker.job.signal));
  world.github.filterDeliveries(({ event }) => event !== "workflow_run");
  const { issue } = await world.start();
  await world.wait(20);
  expect(jobs).toBe(1);
  await world.wait(11);
  expect(jobs).toBe(2);
  await world.wait(5);
  expect(jobs).toBe(3);
  await world.wait(11);

  const runs = await workerRuns(world);
  expect(runs.map(({ status }) => status)).toEqual(["completed", "completed", "completed"]);
  expect(await issue.status()).toMatch(/needs a person.*failed 3 times/s);
  expect(await issue.status()).toContain(runs[0].html_url);
  expect(await issue.labels()).toContain("user-input-needed");
});

test("past the worker limit the rest queue, and start in turn", async () => {
  const world = await startWorld({ config: { pipeline, limits: { workers: 1 } } });
  const gates = { first: world.hold(), second: world.hold(), third: world.hold() };
  world.script.agents.implementer = ({ issue, worker }) => gates[issue.title].wait(worker.job.signal);
  const started = () => world.runs().map(({ issue }) => issue.title);
  await world.start({ title: "first" });
  const { issue: second } = await world.start({ title: "second" });
  await world.start({ title: "third" });
  expect(started()).toEqual(["first"]);
  expect(await second.status()).toContain("queued until a worker is free");

  gates.first.release();
  await world.settle();
  expect(started()).toEqual(["first", "second"]);

  await second.say("/legion cancel");
  expect(started()).toEqual(["first", "second", "third"]);
});

test("ten workers run at once by default, in no concurrency group", async () => {
  const world = await startWorld({ config: { pipeline } });
  const gate = world.hold();
  world.script.agents.implementer = ({ worker }) => gate.wait(worker.job.signal);
  for (let count = 0; count < 11; count++) await world.openIssue();
  await world.settle();
  expect((await workerRuns(world)).map(({ status }) => status)).toEqual(Array(10).fill("in_progress"));

  const caller = parse(world.git("show", "main:.github/workflows/legion.yml"));
  for (const scope of [caller, ...Object.values(caller.jobs)]) expect(scope).not.toHaveProperty("concurrency");

  gate.release();
  await world.settle();
  expect(await world.pulls()).toHaveLength(11);
  expect(world.runs()).toHaveLength(11);
});
