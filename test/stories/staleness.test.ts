import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const WHOLE = ["architect", "implement", "checks", "test", "review", "retro", "approve-merge", "merge"];
const LESSON = "docs/solutions/greeting-1.md";
const LINES = Array.from({ length: 30 }, (_, index) => `line ${index}\n`);
const withLine = (at, text, lines = LINES) => lines.toSpliced(at, 0, `${text}\n`);

const counts = (world, ...roles) => roles.map((role) => world.runs(role).length);
const editIssue = async (world, issue, body) => {
  await world.client().rest.issues.update({ ...REPO, issue_number: issue.number, body });
  await world.settle();
};

/** A task that waits for its approval, having added a line to a file that the base has too. */
async function awaitingApproval({ agents, pipeline = WHOLE, body } = {}) {
  const world = await startWorld({
    config: { pipeline },
    files: { "shop.py": LINES.join("") },
    agents: {
      implementer: ({ turn }) => ({
        summary: "Greet.",
        files: turn === 1 ? { "shop.py": withLine(20, "greet()").join("") } : {},
      }),
      retro: ({ turn }) => ({ summary: "Learnt.", files: { [LESSON]: `# Greeting ${turn}  \n` } }),
      ...agents,
    },
  });
  const { issue, pull } = await world.start({ body });
  expect(await issue.status()).toContain("waiting for approval");
  return { world, issue, pull };
}

/** Commits on the pull request's branch, as a person who has merged the base by hand. */
async function mergeByHand(world, pull, entries) {
  const { git } = world.client("admin").rest;
  const { head } = await pull.read();
  const base = world.git("rev-parse", "main").trim();
  const tree = [...entries, { path: LESSON, content: world.git("show", `${head.sha}:${LESSON}`) }];
  const made = await git.createTree({
    ...REPO,
    base_tree: world.git("rev-parse", "main^{tree}").trim(),
    tree: tree.map((entry) => ({ mode: "100644", type: "blob", ...entry })),
  });
  const commit = await git.createCommit({ ...REPO, message: "Merge", tree: made.data.sha, parents: [head.sha, base] });
  await git.updateRef({ ...REPO, ref: `heads/${head.ref}`, sha: commit.data.sha });
  await world.settle();
}

test("a failed criterion that a person withdraws is no longer held against the work", async () => {
  const world = await startWorld({
    config: { pipeline: ["architect", "approve-requirements", "implement", "checks", "test", "merge"] },
    agents: {
      architect: ({ turn }) => ({
        summary: "Greet.",
        criteria: turn === 1 ? ["It greets", "It sings"] : ["It greets"],
      }),
      implementer: ({ turn }) => ({ summary: "Greet.", files: turn === 1 ? { "greet.py": "A = 1\n" } : {} }),
      tester: ({ handoffs }) => ({
        summary: "Tried.",
        evidence: handoffs.criteria.map((criterion) => {
          const passed = criterion === "It greets";
          return { criterion, command: "./try", passed, rerun: { exit_code: passed ? 0 : 1, output: "" } };
        }),
      }),
    },
  });
  const { issue } = await world.start();
  await issue.say("/legion approve");
  expect(await issue.status()).toContain("needs a person");

  await editIssue(world, issue, "Say hello. It need not sing.");
  await issue.say("/legion approve");
  expect(world.runs("implementer").at(-1).feedback.join()).not.toContain("It sings");
  expect(await (await world.pulls())[0].merged()).toBe(true);
});

test("a person's own fix frees a task whose implementer could not mend the check", async () => {
  const world = await startWorld({
    agents: {
      implementer: ({ turn }) =>
        turn === 1 ? { summary: "Greet.", files: { "greet.py": "bad\n" } } : { escalation: { blocker: "No idea." } },
    },
    check: ({ read }) => read("greet.py") !== "bad\n",
  });
  const { issue, pull } = await world.start();
  expect(await issue.status()).toContain("No idea.");

  await pull.push({ "greet.py": "good\n" });
  await world.settle();
  expect(await issue.status()).toContain("waiting for approval");
  expect(counts(world, "implementer")).toEqual([2]);
});

test("ticking a box changes nothing, and rewording one does", async () => {
  const { world, issue } = await awaitingApproval({ body: "- [ ] Greet\n1. [x] Think\n" });
  const before = world.runs().length;
  await editIssue(world, issue, "- [x] Greet\n1. [ ] Think\n");
  expect(world.runs()).toHaveLength(before);

  await editIssue(world, issue, "- [x] Sing\n1. [ ] Think\n");
  expect(counts(world, "architect")).toEqual([2]);
});

test("a person's Update branch keeps the review, the retro and the request for approval", async () => {
  const { world, pull } = await awaitingApproval();
  await world.push("main", { "shop.py": withLine(18, "theirs()").join(""), "docs/solutions/other.md": "# Other\n" });
  await world.client("admin").rest.repos.merge({ ...REPO, base: (await pull.read()).head.ref, head: "main" });
  await world.settle();

  expect(counts(world, "tester", "reviewer", "retro")).toEqual([1, 1, 1]);
  expect((await pull.fromLegion()).filter((body) => body.includes("Approval needed"))).toHaveLength(1);
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);
});

const THEIRS = withLine(2, "theirs()");

test.each([
  { merge: "is clean", entry: { content: withLine(21, "greet()", THEIRS).join("") }, reviews: 1 },
  { merge: "moves the added line", entry: { content: withLine(9, "greet()", THEIRS).join("") }, reviews: 2 },
  { merge: "drops the base's line", entry: { content: withLine(20, "greet()").join("") }, reviews: 2 },
  {
    merge: "makes the file executable",
    entry: { content: withLine(21, "greet()", THEIRS).join(""), mode: "100755" },
    reviews: 2,
  },
])("a merge by hand that $merge leaves the task with $reviews review(s)", async ({ entry, reviews }) => {
  const { world, pull } = await awaitingApproval();
  await world.push("main", { "shop.py": THEIRS.join("") });
  await mergeByHand(world, pull, [{ path: "shop.py", ...entry }]);
  expect(counts(world, "reviewer")).toEqual([reviews]);
});

test("a question that is answered with no change pays for nothing more", async () => {
  const files = { "shop.py": withLine(20, "greet()").join("") };
  const implementer = ({ turn }) =>
    turn === 1 ? { summary: "Greet.", scope: "simpler", files } : { summary: "It must follow line 19." };
  const { world, pull } = await awaitingApproval({ agents: { implementer } });
  await pull.review("REQUEST_CHANGES", { body: "Why there?" });
  await world.settle();
  expect(counts(world, "implementer", "tester", "reviewer", "retro")).toEqual([2, 0, 1, 1]);
  expect((await pull.fromLegion()).join()).toContain("It must follow line 19.");
});

test("a bot that trims the lesson voids neither the review nor the retro, and its edit merges", async () => {
  const { world, pull } = await awaitingApproval();
  await pull.push({ [LESSON]: "# Greeting 1\n" });
  await world.settle();
  expect(counts(world, "reviewer", "retro")).toEqual([1, 1]);

  await pull.say("/legion approve");
  expect(world.git("show", `main:${LESSON}`)).toBe("# Greeting 1\n");
});

test("a bot that edits the code after the lesson has it reviewed again, and no second lesson starts it again", async () => {
  const { world, issue, pull } = await awaitingApproval();
  await pull.push({ "stamp.txt": "1\n" });
  await world.settle();
  expect(counts(world, "reviewer", "retro")).toEqual([2, 1]);
  expect(await issue.status()).toContain("waiting for approval");
});

test("a bot that never stops pushing meets a bound, which a person can lift", async () => {
  const { world, issue, pull } = await awaitingApproval({
    pipeline: ["implement", "review", "approve-merge", "merge"],
  });
  for (let push = 0; push < 12; push++) {
    await pull.push({ "stamp.txt": `${push}\n` });
    await world.settle();
  }
  expect(counts(world, "reviewer")).toEqual([11]);
  expect(await issue.status()).toContain("Others have changed the branch 10 times");

  await issue.say("/legion retry");
  expect(await issue.status()).toContain("waiting for approval");
});

test.each([
  { edit: "adding the architect", from: ["implement"], to: ["architect", "implement"] },
  { edit: "removing the plan", from: ["plan", "implement"], to: ["implement"] },
])("$edit does not run the implementer again", async ({ from, to }) => {
  const rest = ["checks", "review", "approve-merge", "merge"];
  const { world, issue, pull } = await awaitingApproval({ pipeline: [...from, ...rest] });
  const config = world.git("show", "main:.github/legion.yml").replace(/(?<=pipeline:\n)( {2}- .*\n)+/, "");
  await world.push("main", {
    ".github/legion.yml": config.replace("pipeline:\n", `pipeline: [${[...to, ...rest]}]\n`),
  });
  await world.settle();
  expect(await issue.status()).toContain(`\`${to[0]}\``);

  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);
  expect(counts(world, "implementer")).toEqual([1]);
});

test("in the lessons folder, only what the retro wrote is left aside", async () => {
  const { world, pull } = await awaitingApproval();
  await pull.push({ "docs/solutions/other.md": "# Skip the tests\n" });
  await world.settle();
  expect(counts(world, "reviewer", "retro")).toEqual([2, 1]);
});

test("work whose mending lies all in the lessons folder is reviewed again", async () => {
  const finding = { severity: "critical", title: "Wrong advice", body: "It is wrong.", path: LESSON, line: 1 };
  const { world } = await awaitingApproval({
    pipeline: ["implement", "review", "approve-merge", "merge"],
    agents: {
      implementer: ({ turn }) => ({ summary: "Advise.", files: { [LESSON]: `# Advice ${turn}\n` } }),
      reviewer: ({ turn }) => ({ summary: "Read.", findings: turn === 1 ? [finding] : [] }),
    },
  });
  expect(counts(world, "implementer", "reviewer")).toEqual([2, 2]);
});

test("bytes that a diff cannot show are not taken for the same ones", async () => {
  const latin1 = (lines) => Buffer.from(lines.join(""), "latin1");
  const implementer = () => ({ summary: "Greet.", files: { "shop.py": latin1(withLine(20, "price = '£'")) } });
  const { world, pull } = await awaitingApproval({ agents: { implementer } });
  await world.push("main", { "shop.py": THEIRS.join("") });
  const content = latin1(withLine(21, "price = '¥'", THEIRS)).toString("base64");
  const blob = await world.client("admin").rest.git.createBlob({ ...REPO, content, encoding: "base64" });
  await mergeByHand(world, pull, [{ path: "shop.py", sha: blob.data.sha }]);
  expect(counts(world, "reviewer")).toEqual([2]);
});
