import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const isMerge = ({ caller, route }) => caller === "app" && route.endsWith("/pulls/{pull_number}/merge");

function mergeCalls(world) {
  const calls = [];
  world.github.onExchange((exchange) => isMerge(exchange) && calls.push(exchange));
  return calls;
}

function onFirstMerge(world, act) {
  const stop = world.github.intercept((request) => {
    if (!isMerge(request)) return undefined;
    stop();
    return act();
  });
}

const mutate = (world, name, input) =>
  world.client().graphql(`mutation { ${name}(input: { ${input} }) { clientMutationId } }`);

test("a push between the last look and the merge is refused, and the gates run again", async () => {
  const world = await startWorld();
  const { issue, pull } = await world.start();
  const approved = await pull.head();
  const calls = mergeCalls(world);
  onFirstMerge(world, async () => {
    await pull.push({ "late.py": "LATE = 1\n" });
  });

  await pull.say("/legion approve");
  const late = await pull.head();
  expect(calls).toMatchObject([{ status: 409, body: { sha: approved } }]);
  expect(world.runs("reviewer").map((run) => run.checkout.sha)).toEqual([approved, late]);
  expect(await issue.status()).toContain("waiting for approval at `approve-merge`");

  await pull.say("/legion approve");
  expect(calls.slice(1)).toMatchObject([{ status: 200, body: { sha: late } }]);
});

test("a merge whose answer is lost is looked for, not sent again", async () => {
  const world = await startWorld({ config: { pipeline: ["implement", "merge"] } });
  let sent = 0;
  world.github.intercept((request) => {
    if (!isMerge(request)) return undefined;
    sent++;
    return { when: "after", answer: "drop" };
  });
  world.github.filterDeliveries(({ event }) => event === "issues" && sent === 0);
  const { issue, pull } = await world.start();
  await world.wait(5);
  expect(sent).toBe(1);
  expect(await pull.merged()).toBe(true);
  expect(await issue.status()).toContain("Legion: merged");
});

test("a draft or a retargeted pull request is not merged until the person puts it back", async () => {
  const world = await startWorld();
  const { issue, pull } = await world.start();
  const { pulls, git } = world.client().rest;
  const id = `pullRequestId: "${(await pull.read()).node_id}"`;
  const retarget = (base) => pulls.update({ ...REPO, pull_number: pull.number, base });
  const calls = mergeCalls(world);

  await mutate(world, "convertPullRequestToDraft", id);
  await pull.say("/legion approve");
  expect(await issue.status()).toContain("is a draft");

  await git.createRef({ ...REPO, ref: "refs/heads/release", sha: world.git("rev-parse", "main").trim() });
  await retarget("release");
  await mutate(world, "markPullRequestReadyForReview", id);
  await world.settle();
  expect(await issue.status()).toContain("targets `release`");
  expect(calls).toEqual([]);

  await retarget("main");
  await world.settle();
  expect(await pull.read()).toMatchObject({ merged: true, base: { ref: "main" } });
});

test("a person who closes or merges the pull request ends the task", async () => {
  const world = await startWorld({ config: { pipeline: ["implement", "approve-merge", "merge"] } });
  const { pulls } = world.client().rest;
  const closed = await world.start();
  const merged = await world.start({ title: "Greet twice" });

  await pulls.update({ ...REPO, pull_number: closed.pull.number, state: "closed" });
  await pulls.merge({ ...REPO, pull_number: merged.pull.number });
  await world.settle();
  await world.sweep();
  expect(await closed.issue.status()).toMatch(/Legion: stopped.*closed without merging/s);
  expect((await closed.issue.read()).state).toBe("open");
  expect((await closed.pull.read()).state).toBe("closed");
  expect(await merged.issue.status()).toContain("Legion: merged");
  expect((await merged.issue.read()).state).toBe("closed");
  expect(await world.pulls()).toHaveLength(2);
  expect(world.runs()).toHaveLength(2);
});

test.each([
  { theirs: "notes.md", outcome: "applied on top", runs: 2 },
  { theirs: "greet.py", outcome: "redone", runs: 3 },
])("when a person pushes $theirs while a worker runs, the work is $outcome", async ({ theirs, runs }) => {
  const world = await startWorld({ config: { pipeline: ["implement", "approve-merge", "merge"] } });
  const { pull } = await world.start();
  const hold = world.hold();
  world.script.agents.implementer = async ({ worker, checkout }) => {
    await hold.wait(worker.job.signal);
    return { summary: "Wave.", files: { "greet.py": `${world.git("show", `${checkout.sha}:greet.py`)}WAVE = 1\n` } };
  };

  await pull.say("/legion reject Wave as well");
  const pushed = await pull.push({ [theirs]: "# By hand\n" });
  await world.settle();
  hold.release();
  await world.settle();

  const head = await pull.head();
  expect(world.git("rev-parse", `${head}^`).trim()).toBe(pushed);
  expect(world.git("show", `${head}:${theirs}`)).toContain("# By hand");
  expect(world.git("show", `${head}:greet.py`)).toContain("WAVE = 1");
  expect(world.runs()).toHaveLength(runs);
  expect(world.runs().at(-1).feedback.join()).toContain("Wave as well");
});

test("where the branch needs a code owner's review, Legion asks for that alone and names what is missing", async () => {
  const parameters = {
    required_approving_review_count: 1,
    require_code_owner_review: true,
    required_review_thread_resolution: true,
  };
  const world = await startWorld({
    config: { pipeline: ["implement", "approve-merge", "merge"] },
    files: { ".github/CODEOWNERS": "*.py @admin\n" },
    repository: { rules: [{ type: "pull_request", parameters }] },
  });
  const { issue, pull } = await world.start();
  const calls = mergeCalls(world);
  const request = (await pull.fromLegion()).find((body) => body.includes("Approval needed"));
  expect(request).toMatch(/Code owners.*`admin`.*approving GitHub review/s);
  expect(request).not.toContain("Reply `/legion approve`");

  const review = await pull.review("APPROVE", { comments: [{ path: "greet.py", line: 2, body: "Why 1?" }] });
  const dismissal = { ...REPO, pull_number: pull.number, review_id: review.id, message: "Too early." };
  await world.client("admin").rest.pulls.dismissReview(dismissal);
  await world.settle();
  expect(await issue.status()).toMatch(/Code owners.*`admin`.*Dismissed.*`writer`.*1 open thread/s);

  await pull.review("APPROVE", { as: "admin" });
  await world.settle();
  expect(await issue.status()).toContain("1 open thread");
  expect(await issue.status()).not.toContain("Code owners");
  expect(calls).toEqual([]);

  const { repository } = await world.client().graphql(`{
    repository(owner: "acme", name: "shop") {
      pullRequest(number: ${pull.number}) { reviewThreads(first: 1) { nodes { id } } }
    }
  }`);
  await mutate(world, "resolveReviewThread", `threadId: "${repository.pullRequest.reviewThreads.nodes[0].id}"`);
  await world.settle();
  await world.sweep();
  expect(await pull.merged()).toBe(true);

  world.script.agents.implementer = () => ({ summary: "Add wave.", files: { "wave.py": "WAVE = 1\n" } });
  const byCommand = await world.start({ title: "Wave" });
  await byCommand.pull.say("/legion approve", { as: "admin" });
  expect(await byCommand.issue.status()).toContain("which `/legion approve` cannot give");
  expect(calls).toHaveLength(1);
});

test("a branch that fell behind is updated and checked again, and keeps its review and approval", async () => {
  const world = await startWorld();
  const { pull } = await world.start();
  const approved = await pull.head();
  const base = await world.push("main", { "other.py": "OTHER = 1\n" });
  await world.settle();
  const hold = world.hold();
  world.script.check = ({ signal }) => hold.wait(signal);

  await pull.say("/legion approve");
  const updated = await pull.head();
  expect(world.git("log", "-1", "--format=%P", updated).trim()).toBe(`${approved} ${base}`);
  expect(await pull.merged()).toBe(false);

  hold.release();
  await world.settle();
  const said = await pull.fromLegion();
  expect(await pull.merged()).toBe(true);
  expect(said.filter((body) => body.includes("Approval needed"))).toHaveLength(1);
  expect(world.runs("reviewer")).toHaveLength(1);
  const checks = await world.client().rest.checks.listForRef({ ...REPO, ref: updated, check_name: "legion/review" });
  expect(checks.data.check_runs).toMatchObject([{ conclusion: "success" }]);
});
