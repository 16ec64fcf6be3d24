import { expect, test } from "vitest";
import { linearUser } from "../support/linear-user.ts";
import { REPO, startWorld } from "../support/world.ts";
import { storyOfAnOutage } from "../trackers/linear/outage-story.ts";

const implementer = ({ issue }) => ({ summary: "Goes with ENG-3.", files: { [`${issue.key}.py`]: "1\n" } });
const built = (world) => world.runs("implementer").map(({ issue }) => issue.title);

test("a goal becomes sub-issues with blocking relations, which merge in order", async () => {
  const task = (id, depends_on) => ({ id, title: id, spec: `Write ${id}.`, depends_on, files: [`${id}.py`] });
  const architect = () => ({
    summary: "Split.",
    criteria: ["It works"],
    tasks: [task("core", []), task("api", ["core"])],
  });
  const config = { pipeline: ["architect", "implement", "merge"] };
  const world = await startWorld({ config, checkNames: [], agents: { architect, implementer } });
  const member = linearUser(world.linear);
  const mend = world.linear.intercept(({ operation }) => {
    if (operation !== "CreateChild") return undefined;
    mend();
    return { when: "after", answer: "drop" };
  });
  const goal = await member.createTicket({ title: "Accounts" });
  await world.settle();

  const children = await member.children(goal.id);
  expect(children.map(({ title, state }) => `${title} ${state.name}`)).toEqual(["core Done", "api Done"]);
  expect(await member.blockers(children[1].id)).toEqual(["core"]);
  expect(built(world)).toEqual(["core", "api"]);
  expect(await member.state(goal.id)).toBe("Done");
  const [first] = await world.pulls();
  expect((await first.read()).body).toMatch(/^skip ENG-2$.*^skip ENG-3$/ms);
});

test("while Linear is down for an hour GitHub's side goes on, short of the merge", () =>
  storyOfAnOutage(() => ({ when: "before", answer: { status: 503 } })));

test("commands work in a review and in an inline comment, and approve only the commit that was reviewed", async () => {
  const world = await startWorld({ config: { pipeline: ["implement", "approve-merge", "merge"] }, checkNames: [] });
  const { pull } = await world.start();
  const old = await pull.head();
  const inline = { ...REPO, pull_number: pull.number, commit_id: old, path: "greet.py", line: 1 };
  await world.client().rest.pulls.createReviewComment({ ...inline, body: "/legion reject Be brief." });
  await world.settle();
  expect(world.runs("implementer")[1].feedback.join()).toContain("Be brief.");
  expect((await pull.fromLegion()).join()).toContain("taken `/legion reject` from the review");

  await pull.review("COMMENT", { body: "/legion approve", commit_id: old });
  await pull.review("COMMENT", { body: "/legion approve", as: "reader" });
  await world.settle();
  expect(await pull.merged()).toBe(false);
  await pull.review("COMMENT", { body: "Fine now.\n\n/legion approve" });
  await world.settle();
  expect(await pull.merged()).toBe(true);
});
