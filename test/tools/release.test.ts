import { afterAll, beforeAll, expect, test } from "vitest";
import { startLegion } from "../../app/legion.ts";
import { databaseForStories, startPostgres } from "../support/postgres.ts";
import { requireRelease } from "../support/tools.ts";
import { startWorld } from "../support/world.ts";

// The two promises, held against a build of the release itself.

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

const WORKING = ["architect", "planner", "implementer", "prover", "tester", "reviewer", "retro"];
const WAITING = ["requirements", "checks", "fix", "escalation", "approval"];

test.each(["SQLite", "PostgreSQL"])("tasks that the release left at each kind of step on %s finish", async (engine) => {
  const released = await import(requireRelease("dist/app/legion.js"));
  let start = released.startLegion;
  const world = await startWorld({
    config: { pipeline: undefined, checks: { rerun_failed: false }, limits: { workers: 50 } },
    databaseUrl: engine === "SQLite" ? undefined : await databaseForStories(postgres.url),
    startApp: (options) => start(options),
  });
  const held = world.hold();
  const fileOf = (title) => `${title}.py`;
  const results = {
    implementer({ issue: { title }, turn }) {
      if (title === "escalation" && turn === 1) return { escalation: { blocker: "Which language?" } };
      const test = `def test_it():\n    assert ${title}()\n`;
      return {
        summary: `Add ${title}.`,
        files: { [fileOf(title)]: `TURN = ${turn}\n`, [`tests/test_${title}.py`]: test },
      };
    },
    retro: ({ issue }) => ({ summary: "Learnt.", files: { [`docs/solutions/${issue.title}.md`]: "# A lesson\n" } }),
  };
  for (const role of WORKING) {
    world.script.agents[role] = async (assignment) => {
      const { issue, turn, worker } = assignment;
      if (issue.title === role || (issue.title === "fix" && role === "implementer" && turn === 2))
        await held.wait(worker.job.signal);
      return results[role]?.(assignment);
    };
  }
  world.script.check = async ({ sha, read, signal }) => {
    const has = (title) => world.git("ls-tree", "--name-only", sha).split("\n").includes(fileOf(title));
    if (has("checks")) await held.wait(signal);
    return !has("fix") || read(fileOf("fix")) !== "TURN = 1\n";
  };
  const issues = {};
  for (const title of [...WORKING, ...WAITING])
    issues[title] = await world.openIssue({ title, body: "- [x] Thought through" });
  await world.settle();
  for (const [title, issue] of Object.entries(issues))
    if (title !== "requirements") await issue.comment("/legion approve");
  // GitHub's limit on writes holds some of this back.
  await world.wait(2);
  await world.wait(2);
  const standings = async () =>
    Object.fromEntries((await world.sandbox.app.tasks()).map(({ title, standing }) => [title, standing.step]));
  const before = await standings();
  expect(before).toEqual({
    ...{ architect: "architect", requirements: "approve-requirements", planner: "plan", implementer: "implement" },
    ...{ escalation: "implement", fix: "implement", checks: "checks", prover: "tdd", tester: "test" },
    ...{ reviewer: "review", retro: "retro", approval: "approve-merge" },
  });

  const seats = () => world.runs().map(({ issue, role }) => `${issue.title}: ${role}`);
  const seatsBefore = seats();
  start = startLegion;
  await world.sandbox.restartApp();
  await world.settle();
  expect(await standings()).toEqual(before);
  // Later gates start at once now, but nothing that was begun is begun again.
  const started = seats().slice(seatsBefore.length);
  expect(started.filter((seat) => seatsBefore.includes(seat))).toEqual([]);

  held.release();
  await world.wait(2);
  await issues.escalation.say("English.");
  for (const title of ["architect", "requirements"]) await issues[title].say("/legion approve");
  for (let round = 0; round < 3; round++) await world.wait(2);
  for (const pull of await world.pulls()) await pull.say("/legion approve");
  await world.wait(60);
  await world.wait(2);
  expect((await world.sandbox.app.tasks()).map(({ state }) => state)).toEqual(Object.keys(issues).map(() => "merged"));
  const once = Object.keys(issues).flatMap((title) =>
    ["architect", "tester", "reviewer", "retro"].map((role) => `${title}: ${role}`),
  );
  expect(
    seats()
      .filter((seat) => once.includes(seat))
      .sort(),
  ).toEqual(once.sort());
});

test("the release's worker still works for this App", async () => {
  const { processRunner } = await import(requireRelease("dist/app/sandbox/runner/process-runner.js"));
  const world = await startWorld({
    config: {
      agents: {
        author: { cli: "command", run: "sh ./author.sh", family: "north" },
        critic: { cli: "command", run: "sh ./critic.sh", family: "south" },
      },
      pipeline: ["implement", "review", "merge"],
    },
    files: {
      "author.sh": `echo 'GREETING = 1' > greet.py; echo '{"summary": "Add greet."}' > "$LEGION_RESULT"`,
      "critic.sh": `echo '{"summary": "Fine.", "findings": []}' > "$LEGION_RESULT"`,
    },
    runner: (context) => processRunner({ ...context, checks: {}, secrets: {} }),
  });
  await world.start();
  expect(world.git("show", "main:greet.py")).toBe("GREETING = 1\n");
});
