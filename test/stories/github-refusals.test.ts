import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const task = (id, depends_on = []) => ({ id, title: id, spec: "Write it.", depends_on, files: [`${id}.py`] });
const implementer = ({ issue }) => ({ summary: "Done.", files: { [`${issue.title}.py`]: "1\n" } });
const goal = (tasks) => ({ summary: "Split.", criteria: ["It all works"], tasks });
const notices = async (issue) => (await issue.fromLegion()).filter((body) => body.includes("Legion could not"));

function graphWorld(tasks, { last = ["merge"], rescope = false } = {}) {
  const config = { pipeline: [{ architect: { rounds: 0 } }, "implement", ...last], graph: { rescope } };
  return startWorld({ config, checkNames: [], agents: { implementer, architect: () => goal(tasks) } });
}

async function issues(world, repo = "shop") {
  const all = await world.client().paginate("GET /repos/{owner}/{repo}/issues", { ...REPO, repo, state: "all" });
  return Object.fromEntries(all.filter((issue) => !issue.pull_request).map((issue) => [issue.title, issue]));
}

/** To acme/other, where it gets the number `as`. */
async function transfer(world, issue_number, as) {
  const { rest, graphql } = world.client();
  const other = { ...REPO, repo: "other" };
  await world.github.createRepository({ fullName: "acme/other", from: { files: { "README.md": "# Other\n" } } });
  for (let number = 1; number < as; number++) await rest.issues.create({ ...other, title: `Older ${number}` });
  const issueId = (await rest.issues.get({ ...REPO, issue_number })).data.node_id;
  const input = { issueId, repositoryId: (await rest.repos.get(other)).data.node_id };
  await graphql("mutation($input: TransferIssueInput!) { transferIssue(input: $input) { issue { number } } }", {
    input,
  });
  return () => world.client().paginate(rest.issues.listComments, { ...other, issue_number: as });
}

test("on Enterprise Server workers start, and a change goes through the merge queue", async () => {
  const world = await startWorld({
    config: { pipeline: ["implement", "review", "approve-merge", "merge"] },
    repository: { rules: [{ type: "merge_queue" }] },
    checkNames: [],
  });
  world.github.actAsEnterpriseServer();
  const dispatches = [];
  world.github.onExchange(({ route, status }) => route.endsWith("/dispatches") && dispatches.push(status));
  const { pull } = await world.start();
  expect(dispatches).toEqual([422, 204, 204]);
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);
});

test("on a server with no issue relations a graph runs in order, and says what is not linked", async () => {
  const world = await graphWorld([task("b", ["a"]), task("a")]);
  world.github.actAsEnterpriseServer();
  const { issue } = await world.start();
  expect(world.runs("implementer").map(({ issue }) => issue.title)).toEqual(["a", "b"]);
  expect(await notices(issue)).toEqual([expect.stringContaining("sub-issue"), expect.stringContaining("blocked")]);
});

test("issues that are submitted too quickly are sent again later, and other writes go on", async () => {
  const tasks = Array.from({ length: 22 }, (_, n) => task(`t${n}`, n > 0 ? ["t0"] : []));
  const world = await graphWorld(tasks, { last: ["approve-merge", "merge"] });
  const refused = [];
  world.github.onExchange(({ status, url }) => status === 422 && refused.push(url));
  const { issue } = await world.start();
  await issue.say("/legion why");
  expect([refused, await issue.labels()]).toEqual([["/repos/acme/shop/issues"], ["legion"]]);
  expect(await issue.status()).toContain("Writing the sub-issues");
  await world.wait(2);
  await world.wait(2);
  expect((await world.client().rest.issues.listSubIssues({ ...REPO, issue_number: 1 })).data).toHaveLength(22);
  expect(await world.pulls()).toHaveLength(1);
});

test("a parent that can take no more sub-issues, and an issue that can block no more, are named once", async () => {
  const world = await graphWorld([task("a"), task("b", ["a"]), task("c", ["a"])]);
  const { issues: api } = world.client().rest;
  const issue = await world.openIssue({ labels: [] });
  const older = [];
  const unmute = world.github.filterDeliveries(() => false);
  for (let n = 0; n < 99; n++) {
    older.push((await api.create({ ...REPO, title: `Older ${n}` })).data);
    await api.addSubIssue({ ...REPO, issue_number: issue.number, sub_issue_id: older[n].id });
  }
  unmute();
  const undo = world.github.intercept(async ({ route, body }) => {
    if (!route.startsWith("POST") || !route.endsWith("/blocked_by")) return;
    undo();
    for (const { number } of older.slice(0, 50))
      await api.addBlockedByDependency({ ...REPO, issue_number: number, issue_id: body.issue_id });
  });
  await issue.say("/legion start");
  expect(await notices(issue)).toEqual([
    expect.stringMatching(/#102.*100 sub-issues/s),
    expect.stringMatching(/#102.*50 blocking relations/s),
  ]);
  expect(await issue.status()).toContain("All 3 tasks are merged");
});

test("a relation whose answer was lost is not reported as missing", async () => {
  const world = await graphWorld([task("a"), task("b", ["a"])]);
  const lost = new Set();
  world.github.intercept(({ method, route }) => {
    if (method !== "POST" || !/sub_issues$|blocked_by$/.test(route) || lost.has(route)) return undefined;
    lost.add(route);
    return { when: "after", answer: "drop" };
  });
  const { issue } = await world.start();
  await world.wait(1);
  expect([lost.size, await notices(issue), (await issue.read()).state]).toEqual([2, [], "closed"]);
});

test.each(["its webhook", "a later look"])("a transfer that %s shows ends the task, aloud", async (news) => {
  const world = await startWorld({ config: { pipeline: ["implement", "approve-merge", "merge"] }, checkNames: [] });
  const bystander = await world.openIssue({ title: "Bystander", labels: [] });
  const issue = await world.openIssue({ labels: [] });
  await issue.say("/legion start");
  const [pull] = await world.pulls();
  world.github.filterDeliveries(({ event }) => news === "its webhook" || event !== "issues");
  const comments = await transfer(world, issue.number, bystander.number);
  await (news === "its webhook" ? world.settle() : pull.say("/legion approve"));
  expect(await pull.read()).toMatchObject({ state: "closed", merged: false });
  expect((await pull.fromLegion()).join()).toMatch(/transferred to .*acme\/other\/issues\/1/);
  expect((await comments()).map(({ body }) => body).join()).toMatch(/stopped its task in `acme\/shop`/);
  expect([(await bystander.read()).state, await bystander.comments()]).toEqual(["open", []]);
});

test("a transferred sub-issue's new number is never used in the old repository", async () => {
  const tasks = [task("a"), task("b", ["a"])];
  const world = await graphWorld(tasks, { last: ["approve-merge", "merge"], rescope: true });
  const bystander = await world.openIssue({ title: "Bystander", labels: [] });
  const { issue, pull } = await world.start();
  await transfer(world, (await issues(world)).b.number, bystander.number);
  tasks[1].spec = "Use a's helper.";
  await pull.say("/legion approve");
  expect(world.runs("implementer").map(({ issue }) => issue.title)).toEqual(["a"]);
  expect([await bystander.comments(), (await issues(world, "other")).b.body]).toEqual([
    [],
    expect.stringContaining("Write it."),
  ]);
  expect(await issue.status()).toContain("stopped without merging");
});
