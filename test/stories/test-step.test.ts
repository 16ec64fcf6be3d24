import { expect, test } from "vitest";
import { startWorld } from "../support/world.ts";

const CRITERIA = ["It greets by name", "It greets strangers"];
const architect = () => ({ summary: "Greet.", criteria: CRITERIA });
const shown = (criterion, exit_code = 0, more = {}) => ({
  criterion,
  command: "./greet Ada | grep Hello",
  passed: true,
  rerun: { exit_code, output: exit_code ? "Goodbye, Ada" : "Hello, Ada" },
  ...more,
});
const tested = (...evidence) => ({ summary: "Played it.", evidence });
const worldOf = (pipeline, agents) => startWorld({ config: { pipeline }, checkNames: [], agents });
const evidenceOn = async (thread) => (await thread.fromLegion()).filter((body) => body.includes("End-to-end evidence"));

test("a failed criterion goes back to the implementer, and the evidence outlasts lessons but no other push", async () => {
  const world = await worldOf(["architect", "implement", "test", "review", "retro", "approve-merge", "merge"], {
    architect,
    tester: ({ turn }) => tested(shown("1", turn === 1 ? 1 : 0, { screenshots: ["page.png"] }), shown(CRITERIA[1])),
    retro: ({ turn }) => ({ summary: "A lesson.", files: { "docs/solutions/greeting.md": `# ${turn}\n` } }),
  });
  const { pull } = await world.start();
  const [first, second, ...later] = world.runs("tester");
  const link = ({ run }) => `${world.sandbox.appUrl}/evidence/${run}/page.png`;
  expect([first.skills, later]).toEqual([["testing-e2e"], []]);
  expect(world.runs("implementer")[1].feedback[0]).toMatch(/It greets by name.*reported a pass.*Goodbye, Ada/s);
  expect(world.runs("implementer")[1].feedback[0]).toContain(link(first));
  expect(second.handoffs.earlier_failures[0]).toContain("Goodbye, Ada");
  expect(await evidenceOn(pull)).toEqual([expect.stringContaining("1 of 2")]);
  expect((await pull.read()).body).toContain(link(second));

  const pushed = await pull.push({ "greet.py": "GREETING = 2\n" });
  await world.settle();
  expect(world.runs("tester")[2].checkout.sha).toBe(pushed);
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);
  expect((await pull.fromLegion()).at(-1)).toContain(link(world.runs("tester")[2]));
});

test("a tester that reports a pass without running anything is asked again, and then a person is", async () => {
  const answers = [
    tested(),
    tested(shown("It works", 0, { command: "echo it works" })),
    tested(shown("It works", 0, { rerun: undefined })),
  ];
  const world = await worldOf(["implement", "test", "merge"], { tester: ({ turn }) => answers[turn - 1] });
  const { issue, pull } = await world.start();
  expect(world.runs("tester").map(({ feedback }) => feedback.join())).toEqual([
    "",
    expect.stringContaining("no usable evidence for this criterion: Greet people"),
    expect.stringContaining("cannot fail"),
  ]);
  expect(await issue.status()).toMatch(/gave no usable evidence.*not run again/s);
  expect([await pull.merged(), world.runs("implementer").length]).toEqual([false, 1]);

  await issue.say("/legion retry");
  expect(await pull.merged()).toBe(true);
});

test("a parent's goal is tested on the default branch, and a failure starts a bounded corrective wave", async () => {
  const task = (id) => ({
    id,
    title: `Build ${id}`,
    spec: "Write it.",
    files: [`${id}.py`],
    criteria: [`${id} works`],
  });
  const ofParent = () => world.runs("tester").filter(({ issue }) => issue.key === "#1");
  const world = await worldOf(["architect", "implement", { test: { rounds: 1 } }, "merge"], {
    architect: ({ turn }) => ({
      summary: "Split.",
      criteria: ["It all works"],
      tasks: [task(turn === 1 ? "a" : "fix")],
    }),
    implementer: ({ issue }) => ({ summary: "Done.", files: { [`${issue.title.split(" ")[1]}.py`]: "1\n" } }),
    tester: ({ issue, turn }) => (issue.key === "#1" && turn < 3 ? tested(shown("It all works", 1)) : undefined),
  });
  const { issue } = await world.start();
  expect(world.runs("tester").map(({ handoffs }) => handoffs.criteria.join())).toEqual([
    "a works",
    "It all works",
    "fix works",
    "It all works",
  ]);
  expect(world.runs("architect")[1].feedback.join()).toContain("Goodbye, Ada");
  expect(ofParent()[1].checkout.sha).toBe(world.git("rev-parse", "main").trim());
  expect(await evidenceOn(issue)).toHaveLength(2);
  expect(await issue.status()).toContain("gone back 1 time");

  const mended = await world.push("main", { "fix.py": "2\n" });
  await issue.say("/legion retry");
  expect(ofParent()[2].checkout.sha).toBe(mended);
  expect([(await issue.read()).state, (await world.pulls()).length]).toEqual(["closed", 2]);
});
