import { expect, test } from "vitest";
import { startWorld } from "../support/world.ts";

// Every world here holds its traffic to GitHub's description. These take the App down paths that the stories do not.

const DISPATCH = "POST /repos/{owner}/{repo}/actions/workflows/{workflow_id}/dispatches";

/** The first request on a route is carried out, and its answer never arrives. */
function loseAnswer(world, route) {
  const undo = world.github.intercept((request) => {
    if (request.caller !== "app" || request.route !== route) return undefined;
    undo();
    return { when: "after", answer: "drop" };
  });
}

test("a task with failed checks, a large template, a binary file and a moving base merges", async () => {
  const annotations = [{ path: "greet.py", line: 1, message: "Unused." }];
  const ends = [
    { conclusion: "failure", log: "F401", annotations },
    { conclusion: "failure", log: "F401", annotations },
    { conclusion: "cancelled", log: "" },
  ];
  const finding = { severity: "critical", title: "Wrong", body: "It is.", path: "greet.py", line: 1 };
  const world = await startWorld({
    config: { pipeline: ["implement", "checks", "review", "retro", "approve-merge", "merge"] },
    // A file over a megabyte is read as a blob, and one that is not text is written as a blob.
    files: { ".github/pull_request_template.md": `## Summary\n\n<!-- ${"x".repeat(1_100_000)} -->\n` },
    check: ({ name }) => (name === "ruff" ? ends.shift() : true),
    agents: {
      implementer: ({ turn }) => ({ summary: "Greet.", files: { "greet.py": `# ${turn}\n`, "logo.bin": "\0" } }),
      reviewer: ({ turn }) => ({ summary: "Read.", findings: turn === 1 ? [finding] : [] }),
      retro: () => ({ summary: "A lesson.", files: { "docs/solutions/greeting.md": "# Greeting\n" } }),
    },
  });
  const { issue, pull } = await world.start();
  await world.push("main", { "other.py": "OTHER = 1\n" });
  await pull.say("/legion approve");
  expect(await pull.merged(), await issue.status()).toBe(true);
});

test("writes whose answers were lost are looked for, and not doubled", async () => {
  const world = await startWorld();
  const hold = world.hold();
  // A job that claims its work tells the App which run it is, and then there is nothing to look for.
  world.script.work = ({ job }) => hold.wait(job.signal);
  for (const route of [
    DISPATCH,
    "POST /repos/{owner}/{repo}/issues/{issue_number}/comments",
    "POST /repos/{owner}/{repo}/git/refs",
    "POST /repos/{owner}/{repo}/pulls",
    "POST /repos/{owner}/{repo}/check-runs",
  ])
    loseAnswer(world, route);
  await world.start();
  await world.wait(3);
  hold.release();
  for (let round = 0; round < 5; round++) await world.wait(3);
  const [pull, ...others] = await world.pulls();
  expect(others).toEqual([]);
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);
});

/** GitHub is slow to list a comment whose answer was lost, so that Legion posts it again and must tidy up. */
test("a doubled status comment is removed", async () => {
  const world = await startWorld();
  const comments = "/repos/{owner}/{repo}/issues/{issue_number}/comments";
  let posts = 0;
  world.github.intercept(({ caller, route, body }) => {
    if (caller !== "app") return undefined;
    if (route === `POST ${comments}` && body.body.includes("legion:status") && ++posts === 1)
      return { when: "after", answer: "drop" };
    return route === `GET ${comments}` && posts === 1
      ? { when: "before", answer: { status: 200, body: [] } }
      : undefined;
  });
  const { issue } = await world.start();
  await world.wait(3);
  await issue.say("/legion approve");
  expect.soft((await issue.fromLegion()).filter((body) => body.includes("legion:status"))).toHaveLength(1);
});
