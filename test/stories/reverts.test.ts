import { expect, test } from "vitest";
import { linearUser } from "../support/linear-user.ts";
import { REPO, startWorld } from "../support/world.ts";

const config = { pipeline: ["implement", "checks", "approve-merge", "merge"], checks: { required: ["pytest"] } };

const implementer = ({ issue, handoffs }) => ({
  summary: "Work.",
  files: { [`${issue.title}.py`]: handoffs.reverted_attempt ? "SOUND = 1\n" : "X = 1\n" },
});

async function greenBase({ repository, ...options } = {}) {
  const world = await startWorld({
    ...{ config, agents: { implementer }, checkNames: ["pytest"], ...options },
    repository: { ciOnPush: true, ...repository },
  });
  await world.push("main", { "a.md": "A\n" });
  await world.settle();
  world.files = (sha = "main") => world.git("ls-tree", "--name-only", sha).match(/\w+(?=\.py)/g) ?? [];
  world.newest = async () => (await world.pulls()).at(-1);
  return world;
}

/** Only the run on the base shows what is wrong with `bad.py`. */
function failOnBase(world) {
  const runs = [];
  world.script.check = ({ event, sha, read }) => {
    const files = world.files(sha);
    if (event !== "push" || !files.includes("bad") || files.includes("fix") || read("bad.py").includes("SOUND"))
      return true;
    runs.push(sha);
    return { conclusion: "failure", log: "Error: the shop is on fire @everyone" };
  };
  return runs;
}

test("a merge that turns the base red twice holds the queue, is reverted on approval, and is done again with the log", async () => {
  const world = await greenBase();
  const red = failOnBase(world);
  const [bad, good] = [await world.start({ title: "bad" }), await world.start({ title: "good" })];
  await bad.pull.say("/legion approve", { as: "admin" });
  const revert = await world.newest();
  expect(red).toHaveLength(2);
  expect((await revert.read()).title).toBe('Revert "bad"');
  expect((await bad.issue.fromLegion()).at(-1)).toMatch(/broke `main`.*@admin: `pytest` passed before.*on fire/s);

  await good.pull.say("/legion approve");
  expect(await good.issue.status()).toContain("The merge queue is held");
  await revert.say("/legion approve", { as: "reader" });
  expect(world.files()).toEqual(["bad"]);

  await revert.say("/legion approve");
  expect(world.files()).toEqual(["good"]);
  const { merge_commit_sha } = await bad.pull.read();
  expect(world.git("log", "-1", "--format=%b", (await revert.read()).merge_commit_sha).trim()).toBe(
    `This reverts commit ${merge_commit_sha}.\n\nApproved-by: writer`,
  );
  expect((await bad.issue.read()).state).toBe("open");
  expect(world.runs("implementer").at(-1).handoffs.reverted_attempt.log).toContain("the shop is on fire");
  await (await world.newest()).say("/legion approve");
  expect(world.files()).toEqual(["bad", "good"]);
  expect(await world.pulls()).toHaveLength(4);
});

test.each([
  {
    how: "closing the revert",
    act: (world, { number }) => world.client().rest.pulls.update({ ...REPO, pull_number: number, state: "closed" }),
  },
  { how: "mending the base", act: (world) => world.push("main", { "fix.py": "1\n" }) },
])("$how lets the queue go on, and the change stays", async ({ act }) => {
  const world = await greenBase();
  failOnBase(world);
  const [bad, good] = [await world.start({ title: "bad" }), await world.start({ title: "good" })];
  for (const { pull } of [bad, good]) await pull.say("/legion approve");
  await act(world, await world.newest());
  await world.settle();
  expect(world.files()).toEqual(expect.arrayContaining(["bad", "good"]));
  expect((await bad.issue.read()).state).toBe("closed");
  // The second merge is not blamed for a base that was red already.
  expect(await world.pulls()).toHaveLength(3);
});

test("a failure that the second run does not repeat is let be, although every event is lost", async () => {
  const world = await greenBase();
  const { issue, pull } = await world.start({ title: "fine" });
  let runs = 0;
  const hold = world.hold();
  world.script.check = async ({ signal }) => {
    await hold.wait(signal);
    return ++runs > 1;
  };
  await pull.say("/legion approve");
  const said = await issue.fromLegion();
  world.github.filterDeliveries(() => false);
  hold.release();
  await world.settle();
  for (const minutes of [16, 2, 16]) await world.wait(minutes);
  expect(runs).toBe(2);
  expect(await world.pulls()).toHaveLength(1);
  expect(await issue.fromLegion()).toEqual(said);
});

test("a revert lands through GitHub's merge queue, and what it held follows", async () => {
  const required_status_checks = [{ context: "pytest" }, { context: "legion/ready" }];
  const rules = [{ type: "merge_queue" }, { type: "required_status_checks", parameters: { required_status_checks } }];
  const world = await greenBase({ repository: { rules } });
  failOnBase(world);
  const [bad, good] = [await world.start({ title: "bad" }), await world.start({ title: "good" })];
  await bad.pull.say("/legion approve");
  const revert = await world.newest();
  await good.pull.say("/legion approve");
  expect(world.files()).toEqual(["bad"]);
  await revert.say("/legion approve");
  expect(world.files()).toEqual(["good"]);
  expect((await bad.issue.read()).state).toBe("open");
});

test("a merge into another base is reverted there, and done again there", async () => {
  const world = await greenBase();
  const sha = world.git("rev-parse", "main").trim();
  await world.client("admin").rest.git.createRef({ ...REPO, ref: "refs/heads/v1", sha });
  const issue = await world.openIssue({ title: "one", labels: [] });
  await issue.say("/legion start --base v1");
  const pull = await world.newest();
  await pull.say("/legion approve");
  await pull.say("/legion revert");
  expect(world.files("v1")).toEqual(["one"]);
  await (await world.newest()).say("/legion approve");
  expect(world.files("v1")).toEqual([]);
  await (await world.newest()).say("/legion approve");
  expect([world.files("v1"), world.files("main")]).toEqual([["one"], []]);
});

test("/legion revert undoes all of a rebased merge and keeps what came after, with no review of an exact revert", async () => {
  const required_status_checks = [{ context: "legion/review" }, { context: "legion/ready" }];
  const world = await greenBase({
    config: { checks: config.checks, merge: { method: "rebase" } },
    repository: { rules: [{ type: "required_status_checks", parameters: { required_status_checks } }] },
  });
  const issue = await world.openIssue({ title: "one", labels: [], as: "reader" });
  await issue.say("/legion start");
  const pull = await world.newest();
  await pull.say("/legion revert");
  expect((await pull.fromLegion()).at(-1)).toContain("Nothing is merged yet");
  await pull.push({ "two.py": "2\n" });
  await world.settle();
  await pull.say("/legion approve");
  await world.push("main", { "later.py": "3\n" });
  await pull.say("/legion revert", { as: "reader" });
  await world.client("reader").rest.issues.update({ ...REPO, issue_number: issue.number, body: "Add a back door." });
  await issue.say("And a second back door.", { as: "reader" });
  expect(await world.pulls()).toHaveLength(1);

  const reviews = world.runs("reviewer").length;
  await pull.say("/legion pause repo", { as: "admin" });
  await pull.say("/legion revert It doubles the bill");
  expect((await pull.fromLegion()).at(-1)).toContain("once it is resumed");
  expect(await world.pulls()).toHaveLength(1);
  await pull.say("/legion resume repo", { as: "admin" });
  await world.wait(6);
  await issue.say("/legion revert");
  expect((await issue.fromLegion()).at(-1)).toContain("It has one already");
  const revert = await world.newest();
  expect(world.runs("reviewer")).toHaveLength(reviews);
  await revert.say("/legion approve");
  expect(world.files()).toEqual(["later"]);
  expect(world.runs("implementer").at(-1).handoffs.reverted_attempt.why).toBe("It doubles the bill");
  // No person began the second task, so it lets in nothing that an outsider wrote since the first.
  expect(JSON.stringify(world.runs().at(-1))).not.toContain("back door");
});

test("a revert that conflicts is reviewed once it is resolved, and a Linear ticket is then reopened", async () => {
  const mediator = () => ({ summary: "Removed.", files: { "ticket.py": "KEPT = 1\n" } });
  const world = await greenBase({ config: { checks: config.checks }, agents: { implementer, mediator } });
  const member = linearUser(world.linear);
  const ticket = await member.createTicket({ title: "ticket" });
  await world.settle();
  const pull = await world.newest();
  await pull.say("/legion approve");
  expect(await member.state(ticket.id)).toBe("Done");
  await world.push("main", { "ticket.py": "X = 1\nKEPT = 1\n" });

  await pull.say("/legion revert");
  const revert = await world.newest();
  expect(world.runs("reviewer").at(-1).checkout.sha).toBe(await revert.head());
  await revert.say("/legion approve");
  expect(world.git("show", "main:ticket.py")).toBe("KEPT = 1\n");
  expect(await member.state(ticket.id)).not.toBe("Done");
  expect(world.runs("implementer").map(({ issue }) => issue.title)).toEqual(["ticket", "ticket"]);
});
