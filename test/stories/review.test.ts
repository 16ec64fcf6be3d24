import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const pipeline = ["implement", "review", "merge"];

const inlineComments = (world, pull) =>
  world.client().paginate("GET /repos/{owner}/{repo}/pulls/{pull_number}/comments", {
    ...REPO,
    pull_number: pull.number,
  });

async function reviewChecks(world, ref) {
  const { data } = await world.client().rest.checks.listForRef({ ...REPO, ref, check_name: "legion/review" });
  return data.check_runs.map((check) => check.conclusion);
}

test("a critical finding blocks whatever the reviewer concludes, and warnings go on with their comments", async () => {
  const rounds = [
    [{ severity: "critical", title: "The name is dropped", body: "Pass it on.", path: "greet.py", line: 2 }],
    [
      { severity: "warning", title: "In the diff", body: "Rename it.", path: "greet.py", line: 1 },
      { severity: "warning", title: "Past the end", body: "Add a test.", path: "greet.py", line: 90 },
      { severity: "note", title: "In another file", body: "Mention it.", path: "README.md", line: 1 },
      { severity: "note", title: "Nowhere", body: "Think of locales." },
    ],
  ];
  const reviewer = ({ turn }) => ({ summary: "Looks good to me.", verdict: "clean", findings: rounds[turn - 1] });
  const world = await startWorld({ config: { pipeline }, agents: { reviewer } });
  const { pull } = await world.start();

  const [blocking, passing] = await pull.reviews();
  expect([blocking, passing]).toMatchObject(Array(2).fill({ state: "COMMENTED", user: { login: "legion[bot]" } }));
  expect(await reviewChecks(world, blocking.commit_id)).toEqual(["failure"]);
  expect(await reviewChecks(world, passing.commit_id)).toEqual(["success"]);
  expect(world.runs("implementer").map((run) => run.feedback.join())).toEqual([
    "",
    expect.stringMatching(/greet.py:2.*The name is dropped.*Pass it on/s),
  ]);
  expect(await inlineComments(world, pull)).toMatchObject([
    { path: "greet.py", body: expect.stringContaining("The name is dropped") },
    { path: "greet.py", line: 1, body: expect.stringContaining("In the diff") },
  ]);
  expect(passing.body).toMatch(/Past the end.*greet.py:90.*In another file.*README.md:1.*Nowhere/s);
  expect(world.runs("reviewer").map((run) => run.agent.family)).toEqual(["south", "south"]);
  expect(await pull.read()).toMatchObject({ merged: true, head: { sha: passing.commit_id } });
});

test("a reviewer that ends well without a usable result has not passed the change", async () => {
  const unusable = [
    {},
    { summary: "Approved." },
    { summary: "Approved.", findings: [{ severity: "blocker", title: "Unsafe", body: "" }] },
  ];
  const world = await startWorld({ config: { pipeline }, agents: { reviewer: ({ turn }) => unusable[turn - 1] } });
  const { issue, pull } = await world.start();
  expect(await issue.status()).toMatch(/needs a person at `review`.*not valid/s);
  expect(await reviewChecks(world, await pull.head())).not.toContain("success");
  expect(await pull.reviews()).toEqual([]);
  expect(await pull.merged()).toBe(false);

  await issue.say("/legion retry");
  expect(await pull.merged()).toBe(true);
  expect(world.runs("implementer")).toHaveLength(1);
});

test("a review longer than GitHub accepts loses no finding, and what is shortened links to the whole", async () => {
  const words = (times) => "This could be simpler. ".repeat(times);
  const findings = [
    { severity: "warning", title: "Endless", body: words(3500), path: "greet.py", line: 1 },
    ...Array.from({ length: 20 }, (_, index) => ({ severity: "note", title: `Point ${index} here`, body: words(180) })),
  ];
  const world = await startWorld({
    config: { pipeline },
    agents: { reviewer: () => ({ summary: "Long.", findings }) },
  });
  const { pull } = await world.start();

  const [inline] = await inlineComments(world, pull);
  const texts = [inline.body, ...(await pull.reviews()).map(({ body }) => body), ...(await pull.fromLegion())];
  expect(inline.body).toMatch(/\]\(http\S+\/actions\/runs\/\d+\)/);
  expect(findings.filter(({ title }) => !texts.some((text) => text.includes(title)))).toEqual([]);
  expect(Math.max(...texts.map((text) => text.length))).toBeLessThanOrEqual(65_536);
  expect(await pull.merged()).toBe(true);
});

test("agents of one family escalate before any run, and a waiver is stated in the review", async () => {
  const agents = { author: { cli: "claude", model: "sonnet" }, critic: { cli: "claude", model: "opus" } };
  const world = await startWorld({ config: { agents, pipeline }, providers: ["anthropic"] });
  const { issue } = await world.start();
  expect(await issue.status()).toMatch(/needs a person.*second model family.*allow_same_family/s);
  expect(world.runs()).toEqual([]);

  const waived = ["implement", { review: { allow_same_family: true } }, "merge"];
  await world.push("main", { ".github/legion.yml": JSON.stringify({ agents, pipeline: waived }) });
  await world.settle();
  const [pull] = await world.pulls();
  expect(await pull.reviews()).toMatchObject([{ body: expect.stringContaining("the config waives") }]);
  expect(await pull.merged()).toBe(true);
});

test("with the default agents, one provider's key escalates before any model is paid", async () => {
  const world = await startWorld({ config: { agents: {}, pipeline }, providers: ["anthropic"] });
  const { issue } = await world.start();
  expect(await issue.status()).toMatch(/needs a person.*second model family.*GEMINI_API_KEY/s);
  expect(world.runs()).toEqual([]);

  world.script.providers = ["anthropic", "google"];
  await issue.say("/legion retry");
  expect(
    world
      .runs()
      .map(({ role, agent, focus }) => [role, agent.family, focus])
      .sort(),
  ).toEqual([
    ["implementer", "anthropic", undefined],
    ["reviewer", "google", "general"],
    ["reviewer", "google", "security and performance"],
  ]);
  expect(await issue.status()).toContain("Legion: merged");
});

test.each([
  ["anthropic", "sonnet", "opus"],
  ["openai", "openai/gpt-5.5", "openai/gpt-6.1-sol"],
])("with only the %s key, the offered line lets %s be reviewed by %s", async (provider, author, reviewer) => {
  const world = await startWorld({ config: { agents: {}, pipeline }, providers: [provider] });
  const { issue } = await world.start();
  expect(await issue.status()).toContain(
    `The reviewer is then \`${reviewer}\`. Models of one family share their blind`,
  );
  await world.push("main", { ".github/legion.yml": /`(pipeline: .*?)`/.exec(await issue.status())[1] });
  await issue.say("/legion retry");
  expect([...new Set(world.runs().map(({ agent }) => agent.model))]).toEqual([author, reviewer]);
  expect(await issue.status()).toContain("Legion: merged");
});

test("the keys that a task needs are those of its own route", async () => {
  const config = { agents: {}, pipeline: ["implement", "merge"], routes: { careful: pipeline } };
  const world = await startWorld({ config, providers: ["anthropic"] });
  const { issue } = await world.start({ labels: [] });
  await issue.say("/legion start --route careful");
  expect(await issue.status()).toMatch(/needs a person.*second model family/s);
  expect(world.runs()).toEqual([]);
});

test("a retro that touches anything but lessons is refused whole, and told why", async () => {
  const lesson = { "docs/solutions/greeting.md": "# Greeting\n" };
  const extras = [{ "greet.py": "UNREVIEWED = 1\n" }, { "docs/solutions/conftest.py": "UNREVIEWED = 1\n" }, {}];
  const retro = ({ turn }) => ({ summary: "A lesson.", files: { ...lesson, ...extras[turn - 1] } });
  const world = await startWorld({
    config: { pipeline: ["implement", "review", "retro", "merge"] },
    agents: { retro },
  });
  const { pull } = await world.start();

  expect(world.runs("retro").map((run) => run.feedback.join())).toEqual([
    "",
    expect.stringContaining("greet.py"),
    expect.stringContaining("conftest.py"),
  ]);
  const [reviewed, ...others] = world.runs("reviewer").map((run) => run.checkout.sha);
  expect(others).toEqual([]);
  expect(await pull.merged()).toBe(true);
  expect(world.git("diff", "--name-only", `${reviewed}^`, "main")).toBe("docs/solutions/greeting.md\n");
  expect(await pull.head()).toBe(reviewed);
});
