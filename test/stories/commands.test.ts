import { expect, test } from "vitest";
import { REPO, startWorld } from "../support/world.ts";

const pipeline = ["implement", "approve-merge", "merge"];

/** Says something, and gives the reactions to it and the comments that Legion added. */
async function answerTo(world, thread, body, options) {
  const before = (await thread.fromLegion()).length;
  const { id } = await thread.say(body, options);
  const { data } = await world.client().rest.reactions.listForIssueComment({ ...REPO, comment_id: id });
  return { reactions: data.length, replies: (await thread.fromLegion()).slice(before) };
}

const replied = (pattern) => ({ reactions: 0, replies: [expect.stringMatching(pattern)] });
const IGNORED = { reactions: 0, replies: [] };

test("each command gets a reaction or a reply, from start to merge", async () => {
  const world = await startWorld({ config: { pipeline } });
  const { issue } = await world.start({ labels: [] });
  const help = /start.*retry.*cancel.*why.*help.*approve.*reject <why>/s;
  expect(await answerTo(world, issue, "/legion help")).toEqual(replied(help));
  expect(await answerTo(world, issue, "/legion why")).toEqual(replied(/no task here/));
  expect(await answerTo(world, issue, "/legion strat")).toEqual(replied(/Did you mean `\/legion start`/));
  expect(world.runs()).toEqual([]);

  expect((await answerTo(world, issue, "/legion start")).reactions).toBe(1);
  await issue.say("/legion start");
  expect(world.runs()).toHaveLength(1);
  const [pull] = await world.pulls();
  expect(await answerTo(world, issue, "/legion why")).toEqual(replied(/approve-merge.*waiting for approval/s));
  expect(await answerTo(world, pull, "/legion reject")).toEqual(replied(/reject <why>/));

  expect((await answerTo(world, pull, "/legion reject Greet in French too.")).reactions).toBe(1);
  expect(world.runs().map(({ feedback }) => feedback.join())).toEqual(["", expect.stringContaining("in French too")]);

  const mail = "/Legion Approve.\r\n\r\nSent from my iPhone\r\n\r\nOn Monday, Legion wrote:\r\n> /legion cancel\r\n";
  expect((await answerTo(world, pull, mail)).reactions).toBe(1);
  expect(await pull.merged()).toBe(true);
  expect(await answerTo(world, issue, "/legion retry")).toEqual(replied(/has ended/));
});

test("retry goes on after an escalation, and cancel closes the pull request but keeps its branch", async () => {
  const escalation = { completed: "", blocker: "Which language?", options: ["English"], remaining: "", expertise: "" };
  const implementer = ({ turn }) => (turn === 1 ? { summary: "Stuck.", escalation } : undefined);
  const world = await startWorld({ config: { pipeline }, agents: { implementer } });
  const { issue } = await world.start();
  expect(await issue.status()).toMatch(/needs a person.*Which language\?.*\/legion retry/s);

  expect((await answerTo(world, issue, "/legion retry")).reactions).toBe(1);
  const [pull] = await world.pulls();
  expect(await issue.labels()).not.toContain("user-input-needed");

  expect((await answerTo(world, pull, "/legion cancel")).reactions).toBe(1);
  const { state, merged, head } = await pull.read();
  expect({ state, merged }).toEqual({ state: "closed", merged: false });
  expect(world.git("rev-parse", head.ref).trim()).toBe(head.sha);
  expect(await issue.status()).toContain("Cancelled by `writer`");

  await world.sweep();
  expect(world.runs()).toHaveLength(2);
});

test("a command that is mentioned, edited in, or given by a reader or a bot has no effect", async () => {
  const world = await startWorld({ config: { pipeline } });
  const { pull } = await world.start();
  for (const mention of [
    "I will say /legion approve tomorrow.",
    "`/legion approve`",
    "> /legion approve",
    "```\n/legion approve\n```",
    "<!--\n/legion approve\n-->",
  ]) {
    expect(await answerTo(world, pull, mention), mention).toEqual(IGNORED);
  }
  expect(await answerTo(world, pull, "/legion approve once CI is green")).toEqual(replied(/Nothing was done/));

  expect(await answerTo(world, pull, "/legion approve", { as: "reader" })).toEqual(replied(/write access/));
  expect(await answerTo(world, pull, "/legion cancel", { as: "reader" })).toEqual(IGNORED);
  const bot = world.github.addUser({ login: "updater[bot]", permission: "write", bot: true });
  expect(await answerTo(world, pull, "/legion approve", { as: bot })).toEqual(IGNORED);

  const edit = ({ id }) =>
    world.client("admin").rest.issues.updateComment({ ...REPO, comment_id: id, body: "/legion approve" });
  const delivered = await pull.say("Looking.");
  // Of this comment the sweep sees only the edited text.
  const mend = world.github.filterDeliveries(() => false);
  const lost = await pull.comment("Still looking.");
  mend();
  world.clock.advance(5000);
  await edit(delivered);
  await edit(lost);
  await world.sweep();
  expect(await pull.read()).toMatchObject({ state: "open", merged: false });

  await pull.say("\u00a0/legion\u00a0approve \r\n");
  expect(await pull.merged()).toBe(true);
});

test("the label starts work only when someone with write access adds it", async () => {
  const world = await startWorld({ config: { pipeline } });
  const triager = world.github.addUser({ login: "triager", permission: "write" });
  const mend = world.github.filterDeliveries(() => false);
  const issue = await world.openIssue({ as: triager });
  // An issue form labels an issue in the name of anyone who fills it in. Here the label's author loses access instead.
  world.github.addUser({ login: "triager", permission: "read" });
  mend();
  await world.github.redeliver(world.github.deliveries.findLast(({ event }) => event === "issues"));
  await world.settle();
  await world.sweep();
  expect(await issue.labels()).toEqual(["legion"]);
  expect(await issue.fromLegion()).toEqual([expect.stringContaining("write access")]);
  expect(world.runs()).toEqual([]);

  await issue.say("/legion start");
  expect(await world.pulls()).toHaveLength(1);
});

test.each([
  [["merge"], "Legion: merged"],
  [[], "when you wish"],
])("a rejection with no reason holds %j, until someone who may approve does so", async (last, outcome) => {
  const config = { pipeline: ["implement", "checks", "approve-merge", ...last], approvals: { allowed: ["admin"] } };
  const world = await startWorld({ config });
  const ci = world.hold();
  world.script.check = ({ signal }) => ci.wait(signal);
  const { issue, pull } = await world.start();
  await pull.review("APPROVE", { as: "admin" });
  expect(await answerTo(world, issue, "/legion reject")).toEqual(replied(/will not merge.*reject <why>/));
  ci.release();
  await pull.say("/legion approve");
  expect(await issue.status()).toContain("`writer` rejected the work, and gave no reason");

  await pull.say("/legion approve", { as: "admin" });
  expect(await issue.status()).toContain(outcome);
  expect(world.runs()).toHaveLength(1);
});
