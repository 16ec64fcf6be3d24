import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { ROUTES } from "../../action/protocol/messages.ts";
import { bundledCommand } from "../support/build.js";
import { REPO, startWorld } from "../support/world.ts";

const free = { dollars_per_runner_minute: 0 };
const done = { summary: "Done.", files: { "greet.py": "1\n" } };

/** A worker that pays for one model request after another, and asks before each, as the action does. */
const spender =
  (price, bills, enough = () => false) =>
  async ({ run, worker, token, turn }) => {
    for (let cost_usd = 0; !enough(turn); cost_usd += price) {
      const { stop } = (await worker.call(ROUTES.heartbeat, token, { run, usage: { cost_usd } })).body;
      if (stop) return { failure: { kind: "budget", message: stop }, usage: { cost_usd }, files: { "half.py": "1\n" } };
      bills.push(price);
    }
    return done;
  };

test("ten workers spend at once against a small budget, and pass it by one request each at most", async () => {
  const bills = [];
  const world = await startWorld({ config: { pipeline: ["implement"], limits: { ...free, max_dollars_per_day: 5 } } });
  const gate = world.hold();
  world.script.agents.implementer = async (run) => {
    await gate.wait(run.worker.job.signal);
    return { ...(await spender(0.25, bills)(run)), files: {} };
  };
  const issues = await Promise.all(Array.from({ length: 10 }, () => world.openIssue()));
  await world.settle();
  expect(world.runs()).toHaveLength(10);
  gate.release();
  await world.settle();
  expect(bills.length * 0.25).toBeGreaterThanOrEqual(5);
  expect(bills.length * 0.25).toBeLessThanOrEqual(5 + 10 * 0.25);
  expect(world.runs()).toHaveLength(10);
  expect(await issues[0].status()).toMatch(/of its \$5.00 for 24 hours.*max_dollars_per_day/s);
});

test("an issue is warned at 80%, stops at its budget with its work kept, and goes on when that is raised", async () => {
  const world = await startWorld({
    config: {
      pipeline: ["architect", "approve-requirements", "implement"],
      limits: { ...free, max_dollars_per_issue: 5 },
    },
    checkNames: [],
    agents: {
      architect: () => ({ summary: "Greet.", criteria: ["It greets"], usage: { cost_usd: 4, input_tokens: 1200 } }),
      implementer: spender(1, [], (turn) => turn > 1),
    },
  });
  const { issue } = await world.start({ labels: ["legion", "=bug"] });
  expect((await issue.fromLegion()).join()).toMatch(
    /has spent \$4.00 of its \$5.00.*Spent: \$4.00 of a budget of \$5.00\./s,
  );
  await issue.say("/legion approve");
  expect(await issue.status()).toMatch(/This issue has spent \$5.00 of its \$5.00.*\/legion budget/s);
  expect(world.git("show", "legion/1-greet-people:half.py")).toBe("1\n");

  await issue.say("/legion budget $12.50");
  expect((await issue.fromLegion()).join()).toContain("budget is now $12.50");
  expect(world.runs("implementer")[1].resume).toBe(world.runs("implementer")[0].run);
  expect(await world.pulls()).toHaveLength(1);

  await issue.say("/legion cost");
  expect((await issue.fromLegion()).at(-1)).toMatch(
    /\$5.00 on models.*\| architect \| 1 \| 1,200 \| 0 \| \$4.00 .*\| author \| 3 /s,
  );
  await issue.say("/legion status");
  expect((await issue.fromLegion()).at(-1)).toMatch(/1 task in flight.*Greet people/s);

  const env = { PATH: process.env.PATH, LEGION_DATA_DIR: world.sandbox.settings.dataDir };
  const command = await bundledCommand();
  const status = (...args) =>
    execFileSync(process.execPath, [command, "status", ...args], { env, encoding: "utf8", stdio: "pipe" });
  expect(JSON.parse(status("--json"))).toMatchObject({ tasks: [{ key: "#1" }], costs: { total: { usd: 5, runs: 3 } } });
  expect(status("--csv", "--by", "label")).toMatch(/^by,name,runs.*\r\n"label","'=bug",3,1200,0,5,/);
  expect(status()).toMatch(/By step.*\narchitect +1 +1,200/);
});

test("a cost that rests on a guessed price says so wherever it is shown", async () => {
  const implementer = async ({ run, worker, token }) => {
    await worker.call(ROUTES.heartbeat, token, { run, usage: { cost_usd: 1 }, estimated: ["home-made"] });
    return { ...done, usage: { cost_usd: 1 } };
  };
  const world = await startWorld({ agents: { implementer } });
  const { issue, pull } = await world.start();
  const said = /The cost is an estimate: Legion knows no price for `?home-made/;
  expect(await issue.status()).toMatch(said);
  await issue.say("/legion cost");
  expect((await issue.fromLegion()).at(-1)).toMatch(said);
  await pull.say("/legion approve");
  expect((await pull.fromLegion()).find((body) => body.includes("Cost in all"))).toMatch(said);
  const env = { PATH: process.env.PATH, LEGION_DATA_DIR: world.sandbox.settings.dataDir };
  expect(String(execFileSync(process.execPath, [await bundledCommand(), "status"], { env, stdio: "pipe" }))).toMatch(
    said,
  );
});

test("throttling takes the worker limit from 10 to 5 to 2, and back", async () => {
  const world = await startWorld({ config: { pipeline: ["architect"], limits: free } });
  let gate = world.hold();
  let atWork = 0;
  world.script.agents.architect = async ({ worker }) => {
    atWork++;
    await gate.wait(worker.job.signal);
    atWork--;
    return { failure: { kind: "rate-limit", message: "429" } };
  };
  const throttleAll = async () => {
    const opened = gate;
    gate = world.hold();
    opened.release();
    await world.settle();
    await world.wait(1.1);
  };
  await Promise.all(Array.from({ length: 10 }, () => world.openIssue()));
  await world.settle();
  const seen = [atWork];
  for (const _ of [1, 2]) {
    await throttleAll();
    seen.push(atWork);
  }
  await world.wait(5);
  seen.push(atWork);
  await world.wait(40);
  expect([...seen, atWork]).toEqual([10, 5, 2, 3, 10]);
});

test("after the kill switch nothing is dispatched or merged, even across a restart, until it is undone", async () => {
  const world = await startWorld({ config: { pipeline: ["implement", "approve-merge", "merge"] }, checkNames: [] });
  const { pull } = await world.start();
  const gate = world.hold();
  world.script.agents.implementer = ({ worker }) => gate.wait(worker.job.signal);
  const { issue } = await world.start({ title: "Another" });
  await issue.say("/legion kill repo");
  const begun = [];
  world.github.onExchange(({ route }) => /dispatches|\/merge$/.test(route) && begun.push(route));
  expect((await world.sandbox.app.tasks())[1].runs).toMatchObject([{ outcome: "cancelled" }]);

  await world.sandbox.restartApp();
  await pull.say("/legion approve");
  await world.start({ title: "A third" });
  expect(begun).toEqual([]);
  expect(await issue.status()).toContain("threw the kill switch for this repository");

  world.script.agents.implementer = () => ({ summary: "Done.", files: { "other.py": "1\n" } });
  await issue.say("/legion resume repo");
  expect([await pull.merged(), (await world.pulls()).length]).toEqual([true, 3]);
});

test("a pause lets the running worker finish, and begins nothing", async () => {
  const world = await startWorld({ config: { pipeline: ["implement"] }, checkNames: [] });
  const gate = world.hold();
  world.script.agents.implementer = ({ worker }) => gate.wait(worker.job.signal);
  const { issue } = await world.start();
  await issue.say("/legion pause");
  gate.release();
  await world.settle();
  expect(await world.pulls()).toEqual([]);
  await issue.say("/legion resume");
  expect([(await world.pulls()).length, world.runs().length]).toEqual([1, 1]);
});

test("the config can limit approval to named people and teams, and forbid approving one's own request", async () => {
  const world = await startWorld({
    config: {
      pipeline: ["approve-requirements", "implement", "approve-merge", "merge"],
      approvals: { allowed: ["writer", "@Admin", "acme/leads"], own_requests: false },
    },
    checkNames: [],
  });
  const lead = world.github.addUser({ login: "lead", permission: "write" });
  const other = world.github.addUser({ login: "other", permission: "write" });
  const membership = { org: "acme", team_slug: "leads", username: "lead" };
  await world.client("admin").rest.teams.addOrUpdateMembershipForUserInOrg(membership);
  const { issue } = await world.start();
  await issue.say("/legion approve");
  await issue.say("/legion approve", { as: other });
  expect([world.runs(), await issue.status()]).toEqual([[], expect.stringContaining("`writer` asked for this work")]);
  await issue.say("/legion approve", { as: "admin" });
  const [pull] = await world.pulls();
  await pull.review("APPROVE");
  await world.settle();
  expect(await pull.merged()).toBe(false);
  await pull.say("/legion approve", { as: lead });
  expect(await pull.merged()).toBe(true);
});

test("a person's pull request gets the review and a fix on request, and stays theirs; a fork's code never runs", async () => {
  const findings = [{ severity: "critical", title: "No docstring", body: "Add one.", path: "mine.py", line: 1 }];
  const world = await startWorld({ agents: { reviewer: () => ({ summary: "No.", findings }) } });
  const { git, pulls } = world.client().rest;
  await git.createRef({ ...REPO, ref: "refs/heads/mine", sha: world.git("rev-parse", "main").trim() });
  await world.push("mine", { "mine.py": "1\n" });
  const { data } = await pulls.create({ ...REPO, head: "mine", base: "main", title: "Mine" });
  const [pull] = await world.pulls();

  await pull.say("/legion review");
  expect((await pull.reviews())[0].body).toContain("Blocked by 1 critical");
  expect(world.runs().map(({ role, setup }) => [role, setup])).toEqual(Array(3).fill(["reviewer", undefined]));

  const fork = { ...data, head: { ...data.head, repo: { ...data.head.repo, id: 999 } } };
  const undo = world.github.intercept(({ route, caller }) =>
    caller === "app" && route.endsWith("/pulls/{pull_number}")
      ? { when: "before", answer: { status: 200, body: fork } }
      : undefined,
  );
  await pull.say("/legion fix Add the docstring");
  undo();
  expect([(await pull.fromLegion()).at(-1), world.runs("implementer")]).toEqual([
    expect.stringContaining("from a fork"),
    [],
  ]);

  await pull.say("/legion fix Add the docstring");
  expect(world.runs("implementer")[0].feedback).toEqual(["writer asks for a fix: Add the docstring"]);
  expect(world.git("ls-tree", "--name-only", "mine")).toContain("greet.py\nmine.py");
  expect([(await pull.read()).state, await pull.status()]).toEqual([
    "open",
    expect.stringContaining("Legion: finished"),
  ]);
});

test("a kill whose webhook was lost still comes before the merge, as does a late blocking relation", async () => {
  const world = await startWorld({ config: { pipeline: ["implement", "approve-merge", "merge"] }, checkNames: [] });
  const { issue, pull } = await world.start();
  const blocker = await world.openIssue({ title: "First this", labels: [] });
  const { issues } = world.client().rest;
  await issues.addBlockedByDependency({ ...REPO, issue_number: issue.number, issue_id: (await blocker.read()).id });
  await pull.say("/legion approve");
  expect(await issue.status()).toContain("Blocked by");

  const undo = world.github.filterDeliveries(() => false);
  await pull.say("/legion kill");
  undo();
  await issues.update({ ...REPO, issue_number: blocker.number, state: "closed" });
  await world.settle();
  expect(await pull.merged()).toBe(false);
  await pull.say("/legion resume");
  expect(await pull.merged()).toBe(true);
});

test("a resume that is read late does not undo a later kill", async () => {
  const world = await startWorld({ config: { pipeline: ["implement"] }, checkNames: [] });
  const { issue } = await world.start({ labels: [] });
  const undo = world.github.filterDeliveries(() => false);
  await issue.say("/legion resume repo");
  undo();
  await issue.say("/legion kill repo");
  await world.sweep();
  await issue.say("/legion start");
  expect([world.runs(), (await issue.fromLegion()).join()]).toEqual([[], expect.stringContaining("A later command")]);
});

test("the operator's caps hold over the config and over a person's budget", async () => {
  const world = await startWorld({ config: { pipeline: ["architect", "plan"], limits: free } });
  world.sandbox.settings.caps = { workers: 1, dollars: { issue: 3 } };
  await world.sandbox.restartApp();
  const gate = world.hold();
  world.script.agents.architect = async ({ worker }) => {
    await gate.wait(worker.job.signal);
    return { summary: "Greet.", criteria: ["It greets"], usage: { cost_usd: 3 } };
  };
  const { issue } = await world.start();
  await world.start({ title: "Another" });
  expect(world.runs()).toHaveLength(1);
  gate.release();
  await world.settle();
  await issue.say("/legion budget 50");
  expect((await issue.fromLegion()).at(-1)).toContain("now $3.00, which is the operator's cap");
  expect(world.runs().map(({ role }) => role)).toEqual(["architect", "architect"]);
});
