import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { connectGitHub } from "../../app/github/app.ts";
import { Lease } from "../../app/store/leases.ts";
import { openBeside } from "../../app/store/open.ts";
import { repositoryOf } from "../../app/store/repositories.ts";
import { REPO, startWorld } from "../support/world.ts";

/** A world in which the story plays a replica that stalled: its requests land late, and then it comes back. */
async function withStalledReplica(options) {
  const world = await startWorld({ checkNames: [], ...options });
  const { sandbox, clock } = world;
  const { db, close } = await openBeside(sandbox.settings.dataDir, sandbox.settings);
  onTestFinished(close);
  const github = await connectGitHub({ settings: sandbox.settings, clock, log: pino({ level: "silent" }) });
  const posts = [];
  world.github.onExchange((sent) => sent.caller === "app" && sent.method === "POST" && posts.push(sent));
  return {
    ...world,
    /** The first request of the App's whose body holds this text. */
    sent: (text) => posts.find(({ body }) => JSON.stringify(body ?? "").includes(text)),
    async landLate(...requests) {
      const { octokit } = await github.repo(await repositoryOf(db, { repo_id: sandbox.repository.id }));
      for (const { url, body } of requests) await octokit.request(`POST ${url.slice(url.indexOf("/repos/"))}`, body);
      await new Lease({ db, clock, taskId: 1, fence: 0 }).reportLoss();
      await world.wait(1);
    },
  };
}

const changed = (request, changes) => ({ ...request, body: { ...request.body, ...changes } });

async function newestChecks(world, ref) {
  const { data } = await world.client().rest.checks.listForRef({ ...REPO, ref });
  return Object.fromEntries(data.check_runs.map(({ name, conclusion }) => [name, conclusion]));
}

test("a late check run ends up saying what Legion last said, and fails if Legion said nothing", async () => {
  const config = { pipeline: ["implement", "review", "merge"], merge: { stop_at_ready: true } };
  const world = await withStalledReplica({ config });
  const { pull } = await world.start();
  const head = await pull.head();
  const [ready, review] = [world.sent('"name":"legion/ready"'), world.sent('"name":"legion/review"')];
  await world.landLate(changed(ready, { external_id: "readiness:1", conclusion: "failure" }), review);
  expect(await newestChecks(world, head)).toEqual({ "legion/ready": "success", "legion/review": "success" });

  const gate = world.hold();
  world.script.agents.implementer = ({ worker }) => gate.wait(worker.job.signal);
  await pull.say("/legion reject Not yet");
  await world.landLate(ready);
  expect(await newestChecks(world, head)).toEqual({ "legion/ready": "failure", "legion/review": "success" });

  const head_sha = await pull.push({ "wave.py": "WAVE = 1\n" });
  await world.settle();
  await world.landLate(changed(ready, { head_sha }), changed(review, { head_sha, external_id: "check:unsent" }));
  expect(await newestChecks(world, head_sha)).toEqual({ "legion/ready": "failure", "legion/review": "failure" });
});

test("a late note on a merge train is deleted", async () => {
  const world = await withStalledReplica({
    config: { pipeline: ["implement", "checks", "approve-merge", "merge"], checks: { required: ["pytest"] } },
    agents: { implementer: ({ issue }) => ({ summary: "Work.", files: { [`${issue.title}.py`]: "X = 1\n" } }) },
    checkNames: ["pytest"],
  });
  const [one, two, ahead] = [
    await world.start({ title: "one" }),
    await world.start({ title: "two" }),
    await world.start({ title: "ahead" }),
  ];
  await world.push("main", { "a.md": "A\n" });
  const [alone, together] = [world.hold(), world.hold()];
  world.script.check = ({ signal }) => alone.wait(signal);
  for (const { pull } of [ahead, one, two]) await pull.say("/legion approve");
  world.script.check = ({ signal }) => together.wait(signal);
  alone.release();
  await world.settle();
  await two.pull.say("/legion cancel");
  await world.wait(5);
  const train = (await world.pulls()).at(-1);
  await world.landLate(world.sent("legion:train-closed"));
  expect(await train.fromLegion()).toEqual([expect.stringContaining("no longer ready")]);
});

test("a late reply, to a command or in a review thread, and a late part of a comment are deleted", async () => {
  const findings = [{ severity: "critical", title: "Name it", body: "It says little.", path: "greet.py", line: 2 }];
  const world = await withStalledReplica({
    config: { pipeline: ["architect", "implement", "review", "approve-merge", "merge"] },
    agents: {
      architect: () => ({ summary: "Greet.", criteria: Array.from({ length: 40 }, () => "It greets. ".repeat(170)) }),
      implementer: ({ turn }) => (turn > 1 ? { summary: "The name is fine." } : undefined),
      reviewer: () => ({ summary: "No.", findings }),
    },
  });
  const { issue, pull } = await world.start();
  await pull.say("/legion dismiss F1 The name is fine.");
  await pull.say("/legion why");
  const everything = async () => {
    const inline = await world.client().rest.pulls.listReviewComments({ ...REPO, pull_number: pull.number });
    const all = [...(await issue.comments()), ...(await pull.comments()), ...inline.data];
    return all.filter(({ user }) => user.type === "Bot").map(({ id }) => id);
  };
  const before = await everything();
  const gate = world.hold();
  const limited = { status: 429, headers: { "retry-after": "0" }, body: { message: "Rate limit exceeded" } };
  const lift = world.github.intercept(({ method }) =>
    method === "DELETE" ? { when: "before", answer: limited } : undefined,
  );
  await world.landLate(...[":part-1", "legion:reply:", "legion:threads:", "legion:ask"].map(world.sent));
  world.script.agents.implementer = ({ worker }) => gate.wait(worker.job.signal);
  await pull.say("/legion reject Shorter, please.");
  expect(world.runs().at(-1).feedback.join(), "the work goes on meanwhile").toContain("Shorter");
  lift();
  expect(await everything()).not.toEqual(before);
  await world.wait(2);
  expect(await everything()).toEqual(before);
});

test("a late sub-issue is closed, and points to the one that is worked on", async () => {
  const tasks = ["core", "api"].map((id) => ({ id, title: id, spec: `Write ${id}.`, depends_on: [], files: [id] }));
  const world = await withStalledReplica({
    config: { pipeline: ["architect", "implement", "merge"] },
    agents: { architect: () => ({ summary: "Split.", criteria: ["It works"], tasks }) },
  });
  const gate = world.hold();
  world.script.agents.implementer = ({ worker }) => gate.wait(worker.job.signal);
  await world.start();
  await world.landLate(world.sent("legion:child:"));
  const { data } = await world.client().rest.issues.listForRepo({ ...REPO, state: "all", direction: "asc" });
  expect(data.map(({ state }) => state)).toEqual(["open", "open", "open", "closed"]);
  expect(data[3]).toMatchObject({ title: data[1].title, body: "A repeat of #2." });
});

test("a late word that a sub-issue was dropped is deleted", async () => {
  const task = (id, depends_on) => ({ id, title: id, spec: `Write ${id}.`, depends_on, files: [id] });
  const tasks = [task("core", []), task("api", ["core"])];
  const world = await withStalledReplica({
    config: { pipeline: ["architect", "implement", "merge"] },
    agents: { architect: () => ({ summary: "Split.", criteria: ["It works"], tasks }) },
  });
  const gate = world.hold();
  world.script.agents.implementer = ({ worker }) => gate.wait(worker.job.signal);
  const { issue } = await world.start();
  await issue.say("/legion cancel");
  await world.landLate(world.sent("legion:dropped"));
  const { data } = await world.client().rest.issues.listComments({ ...REPO, issue_number: 3 });
  expect(data.map(({ body }) => body)).toEqual([expect.stringContaining("its parent was cancelled")]);
});

test("a late status or label does not outlast the task's end", async () => {
  const world = await withStalledReplica({ config: { pipeline: ["implement", "approve-merge", "merge"] } });
  const { issue, pull } = await world.start();
  await pull.say("/legion approve");
  await world.landLate(world.sent("legion:status"), world.sent('["needs-approval"]'));
  expect(await issue.fromLegion()).toEqual([expect.stringContaining("Legion: merged")]);
  expect(await issue.labels()).toEqual(["legion"]);
});
