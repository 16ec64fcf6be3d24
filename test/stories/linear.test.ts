import { expect, test } from "vitest";
import { rateLimitFault } from "../../app/sandbox/linear/errors.ts";
import { linearUser } from "../support/linear-user.ts";
import { REPO, startWorld } from "../support/world.ts";

const implementer = ({ issue }) => ({ summary: "Goes with ENG-3.", files: { [`${issue.key}.py`]: "1\n" } });
const built = (world) => world.runs("implementer").map(({ issue }) => issue.title);

test("a goal becomes sub-issues with blocking relations, which merge in order", async () => {
  const task = (id, depends_on) => ({ id, title: id, spec: `Write ${id}.`, depends_on, files: [`${id}.py`] });
  const architect = () => ({
    summary: "Split.",
    criteria: ["It works"],
    tasks: [task("core", []), task("api", ["core"])],
  });
  const config = { pipeline: ["architect", "implement", "merge"] };
  const world = await startWorld({ config, checkNames: [], agents: { architect, implementer } });
  const member = linearUser(world.linear);
  const mend = world.linear.intercept(({ operation }) => {
    if (operation !== "CreateChild") return undefined;
    mend();
    return { when: "after", answer: "drop" };
  });
  const goal = await member.createTicket({ title: "Accounts" });
  await world.settle();

  const children = await member.children(goal.id);
  expect(children.map(({ title, state }) => `${title} ${state.name}`)).toEqual(["core Done", "api Done"]);
  expect(await member.blockers(children[1].id)).toEqual(["core"]);
  expect(built(world)).toEqual(["core", "api"]);
  expect(await member.state(goal.id)).toBe("Done");
  const [first] = await world.pulls();
  expect((await first.read()).body).toMatch(/^skip ENG-2$.*^skip ENG-3$/ms);
});

test("priority orders the queue, relations hold work back, and a poll costs the same for any number", async () => {
  const world = await startWorld({ config: { pipeline: ["implement"], limits: { workers: 1 } }, checkNames: [] });
  const gate = world.hold();
  world.script.agents.implementer = ({ worker }) => gate.wait(worker.job.signal);
  const member = linearUser(world.linear);
  const requestsOfAPoll = async () => {
    // The second of these hears of what Legion itself changed after the first.
    await world.sweep();
    await world.sweep();
    let requests = 0;
    const stop = world.linear.onExchange(() => requests++);
    await world.sweep();
    stop();
    return requests;
  };
  const first = await member.createTicket({ title: "first" });
  const blocked = await member.createTicket({ title: "blocked", labels: [], priority: 1 });
  const relation = await member.relate(first.id, "blocks", blocked.id);
  await member.label(blocked.id, "legion");
  const few = await requestsOfAPoll();
  await member.createTicket({ title: "none" });
  await member.createTicket({ title: "low", priority: 4 });
  await member.createTicket({ title: "high", priority: 2 });
  expect([few, await requestsOfAPoll()]).toEqual([3, 3]);
  expect((await member.comments(blocked.id))[0].body).toContain("Blocked by [ENG-1]");

  await member.unrelate(relation.id);
  await world.sweep();
  await member.relate(first.id, "duplicate", blocked.id);
  await member.moveTo(first.id, "Duplicate");
  world.script.agents.implementer = implementer;
  await world.settle();
  expect(built(world)).toEqual(["first", "blocked", "high", "low", "none"]);
  expect((await member.comments(first.id))[0].body).toContain("Legion: stopped");
});

test.each([
  { trouble: "is down", fault: () => ({ when: "before", answer: { status: 503 } }) },
  { trouble: "limits requests", fault: () => rateLimitFault({ retryAfterSeconds: 600 }) },
])("while Linear $trouble for an hour GitHub's side goes on, short of the merge", async ({ fault }) => {
  const config = { pipeline: ["plan", "implement", "checks", "approve-merge", "merge"] };
  const check = ({ read }) => !read("greet.py").includes("version 1");
  const world = await startWorld({ config, checkNames: ["ruff", "pyright", "pytest"], check });
  const gate = world.hold();
  world.script.agents.planner = ({ worker }) => gate.wait(worker.job.signal);
  const member = linearUser(world.linear);
  const { id } = await member.createTicket();
  await world.settle();

  const mend = world.linear.intercept(({ caller }) => (caller === "app" ? fault() : undefined));
  await member.comment(id, "/legion why");
  gate.release();
  await world.settle();
  const [pull] = await world.pulls();
  expect(world.runs("implementer")).toHaveLength(2);
  await pull.say("/legion approve");
  await world.sandbox.restartApp();
  await world.wait(60);
  expect(await pull.merged()).toBe(false);

  mend();
  await world.wait(11);
  await world.sweep();
  expect(await pull.merged()).toBe(true);
  expect(await member.state(id)).toBe("Done");
  const openings = (await member.comments(id)).map(({ body }) => body.split("\n")[0]);
  expect(openings).toEqual([...new Set(openings)]);
  expect(openings).toEqual(expect.arrayContaining(["### Legion: merged", "### Plan"]));
  expect(openings).toHaveLength(4);
});

test("commands work in a review and in an inline comment, and approve only the commit that was reviewed", async () => {
  const world = await startWorld({ config: { pipeline: ["implement", "approve-merge", "merge"] }, checkNames: [] });
  const { pull } = await world.start();
  const old = await pull.head();
  const inline = { ...REPO, pull_number: pull.number, commit_id: old, path: "greet.py", line: 1 };
  await world.client().rest.pulls.createReviewComment({ ...inline, body: "/legion reject Be brief." });
  await world.settle();
  expect(world.runs("implementer")[1].feedback.join()).toContain("Be brief.");
  expect((await pull.fromLegion()).join()).toContain("taken `/legion reject` from the review");

  await pull.review("COMMENT", { body: "/legion approve", commit_id: old });
  await pull.review("COMMENT", { body: "/legion approve", as: "reader" });
  await world.settle();
  expect(await pull.merged()).toBe(false);
  await pull.review("COMMENT", { body: "Fine now.\n\n/legion approve" });
  await world.settle();
  expect(await pull.merged()).toBe(true);
});
