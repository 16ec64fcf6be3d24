import { expect, test } from "vitest";
import { linearUser } from "../support/linear-user.ts";
import { REPO, startWorld } from "../support/world.ts";

const pipeline = [
  "architect",
  "approve-requirements",
  "plan",
  "implement",
  "checks",
  "review",
  "retro",
  "approve-merge",
  "merge",
];
const agents = { retro: () => ({ summary: "A lesson.", files: { "docs/solutions/greeting.md": "# Greeting\n" } }) };

test("a GitHub issue goes in, and a merged pull request comes out", async () => {
  const world = await startWorld({ config: { pipeline }, agents });
  const { issue } = await world.start();
  expect(await issue.labels()).toContain("needs-approval");
  expect(await issue.status()).toContain("waiting for approval at `approve-requirements`");
  expect((await issue.fromLegion()).join()).toContain("Hello, Ada");
  expect(await world.pulls()).toEqual([]);

  await issue.say("/legion approve");
  const [pull] = await world.pulls();
  expect((await issue.fromLegion()).join()).toContain("### Plan");
  expect(await pull.merged()).toBe(false);
  const head = await pull.head();
  const checks = await world.client().rest.checks.listForRef({ ...REPO, ref: head, check_name: "legion/review" });
  expect(checks.data.check_runs.map((check) => check.conclusion)).toEqual(["success"]);

  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);
  expect(world.git("ls-tree", "-r", "--name-only", "main")).toMatch(/docs\/solutions\/greeting.md\ngreet.py/);
  expect((await issue.read()).state).toBe("closed");
  expect(await issue.labels()).toEqual(["legion"]);
  expect((await issue.fromLegion()).filter((body) => body.includes("legion:status"))).toEqual([
    expect.stringContaining("Legion: merged"),
  ]);
  expect(world.runs("reviewer")).toHaveLength(1);
});

test("a Linear ticket goes in, and its status follows the work", async () => {
  const world = await startWorld({ config: { pipeline }, agents });
  const member = linearUser(world.linear, "member");
  const ticket = await member.createTicket({ title: "Greet people", description: "Say hello by name." });
  await world.settle();
  expect(await member.state(ticket.id)).toBe("In Progress");

  await member.comment(ticket.id, "/legion approve");
  await world.settle();
  const [pull] = await world.pulls();
  expect(await member.state(ticket.id)).toBe("In Review");
  expect((await pull.read()).body).toContain(ticket.url);
  expect(JSON.stringify(await member.attachments(ticket.id))).toContain((await pull.read()).html_url);

  await member.comment(ticket.id, "/legion approve");
  await world.settle();
  expect(await pull.merged()).toBe(true);
  expect(await member.state(ticket.id)).toBe("Done");
  const bodies = (await member.comments(ticket.id)).map((comment) => comment.body);
  expect(bodies.filter((body) => body.startsWith("### Legion:"))).toEqual([expect.stringContaining("merged")]);
  expect(bodies.join()).toMatch(/### Plan.*### Requirements/s);
});
