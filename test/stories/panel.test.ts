import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const agent = (family) => ({ cli: "command", run: family, family });
const agents = { author: agent("north"), south: agent("south"), east: agent("east"), west: agent("west") };
const lines = (turn) => `${Array.from({ length: 20 }, (_, line) => `value_${line} = ${turn}`).join("\n")}\n`;
const implementer = ({ turn }) => ({ summary: "My private reasoning.", files: { "shop.py": lines(turn) } });
const critical = (title, body, line, rest) => ({ severity: "critical", title, body, path: "shop.py", line, ...rest });

async function threadsOf(world, { number }) {
  const { repository } = await world.client().graphql(
    `query($owner: String!, $repo: String!, $number: Int!) { repository(owner: $owner, name: $repo) {
      pullRequest(number: $number) { reviewThreads(first: 100) {
        nodes { isResolved comments(first: 10) { nodes { databaseId body } } } } } } }`,
    { ...REPO, number },
  );
  return repository.pullRequest.reviewThreads.nodes.map(({ isResolved, comments: { nodes } }) => ({
    id: nodes[0].databaseId,
    resolved: isResolved,
    said: nodes.map(({ body }) => body),
  }));
}

async function reviewChecks(world, ref) {
  const query = { ...REPO, ref, check_name: "legion/review", filter: "all" };
  const { check_runs } = (await world.client().rest.checks.listForRef(query)).data;
  return check_runs.toSorted((one, other) => one.id - other.id).map(({ conclusion }) => conclusion);
}

test("a panel's findings are merged, then fixed, refuted or dismissed, and the approver sees the overrules", async () => {
  const fix = { start_line: 9, suggestion: "rows = run(QUERY, [name])" };
  const leak = critical("The cursor is never closed", "Each query leaves one open.", 10);
  const rounding = critical("Prices are rounded down", "A cent is lost.", 18);
  const first = {
    south: [critical("SQL injection in the lookup", "An attacker controls name.", 10, fix), leak],
    east: [critical("Query is built from unescaped input", "Pass name as a parameter.", 12)],
    west: [critical("Untrusted text reaches the database", "name is concatenated into the SQL.", 8), rounding],
  };
  const later = {
    south: { findings: [leak] },
    east: { findings: [], refuted: [{ id: "F2", why: "The with block closes it." }] },
    west: { findings: [rounding] },
  };
  const reviewer = ({ agent: { name }, handoffs }) => ({
    summary: "Read.",
    ...(handoffs.earlier_review ? later[name] : { findings: first[name] }),
  });
  const world = await startWorld({
    config: { agents, pipeline: ["implement", "review", "approve-merge", "merge"] },
    agents: {
      reviewer,
      implementer: (run) => (run.turn < 3 ? implementer(run) : { summary: "Rounding down is our policy." }),
    },
  });
  const { issue, pull } = await world.start();

  const [before, after] = await pull.reviews();
  const runs = world.runs("reviewer");
  expect(new Set(runs.map(({ agent, focus }) => `${agent.name} ${focus}`))).toEqual(
    new Set(["south general", "east security", "west performance"]),
  );
  expect(JSON.stringify(runs)).not.toContain("private reasoning");
  expect(runs.at(-1).handoffs.earlier_review).toMatchObject({ sha: before.commit_id, findings: { length: 3 } });
  expect(await threadsOf(world, pull)).toMatchObject([
    {
      resolved: true,
      said: [expect.stringMatching(/F1.*south.*east.*west.*different families agree.*```suggestion\nrows/s)],
    },
    {
      resolved: false,
      said: [expect.stringMatching(/F2.*Raised by/s), expect.stringContaining("Refuted by `east`")],
    },
    { resolved: false, said: [expect.stringContaining("F3")] },
  ]);
  expect(after.body).toMatch(/Still open.*F3.*Overruled.*F2.*with block.*Fixed.*F1/s);
  expect(await issue.status()).toMatch(/needs a person at `review`.*\/legion dismiss/s);
  expect((await pull.fromLegion()).join()).toContain("Rounding down is our policy.");

  await pull.say("/legion dismiss F3 I only read here.", { as: "reader" });
  await pull.say("/legion dismiss F9 No such thing.");
  expect((await pull.fromLegion()).at(-1)).toContain("There is no finding `F9`");
  expect(await reviewChecks(world, after.commit_id)).toEqual(["failure"]);

  await pull.say("/legion dismiss f3 Finance wants it so.");
  expect(await reviewChecks(world, after.commit_id)).toEqual(["failure", "success"]);
  expect((await threadsOf(world, pull))[2].resolved).toBe(true);
  expect((await pull.fromLegion()).at(-1)).toMatch(/Approval needed.*F2 refuted.*F3 dismissed.*`writer`: Finance/s);
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);
  expect(world.runs("reviewer")).toHaveLength(6);
});

test("a quorum needs an independent family, and says who did not answer", async () => {
  const broken = new Set(["south", "east"]);
  const failure = { kind: "credentials", message: "The key was refused." };
  const world = await startWorld({
    config: {
      agents,
      roles: { reviewers: ["author", "south", { agent: "east", focus: "security" }] },
      pipeline: ["implement", { review: { min_reviewers: 1 } }, "merge"],
    },
    agents: { reviewer: ({ agent }) => (broken.has(agent.name) ? { failure } : undefined) },
  });
  const { issue, pull } = await world.start();
  expect(await issue.status()).toMatch(/needs a person at `review`.*key was refused/s);
  expect(await pull.reviews()).toEqual([]);

  broken.delete("south");
  await issue.say("/legion retry");
  expect(await pull.reviews()).toMatchObject([{ body: expect.stringContaining("`security` reviewer gave no answer") }]);
  expect(await pull.merged()).toBe(true);
});

test("a request for changes goes back once, before approval is asked for, and each thread is answered", async () => {
  const world = await startWorld({
    config: { pipeline: ["implement", { review: { rounds: 1 } }, "approve-merge", "merge"] },
    agents: {
      // The panel's one round is still there to use after the person's.
      reviewer: ({ turn, worker }) =>
        turn === 1
          ? slow.wait(worker.job.signal)
          : { summary: "Read.", findings: turn === 2 ? [{ severity: "critical", title: "Broken", body: "" }] : [] },
      implementer(run) {
        const thread = /Thread (\d+) at shop.py:3: Rename/.exec(run.feedback.join())?.[1];
        if (run.turn === 4) return { summary: "It is needed as it is." };
        return { ...implementer(run), replies: thread && [{ thread, body: "Renamed, @admin." }] };
      },
    },
  });
  const slow = world.hold();
  const { issue, pull } = await world.start();
  const comments = [
    { path: "shop.py", line: 3, body: "Rename this." },
    { path: "shop.py", line: 5, body: "Why this?" },
  ];
  await pull.review("REQUEST_CHANGES", { as: "reader", body: "Not mine to ask." });
  await pull.review("REQUEST_CHANGES", { comments });
  await world.settle();
  await world.sweep();
  expect(world.runs("implementer")).toHaveLength(3);
  expect(world.runs("implementer")[1].feedback.join()).not.toContain("Not mine");
  expect((await threadsOf(world, pull)).map(({ said }) => said)).toEqual([
    ["Rename this.", expect.stringContaining("Renamed, @\u200badmin.")],
    ["Why this?", expect.stringContaining("wrote no answer")],
  ]);
  expect(await issue.status()).toContain("please review it again");

  await pull.review("REQUEST_CHANGES", { body: "Drop the file." });
  await world.settle();
  expect((await pull.fromLegion()).at(-1)).toContain("It is needed as it is.");
  await pull.review("APPROVE");
  await world.settle();
  expect(await pull.merged()).toBe(true);
  expect(world.runs("implementer")).toHaveLength(4);
});

test("a request for changes is acted on with neither review step in the pipeline", async () => {
  const world = await startWorld({
    config: { pipeline: ["implement", "checks", "merge"], checks: { required: ["tests"] } },
    checkNames: ["tests"],
    check: ({ signal }) => slow.wait(signal),
  });
  const slow = world.hold();
  const { pull } = await world.start();
  await pull.review("REQUEST_CHANGES", { body: "Greet in French too." });
  slow.release();
  await world.settle();
  expect(world.runs().map(({ feedback }) => feedback.join())).toEqual(["", expect.stringContaining("in French")]);
  expect(await pull.merged()).toBe(false);
});

test("1,000 files and 500 findings stay within GitHub's limits, and what went unread waits for a person", async () => {
  const path = (index) => `src/module_${index}.py`;
  const findings = Array.from({ length: 500 }, (_, index) => ({
    severity: index % 5 === 4 ? "critical" : "warning",
    title: `Fault number ${index}.`,
    body: "This goes wrong. ".repeat(60),
    path: path(index * 2),
    line: 1,
  }));
  const world = await startWorld({
    config: { pipeline: ["implement", "review", "merge"] },
    agents: {
      implementer: ({ turn }) => ({ summary: "Add a model.", files: { "model.bin": `\0${turn}` } }),
      async reviewer({ turn, worker }) {
        if (turn === 1) return slow.wait(worker.job.signal);
        return { summary: "Read.", ...(turn === 2 ? { findings } : { findings: [], unread: ["model.bin"] }) };
      },
    },
  });
  const slow = world.hold();
  const { issue, pull } = await world.start();
  await pull.push(Object.fromEntries(Array.from({ length: 999 }, (_, index) => [path(index), "VALUE = 1\n"])));
  await world.settle();

  const threads = await threadsOf(world, pull);
  const [big, last] = await pull.reviews();
  const texts = [big.body, ...threads.flatMap(({ said }) => said), ...(await pull.fromLegion())];
  const feedback = world.runs("implementer")[1].feedback.join();
  expect(findings.filter(({ title }) => !texts.some((text) => text.includes(title)))).toEqual([]);
  expect(findings.filter(({ severity, title }) => severity === "critical" && !feedback.includes(title))).toEqual([]);
  expect(Math.max(...texts.map(({ length }) => length))).toBeLessThanOrEqual(65_536);
  expect((await pull.fromLegion()).length).toBeLessThan(10);
  expect(feedback.length).toBeLessThan(100_000);
  expect(threads.map(({ resolved }) => resolved)).toEqual(Array(50).fill(true));

  expect(last.body).toMatch(/F501.*1 changed file could not be reviewed.*model.bin/s);
  expect(await issue.status()).toContain("/legion dismiss F501");
  expect(await pull.merged()).toBe(false);
  await pull.say("/legion dismiss F501 I built that file myself.");
  expect(await pull.merged()).toBe(true);
});
