import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const task = (id, depends_on = [], more = {}) => ({
  id,
  title: `Build ${id}`,
  spec: `Write ${id}.`,
  depends_on,
  files: [`${id}.py`],
  ...more,
});
const goal = (tasks, more) => ({ summary: "Split.", criteria: ["It all works"], tasks, ...more });
const isRescope = ({ handoffs, step }) => step === "implement" && handoffs.graph;
const implementer = ({ issue }) => ({ summary: "Done.", files: { [`${issue.title.split(" ")[1]}.py`]: "1\n" } });
const built = (world) => world.runs("implementer").map(({ issue }) => issue.title);

function graphWorld({ pipeline = ["architect", "implement", "merge"], config, ...agents }) {
  return startWorld({ config: { pipeline, ...config }, checkNames: [], agents: { implementer, ...agents } });
}

async function issues(world) {
  const { data } = await world.client().rest.issues.listForRepo({ ...REPO, state: "all", direction: "asc" });
  return Object.fromEntries(data.filter((issue) => !issue.pull_request).map((issue) => [issue.title, issue]));
}

test("one goal becomes sub-issues that merge in dependency order, under one approval for each wave", async () => {
  const tasks = [task("docs"), task("core"), task("api", ["core"])];
  const world = await graphWorld({
    pipeline: ["architect", "approve-requirements", "implement", "approve-merge", "merge"],
    config: { limits: { workers: 1 } },
    architect: () => goal(tasks),
  });
  const { issue } = await world.start({ labels: [] });
  await issue.say('/legion start "Add accounts, with docs"');
  expect(world.runs("architect")[0].issue.body).toMatch(/^Goal: Add accounts, with docs\n/);
  expect(world.runs("critic")[0].handoffs.graph.tasks).toHaveLength(3);
  expect(Object.keys(await issues(world))).toHaveLength(1);

  await issue.say("/legion approve");
  const { "Build api": api, "Build core": core } = await issues(world);
  const { rest } = world.client();
  expect((await rest.issues.listSubIssues({ ...REPO, issue_number: issue.number })).data).toHaveLength(3);
  expect((await rest.issues.listDependenciesBlockedBy({ ...REPO, issue_number: api.number })).data).toMatchObject([
    { id: core.id },
  ]);
  expect(built(world)).toEqual(["Build core", "Build docs"]);
  expect(await issue.status()).toMatch(/```mermaid.*needs approval · PR #35;\d+ · ubuntu-latest.*t1 --> t2/s);

  await issue.say("/legion approve");
  expect((await issue.fromLegion()).at(-1)).toMatch(/passed on to \[#\d+\].* at `\w{7}` and \[#/);
  expect(built(world)).toEqual(["Build core", "Build docs", "Build api"]);
  expect(await issue.status()).toMatch(/2 of 3 tasks merged.*About 1 minute to go/s);
  expect(await (await world.pulls()).at(-1).merged()).toBe(false);

  await issue.say("/legion approve");
  expect(Object.values(await issues(world)).map(({ state }) => state)).toEqual([
    "closed",
    "closed",
    "closed",
    "closed",
  ]);
  expect(world.git("ls-tree", "--name-only", "main")).toContain("api.py\ncore.py\ndocs.py");
  expect(await issue.status()).toContain("All 3 tasks are merged");
});

test("a cyclic, an empty and a huge graph each go back with the cause, and create no issue", async () => {
  const graphs = [[task("a", ["b"]), task("b", ["a"])], [], Array.from({ length: 10_000 }, (_, n) => task(`t${n}`))];
  const world = await graphWorld({ architect: ({ turn }) => goal(graphs[turn - 1]) });
  const { issue } = await world.start();
  expect(world.runs("architect").map(({ feedback }) => feedback.join())).toEqual([
    "",
    expect.stringContaining("cycle"),
    expect.stringContaining("empty"),
  ]);
  expect(await issue.status()).toContain("too many tasks: 10000");
  expect([world.runs("critic"), Object.keys(await issues(world))]).toEqual([[], ["Greet people"]]);
});

test("a re-scope closes what is obsolete and rewrites the rest, and a wider scope needs approval again", async () => {
  const rescoped = goal([task("b", ["a"], { spec: "Use a's helper." }), task("extra", ["a"])], {
    obsolete: [{ id: "c", reason: "a covers it" }],
  });
  const world = await graphWorld({
    pipeline: ["architect", "approve-requirements", "implement", "merge"],
    architect: (run) => (isRescope(run) ? rescoped : goal([task("a"), task("b", ["a"]), task("c", ["a"])])),
  });
  const { issue } = await world.start();
  await issue.say("/legion approve");
  expect(world.runs("architect")[1].resume).toBe(world.runs("architect")[0].run);
  expect(built(world)).toEqual(["Build a"]);
  expect((await issue.fromLegion()).at(-1)).toMatch(/A wider scope.*Use a's helper.*Build extra/s);

  await issue.say("/legion approve");
  expect(built(world).toSorted()).toEqual(["Build a", "Build b", "Build extra"]);
  expect(world.runs("implementer").find((run) => run.issue.title === "Build b").issue.body).toContain(
    "Use a's helper.",
  );
  expect((await issues(world))["Build c"]).toMatchObject({ state: "closed", state_reason: "not_planned" });
  expect((await issue.read()).state).toBe("closed");
});

test("a failed child holds back only its dependants, and cancelling the parent stops them all", async () => {
  const world = await graphWorld({
    architect: () => goal([task("a"), task("b", ["a"]), task("c")]),
    implementer: (run) =>
      run.issue.title === "Build a" ? { summary: "", escalation: { blocker: "No key." } } : implementer(run),
  });
  const { issue } = await world.start();
  expect(built(world).toSorted()).toEqual(["Build a", "Build c"]);
  expect(await issue.status()).toMatch(/1 of 3 tasks merged.*where a person is needed/s);

  await issue.say("/legion cancel");
  expect((await world.sandbox.app.tasks()).map(({ state }) => state)).toEqual(["cancelled", "cancelled", "merged"]);
  expect((await issues(world))["Build b"].state).toBe("closed");
});

test("a large child gets its own architect, to a bounded depth", async () => {
  const world = await graphWorld({
    architect: ({ issue, turn }) =>
      issue.title === "Build big"
        ? goal([task("part", [], { large: turn === 1 })])
        : goal([task("big", [], { large: true })]),
  });
  const { issue } = await world.start();
  expect(world.runs("architect").at(-1).feedback.join()).toContain("cannot be split further");
  expect(built(world)).toEqual(["Build part"]);
  expect((await issue.read()).state).toBe("closed");
});

test("a large child's architect is held to the files that were approved for it", async () => {
  const large = (id) => task(id, [], { large: true, files: [`${id}/`] });
  const own = { "Build kept": ["kept/a.py"], "Build wide": ["wide/a.py", "billing.py"] };
  const world = await graphWorld({
    pipeline: [{ architect: { rounds: 0 } }, "approve-requirements", "implement"],
    architect: ({ issue }) =>
      own[issue.title] ? goal(undefined, { files: own[issue.title] }) : goal([large("kept"), large("wide")]),
  });
  const { issue } = await world.start();
  await issue.say("/legion approve");
  expect(built(world)).toEqual(["Build kept"]);

  const wide = { ...REPO, issue_number: (await issues(world))["Build wide"].number };
  const { issues: api } = world.client().rest;
  expect((await api.listComments(wide)).data.at(-1).body).toContain("with the parent's graph: `billing.py`.");
  await api.createComment({ ...wide, body: "/legion approve" });
  await world.settle();
  expect(built(world)).toEqual(["Build kept", "Build wide"]);
});

test("a blocking relation that a person adds holds the work back", async () => {
  const world = await graphWorld({ pipeline: ["implement"] });
  const blocker = await world.openIssue({ title: "Decide first", labels: [] });
  const issue = await world.openIssue({ labels: [] });
  const { issues: api } = world.client().rest;
  await api.addBlockedByDependency({ ...REPO, issue_number: issue.number, issue_id: (await blocker.read()).id });
  await issue.say("/legion start");
  expect([await issue.status(), world.runs()]).toEqual([expect.stringContaining("Blocked by [#1]"), []]);

  await api.update({ ...REPO, issue_number: blocker.number, state: "closed" });
  await world.settle();
  expect(await world.pulls()).toHaveLength(1);
});

test("a parent that does not hear that it has closed its issue still ends as merged", async () => {
  const world = await graphWorld({ architect: () => goal([task("core"), task("api")]) });
  const issue = await world.openIssue();
  world.github.intercept(({ method, url, body }) =>
    method === "PATCH" && String(url).endsWith(`/issues/${issue.number}`) && body?.state === "closed"
      ? { when: "after", answer: "drop" }
      : undefined,
  );
  await world.settle();
  await world.wait(5);
  expect((await issue.read()).state).toBe("closed");
  expect(await issue.status()).toContain("Legion: merged");
});
