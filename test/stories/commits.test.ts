import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const config = { pipeline: ["implement", "checks", "merge"] };
const WORKFLOW = ".github/workflows/docs.yml";
const files = { [WORKFLOW]: "name: docs\n", "total.py": "plain\n" };

test.each([
  { also: {}, runs: 1 },
  { also: { "total.py": "theirs\n" }, runs: 2 },
])("a workflow edit with $also during the first run takes $runs run(s) to merge", async ({ also, runs }) => {
  const implementer = async ({ turn }) => {
    if (turn === 1) await world.push("main", { [WORKFLOW]: "name: manual\n", ...also });
    return { summary: "Work.", files: { "total.py": `try ${turn}\n` } };
  };
  const world = await startWorld({ config, files, agents: { implementer } });
  await world.start();
  expect(world.git("show", "main:total.py", `main:${WORKFLOW}`)).toBe(`try ${runs}\nname: manual\n`);
});

test("200 binary files are each uploaded once, across rate limits", async () => {
  const icons = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`icons/${n}.png`, `\0${n}`]));
  const world = await startWorld({ config, agents: { implementer: () => ({ summary: "Icons.", files: icons }) } });
  const statuses = [];
  world.github.onExchange(({ route, status }) => route.endsWith("/git/blobs") && statuses.push(status));
  const limit = { when: "before", answer: { status: 429, headers: { "retry-after": "60" } } };
  world.github.intercept(({ route }) => (route.endsWith("/git/blobs") && statuses.length === 30 ? limit : undefined));
  await world.start();
  for (let minute = 0; minute < 4; minute++) await world.wait(1.5);
  expect(world.git("ls-tree", "main:icons").trim().split("\n")).toHaveLength(200);
  expect(statuses.filter((status) => status !== 201)).toEqual([429]);
  expect(statuses).toHaveLength(201);
});

test("a branch named `legion` is in nobody's way, and a branch that is gone is not offered", async () => {
  const world = await startWorld();
  const { git } = world.client().rest;
  await git.createRef({ ...REPO, ref: "refs/heads/legion", sha: world.git("rev-parse", "main").trim() });
  const { issue, pull } = await world.start();
  const { ref } = (await pull.read()).head;
  expect(ref).toMatch(/^legion-1-greet-people/);

  await git.deleteRef({ ...REPO, ref: `heads/${ref}` });
  await world.settle();
  expect(await issue.status()).toContain("begins afresh");
  expect(await issue.status()).not.toContain("work so far");
});

test("a base's edit of a workflow is not the mediator's, nor is one that comes while it works", async () => {
  const agents = {
    implementer: () => ({ summary: "Work.", files: { "total.py": "ours\n" } }),
    async mediator({ turn }) {
      if (turn === 1) await world.push("main", { [WORKFLOW]: "name: 2\n" });
      return { summary: "Both.", files: { "total.py": "both\n", [WORKFLOW]: `name: ${turn}\n` } };
    },
  };
  const world = await startWorld({ config: { pipeline: ["implement", "approve-merge", "merge"] }, files, agents });
  const { pull } = await world.start();
  await world.push("main", { [WORKFLOW]: "name: 1\n", "total.py": "theirs\n" });
  await pull.say("/legion approve");
  await pull.say("/legion approve");
  expect(world.git("show", "main:total.py", `main:${WORKFLOW}`)).toBe("both\nname: 2\n");
});

test("when GitHub will not let the App update the branch, a person is told which button does", async () => {
  const world = await startWorld({ files });
  const { issue, pull } = await world.start();
  await world.push("main", { [WORKFLOW]: "name: manual\n" });
  const answer = { status: 403, body: { message: "Resource not accessible by integration" } };
  world.github.intercept(({ route }) => (route.endsWith("/merges") ? { when: "before", answer } : undefined));
  await pull.say("/legion approve");
  expect(await issue.status()).toMatch(/workflow files.*Press Update branch/s);
});

test("a text file of 10 MB merges, and the App can read it back", async () => {
  const text = `${"-".repeat(63)}\n`.repeat(160_000);
  const implementer = ({ issue }) => ({
    summary: "Data.",
    files: { "data.csv": issue.title === "add" ? text : `ghp_${"aB3".repeat(12)}\n` },
  });
  const world = await startWorld({ config, agents: { implementer } });
  await world.start({ title: "add" });
  expect(Number(world.git("cat-file", "-s", "main:data.csv"))).toBe(text.length);

  // To tell whether a secret is new, the App reads the file as it was.
  const { issue } = await world.start({ title: "replace" });
  expect(await issue.status()).toContain("looks like a secret");
});

test("an agent is not told to go on from unfinished work whose branch is gone", async () => {
  const failure = { kind: "quota", message: "Spent." };
  const implementer = ({ turn }) => (turn === 1 ? { failure, files: { "half.py": "half\n" } } : undefined);
  const world = await startWorld({ config, agents: { implementer } });
  const { issue } = await world.start();
  await world.client().rest.git.deleteRef({ ...REPO, ref: "heads/legion/1-greet-people" });
  await issue.say("/legion retry");
  expect(world.runs("implementer").map(({ feedback }) => feedback)).toEqual([[], []]);
  expect(world.git("ls-tree", "--name-only", "main")).toContain("greet.py");
});
