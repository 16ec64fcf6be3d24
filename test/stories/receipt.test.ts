import { expect, test } from "vitest";
import { configWith, REPO, startWorld } from "../support/world.ts";

const receiptOn = async (pull) => (await pull.fromLegion()).find((body) => body.includes("Legion: receipt"));
const jsonOf = (comment) => JSON.parse(/```json\n(.*)\n```/s.exec(comment)[1]);

async function ownChecks(world, ref) {
  const { data } = await world.client().rest.checks.listForRef({ ...REPO, ref });
  const own = data.check_runs.filter(({ name }) => name.startsWith("legion/"));
  return Object.fromEntries(own.map(({ name, conclusion }) => [name, conclusion]));
}

test("a branch requires Legion's checks: its own pull request merges with a receipt, and a person's gets them as neutral", async () => {
  const required_status_checks = [{ context: "legion/ready" }, { context: "legion/review" }];
  const ends = [false];
  const world = await startWorld({
    config: {
      pipeline: ["architect", "approve-requirements", "implement", "checks", "review", "approve-merge", "merge"],
      checks: { required: ["pytest"] },
    },
    repository: { rules: [{ type: "required_status_checks", parameters: { required_status_checks } }] },
    checkNames: ["pytest"],
    check: () => ends.shift(),
    agents: { reviewer: () => ({ summary: "Fine.", findings: [], usage: { cost_usd: 0.25 } }) },
  });
  const { issue } = await world.start();
  await issue.say("/legion approve", { as: "admin" });
  const [pull] = await world.pulls();
  const head = await pull.head();
  expect(await issue.status()).toContain("`pytest` is flaky");
  expect(world.runs("implementer")).toHaveLength(1);

  const { git, pulls } = world.client().rest;
  await git.createRef({ ...REPO, ref: "refs/heads/mine", sha: head });
  await pulls.create({ ...REPO, title: "The same commit", head: "mine", base: "main" });
  await world.settle();
  expect(await ownChecks(world, head)).toEqual({ "legion/review": "success" });
  const own = await world.push("mine", { "mine.py": "MINE = 1\n" });
  await world.settle();
  expect(await ownChecks(world, own)).toEqual({ "legion/ready": "neutral", "legion/review": "neutral" });

  await pull.say("/legion approve");
  expect(await ownChecks(world, head)).toEqual({ "legion/ready": "success", "legion/review": "success" });
  const comment = await receiptOn(pull);
  const requirements = (await issue.comments()).find(({ body }) => body.includes("greet('Ada')"));
  expect(comment).toContain(`[The requirements](${requirements.html_url}) were approved by \`admin\``);
  const receipt = jsonOf(comment);
  expect(receipt).toMatchObject({
    all_gates_passed: true,
    merge: { commit: world.git("rev-parse", "main").trim(), by: "legion[bot]", base: "as-checked" },
    requirements: { criteria: ["greet('Ada') returns 'Hello, Ada'"], approved_by: ["admin"] },
    flaky_checks: ["pytest"],
    cost_usd: 0.25,
  });
  expect(receipt.gates.slice(-3)).toMatchObject([
    { name: "checks", outcome: "passed", sha: head, evidence: [{ label: "pytest", url: expect.any(String) }] },
    { name: "review", outcome: "passed", sha: head },
    { name: "approve-merge", outcome: "passed", approved_by: ["writer"] },
  ]);
  expect(receipt.models).toContainEqual(expect.objectContaining({ role: "reviewer", family: "south", cost_usd: 0.25 }));
});

test("stopped at READY, Legion takes its word back on a rejection, and the receipt says that a person merged early", async () => {
  const config = { pipeline: ["implement", "merge"], merge: { stop_at_ready: true } };
  const world = await startWorld({ config, checkNames: [] });
  const { pull } = await world.start();
  const head = await pull.head();
  expect((await pull.fromLegion()).join()).toContain(`READY #${pull.number} at ${head}`);
  expect(await ownChecks(world, head)).toEqual({ "legion/ready": "success" });
  expect(await pull.merged()).toBe(false);

  const hold = world.hold();
  world.script.agents.implementer = ({ worker }) => hold.wait(worker.job.signal);
  await pull.say("/legion reject Not yet");
  expect(await ownChecks(world, head)).toEqual({ "legion/ready": "failure" });

  await world.client().rest.pulls.merge({ ...REPO, pull_number: pull.number });
  await world.settle();
  expect(await receiptOn(pull)).toContain("merged before every gate had passed");

  hold.release();
  const plain = { ...config, checks: { ready_check: false }, merge: { receipt: false } };
  await world.push("main", { ".github/legion.yml": configWith(plain) });
  world.script.agents.implementer = () => ({ summary: "Wave.", files: { "wave.py": "WAVE = 1\n" } });
  const bare = await world.start({ title: "Wave" });
  expect(await bare.pull.merged()).toBe(true);
  expect(await receiptOn(bare.pull)).toBeUndefined();
  expect(await ownChecks(world, await bare.pull.head())).toEqual({});
});
