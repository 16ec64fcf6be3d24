import { expect, test } from "vitest";
import { processRunner } from "../../app/sandbox/runner/process-runner.ts";
import { configWith, REPO, startWorld } from "../support/world.ts";

const MARKED = "<<<<<<< HEAD\ncoupon\n=======\ntax\n>>>>>>> main\n";
const implementer = ({ issue }) => ({ summary: "Work.", files: { "total.py": `${issue.title}\n` } });

test("a conflict goes to a mediator who knows both intents, and its merge commit is checked, reviewed and approved", async () => {
  const world = await startWorld({
    config: { checks: { required: ["pytest"] } },
    files: { "total.py": "plain\n" },
    checkNames: ["pytest"],
    agents: { implementer },
  });
  const tax = await world.start({ title: "tax", body: "Add tax to the total." });
  const coupon = await world.start({ title: "coupon", body: "Take coupons off." });
  const before = await coupon.pull.head();
  const hold = world.hold();
  world.script.agents.mediator = async ({ turn, worker }) => {
    if (turn === 2) await hold.wait(worker.job.signal);
    return { summary: "Tax what is paid.", files: { "total.py": turn === 1 ? MARKED : "coupon then tax\n" } };
  };
  await tax.pull.say("/legion approve");
  const base = world.git("rev-parse", "main").trim();
  await coupon.pull.say("/legion approve");

  await world.push("main", { "other.md": "The base moves on.\n" });
  await coupon.issue.say("/legion status");
  await world.sweep();
  hold.release();
  await world.settle();

  const [first, second, ...more] = world.runs("mediator");
  expect(first.checkout).toMatchObject({ sha: before, merge: base });
  expect(first.handoffs.conflict).toMatchObject({
    ours: { intent: "Take coupons off." },
    theirs: [{ title: "tax", intent: "Add tax to the total." }],
    files: [{ path: "total.py", ours: expect.stringContaining("+coupon"), theirs: expect.stringContaining("+tax") }],
  });
  expect(second.feedback.join()).toContain("total.py still holds a conflict marker");
  expect(more).toEqual([]);
  const head = await coupon.pull.head();
  expect(world.git("log", "-1", "--format=%P", head).trim()).toBe(`${before} ${base}`);
  expect(world.runs("reviewer").at(-1).checkout.sha).toBe(head);
  expect(await coupon.issue.status()).toContain("waiting for approval at `approve-merge`");

  await coupon.pull.say("/legion approve");
  expect(world.git("show", "main:total.py")).toBe("coupon then tax\n");
});

test("a conflict is seen before any wait for checks; the mediator can be off, and its tries are bounded", async () => {
  const pipeline = ["implement", "checks", "merge"];
  const theirs = { "total.py": "tax\n", "rates.py": "RATE = 1\n" };
  const world = await startWorld({
    config: { pipeline, merge: { mediator: false } },
    files: { "total.py": "plain\n" },
    agents: {
      async implementer(assignment) {
        await world.push("main", theirs);
        return implementer(assignment);
      },
      mediator: () => ({ summary: "Forgot the rates.", files: { "total.py": "both\n" } }),
    },
  });
  const { issue, pull } = await world.start({ title: "coupon" });
  const head = await pull.head();
  expect(await issue.status()).toMatch(/needs a person at `checks`.*conflicts with `main`/s);
  expect(world.runs("mediator")).toEqual([]);

  await world.push("main", { ".github/legion.yml": configWith({ pipeline, merge: { mediations: 2 } }) });
  await world.settle();
  expect(await issue.status()).toMatch(/has had 2 tries.*`rates.py` is left out/s);
  expect(world.runs("mediator")).toHaveLength(2);
  expect(await pull.head()).toBe(head);
});

const AGENT = `set -e
if grep -q '"role": "mediator"' "$LEGION_ASSIGNMENT"; then
  grep -q '^<<<<<<< ' total.py && test -e rates.py
  echo 'coupon then tax' > total.py
else
  echo coupon | tee total.py > coupon.py
  sed -i.old 's/^first/ours/' shared.txt && rm shared.txt.old
fi
echo '{"summary": "Take coupons off."}' > "$LEGION_RESULT"
`;

test("the real action resolves a conflict, and keeps all else that the base did", async () => {
  const world = await startWorld({
    config: {
      agents: { author: { cli: "command", run: "sh ./agent.sh", family: "north" } },
      pipeline: ["implement", "approve-merge", "merge"],
      setup: ["echo generated > deps.lock"],
    },
    files: { "agent.sh": AGENT, "total.py": "plain\n", "old.py": "old\n", "shared.txt": "first\n2\n3\n4\nlast\n" },
    runner: (context) => processRunner({ ...context, checks: {}, secrets: {} }),
  });
  const { issue, pull } = await world.start();
  const before = await pull.head();
  const base = await world.push("main", {
    "total.py": "tax\n",
    "rates.py": "RATE = 1\n",
    "old.py": null,
    "shared.txt": "first\n2\n3\n4\ntheirs\n",
    "deps.lock": "committed\n",
    ".github/CODEOWNERS": "* @admin\n",
  });
  await pull.say("/legion approve");

  expect(await issue.status()).toContain("waiting for approval at `approve-merge`");
  const head = await pull.head();
  expect(world.git("log", "-1", "--format=%P", head).trim()).toBe(`${before} ${base}`);
  await pull.say("/legion approve");
  expect(world.git("diff", "--name-status", base, "main")).toBe("A\tcoupon.py\nM\tshared.txt\nM\ttotal.py\n");
  expect(world.git("show", "main:total.py", "main:shared.txt")).toBe("coupon then tax\nours\n2\n3\n4\ntheirs\n");
});

test("the mediator is not refused for what the base did: a submodule, a workflow, a large file, one in LFS", async () => {
  const pin = (digit) => ({ path: "lib", mode: "160000", type: "commit", sha: digit.repeat(40) });
  const text = (path, content) => ({ path, mode: "100644", type: "blob", content });
  const world = await startWorld({
    config: {
      agents: { author: { cli: "command", run: "sh ./agent.sh", family: "north" } },
      pipeline: ["implement", "approve-merge", "merge"],
    },
    files: {
      "agent.sh": AGENT,
      "total.py": "plain\n",
      "shared.txt": "first\n",
      ".gitattributes": "*.png filter=lfs\n",
    },
    runner: (context) => processRunner({ ...context, checks: {}, secrets: {} }),
  });
  const { git } = world.client("admin").rest;
  const push = async (...entries) => {
    const parent = world.git("rev-parse", "main").trim();
    const tree = (await git.createTree({ ...REPO, base_tree: parent, tree: entries })).data.sha;
    const { sha } = (await git.createCommit({ ...REPO, message: "Move on", tree, parents: [parent] })).data;
    await git.updateRef({ ...REPO, ref: "heads/main", sha });
    return sha;
  };
  await push(pin("1"));
  const { issue, pull } = await world.start();
  const base = await push(
    pin("2"),
    text("total.py", "tax\n"),
    text("rates.py", "RATE = 1\n"),
    text(".github/workflows/docs.yml", "name: docs\n"),
    text("logo.png", `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 5\n`),
    text("large.txt", "-".repeat(11 * 2 ** 20)),
  );
  await pull.say("/legion approve");
  expect(await issue.status()).toContain("waiting for approval at `approve-merge`");
  await pull.say("/legion approve");
  expect(world.git("diff", "--name-status", base, "main")).toBe("A\tcoupon.py\nM\tshared.txt\nM\ttotal.py\n");
});
