import { expect, test } from "vitest";
import { linearUser } from "../support/linear-user.ts";
import { REPO, startWorld } from "../support/world.ts";
import { agentWorld } from "../trackers/linear/agent-world.ts";

const pipeline = ["implement", "approve-merge", "merge"];
const WITH_REQUIREMENTS = ["architect", "approve-requirements", "implement", "review", "approve-merge", "merge"];
const CRITERIA = ["It greets by name", "It greets in English"];
const PICTURE = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==",
  "base64",
);
const TEST = "import greet\n\ndef test_language():\n    assert greet.LANGUAGE\n";

/** Stands in for the model, by a word in each remark. */
function oracle({ handoffs: { remarks } }) {
  const sorted = ({ text }) => {
    if (/French/.test(text)) return { kind: "amend" };
    if (/rename/i.test(text)) return { kind: "change" };
    if (/^Wait/.test(text)) return { kind: "command", command: "pause" };
    if (/garbled/.test(text)) return { remark: "none of them", kind: "none" };
    if (/ignore/.test(text)) return { kind: "command", command: "dismiss" };
    return /\?/.test(text) ? { kind: "answer", body: "It falls back to a plain hello." } : { kind: "none" };
  };
  const responses = remarks.map((remark) => ({ remark: remark.id, ...sorted(remark) }));
  return { summary: "Read.", responses, amended: { criteria: [CRITERIA[0], "It greets in French"] } };
}

function implementer({ turn, feedback, handoffs }) {
  const threads = [...feedback.join("\n").matchAll(/^Thread ([\w-]+)/gm)].map(([, thread]) => thread);
  const language = handoffs.requirements?.criteria.at(-1).split(" ").at(-1) ?? "English";
  return {
    summary: `Greet people in ${language}.`,
    files: { "greet.py": `# version ${turn}\nLANGUAGE = "${language}"\n`, "test_greet.py": TEST },
    replies: threads.map((thread) => ({ thread, body: "Done as you say." })),
  };
}

const agents = () => ({ oracle, implementer, architect: () => ({ summary: "Greet.", criteria: CRITERIA }) });
const worldWith = (config, more) => startWorld({ config, agents: { ...agents(), ...more } });
const roles = (world, from = 0) =>
  world
    .runs()
    .slice(from)
    .map(({ role }) => role);
const last = async (thread) => (await thread.fromLegion()).at(-1);
const inline = (body, line = 1) => ({ path: "greet.py", line, body });

async function threadReplies(world, pull) {
  const { data } = await world.client().rest.pulls.listReviewComments({ ...REPO, pull_number: pull.number });
  return data
    .filter(({ user, in_reply_to_id }) => user.login === "legion[bot]" && in_reply_to_id)
    .map(({ body }) => body);
}

test("a question is answered where it was asked, and changes and voids nothing", async () => {
  const world = await worldWith({});
  const { issue, pull } = await world.start();
  const [head, status, before] = [await pull.head(), await issue.status(), world.runs().length];
  for (const [thread, words] of [
    [pull, "@legion what about an empty name?"],
    [issue, "/legion what happens to an empty name?"],
    [pull, "/legion why is the name optional?"],
    [pull, "Is an empty name safe?"],
  ]) {
    await thread.say(words);
    expect(await last(thread), words).toMatch(/> .*name.*\n\nIt falls back to a plain hello\.$/);
  }
  await pull.review("COMMENT", { body: "", comments: [inline("And with no name?")] });
  await world.settle();
  expect(await threadReplies(world, pull)).toEqual([expect.stringContaining("plain hello")]);
  expect(roles(world, before)).toEqual(Array(5).fill("oracle"));
  expect([await pull.head(), await issue.status()]).toEqual([head, status]);
});

test("thanks, side talk and outsiders start nothing, and plain words never approve", async () => {
  const finding = { severity: "warning", title: "No docstring", body: "Add one.", path: "greet.py", line: 1 };
  const world = await worldWith({}, { reviewer: () => ({ summary: "Fine.", findings: [finding] }) });
  const { pull } = await world.start();
  const [posts, before] = [(await pull.fromLegion()).length, world.runs().length];
  for (const words of ["Thanks, nice work!", "@legion thanks", "@admin have you a minute?"]) await pull.say(words);
  await pull.say("Please rename everything.", { as: "reader" });
  expect(roles(world, before)).toEqual([]);
  await pull.say("I am out tomorrow.");
  expect(await pull.fromLegion()).toHaveLength(posts);
  await pull.say("@legion rename everything", { as: "reader" });
  expect(await last(pull)).toContain("write access");

  await pull.say("LGTM, ship it");
  expect(await last(pull)).toContain("`/legion approve`");
  const named = { ...REPO, pull_number: pull.number };
  const { pulls } = world.client().rest;
  const [{ id }] = (await pulls.listReviewComments(named)).data;
  await pulls.createReplyForReviewComment({ ...named, comment_id: id, body: "That is fine, ignore it." });
  await world.settle();
  expect(await threadReplies(world, pull)).toEqual([expect.stringContaining("`/legion dismiss F1 <why>`")]);
  expect(roles(world, before)).toEqual(["oracle", "oracle"]);
  expect(await pull.merged()).toBe(false);
});

test("the line under an approval, and steering at the approval, each get a change and a link to it", async () => {
  const world = await worldWith({ pipeline });
  const { issue, pull } = await world.start();
  await pull.say("/legion approve\nBut rename the constant.");
  expect(await pull.merged()).toBe(false);
  expect((await pull.fromLegion()).join()).toContain(`/commits/${await pull.head()})`);

  await issue.say("/legion steer Keep it short.");
  expect(world.runs("implementer")[2].feedback.join()).toContain("Keep it short.");
  expect(await last(issue)).toMatch(new RegExp(`Done as you say.*/commits/${await pull.head()}`, "s"));

  // The implementer cannot wave away the condition of an approval.
  world.script.agents.implementer = () => ({ summary: "The name is fine." });
  await pull.say("/legion approve\nIf you rename the file.");
  expect([await pull.merged(), await last(pull)]).toEqual([false, expect.stringMatching(/is fine.*holds the merge/s)]);
  await pull.say("/legion approve\nThanks!");
  expect(await pull.merged()).toBe(true);
  expect(roles(world)).toEqual(["implementer", "oracle", "implementer", "implementer", "oracle", "implementer"]);
});

test("nothing merges over an unanswered request, even one whose webhook is lost, unless its writer approves after it", async () => {
  const world = await worldWith({ pipeline });
  const gate = world.hold();
  world.script.agents.oracle = async (given) => gate.wait(given.worker.job.signal).then(() => oracle(given));
  const { pull } = await world.start();
  const mend = world.github.filterDeliveries(() => false);
  await pull.review("COMMENT", { body: "", comments: [inline("Is this safe?")] });
  mend();
  await pull.say("/legion approve", { as: "admin" });
  expect(await pull.merged()).toBe(false);
  await pull.review("APPROVE", { body: "" });
  await world.settle();
  expect(await pull.merged()).toBe(true);
  gate.release();
  await world.settle();
  expect(await threadReplies(world, pull)).toEqual([expect.stringContaining("plain hello")]);
});

test("an approved change does not merge past what was said while it stood closed, or whose webhook was lost", async () => {
  const world = await worldWith({ pipeline });
  const { pull } = await world.start();
  const { pulls, issues } = world.client().rest;
  const setState = (state) => pulls.update({ ...REPO, pull_number: pull.number, state }).then(world.settle);
  const unheard = async (act) => {
    const mend = world.github.filterDeliveries(() => false);
    await act();
    mend();
  };
  const ways = {
    "Keep it short.": (words) => unheard(() => pull.say(`/legion steer ${words}`)),
    "Rename the file.": (body) =>
      unheard(async () => {
        const { id } = await pull.say("Renme the file.");
        world.clock.advance(1500);
        await issues.updateComment({ ...REPO, comment_id: id, body });
      }),
    "Rename the constant.": async (words) => {
      await setState("closed");
      await pull.say(words);
      await setState("open");
    },
  };
  for (const [words, say] of Object.entries(ways)) {
    await say(words);
    await pull.say("/legion approve", { as: "admin" });
    expect(await pull.merged(), words).toBe(false);
    expect(world.runs("implementer").at(-1).feedback.join()).toContain(words);
  }
});

test("words that say to wait, or cannot be read, take a change out of GitHub's queue until someone approves after them", async () => {
  const required_status_checks = [{ context: "pytest" }];
  const world = await startWorld({
    config: { pipeline: ["implement", "merge"], checks: { required: ["pytest"] } },
    repository: {
      rules: [{ type: "merge_queue" }, { type: "required_status_checks", parameters: { required_status_checks } }],
    },
    ...{ agents: agents(), checkNames: ["pytest"] },
  });
  const group = world.hold();
  world.script.check = ({ event, signal }) => event !== "merge_group" || group.wait(signal);
  const { issue, pull } = await world.start();
  await pull.say("This is garbled.");
  expect(await last(pull)).toMatch(/could not read this.*holds the merge/s);
  expect(await issue.status()).toContain("may be an objection");
  await pull.review("APPROVE", { body: "", as: "reader" });
  await world.settle();
  expect(await issue.status()).toContain("may be an objection");
  await pull.say("/legion approve", { as: "admin" });
  expect(await issue.status()).toContain("In GitHub's merge queue");

  await pull.say("Wait until the migration has run.");
  group.release();
  await world.settle();
  expect([await pull.merged(), await last(pull)]).toEqual([false, expect.stringContaining("holds the merge")]);
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(true);
});

test("a question needs no task, and `/legion fix` takes the open threads along", async () => {
  const world = await worldWith({ pipeline });
  const issue = await world.openIssue({ labels: [] });
  await issue.say("@legion is this hard?");
  await issue.say("@legion rename it");
  expect(await issue.fromLegion()).toEqual([
    expect.stringContaining("plain hello"),
    expect.stringContaining("`/legion start`"),
  ]);

  const { git, pulls } = world.client("admin").rest;
  await git.createRef({ ...REPO, ref: "refs/heads/mine", sha: world.git("rev-parse", "main").trim() });
  await world.push("mine", { "greet.py": "HELLO = 1\n" });
  await pulls.create({ ...REPO, title: "Mine", head: "mine", base: "main" });
  const [pull] = await world.pulls();
  await pull.review("COMMENT", { body: "", comments: [inline("Use lower case.")] });
  await pull.say("/legion what does this do?");
  expect(world.runs().at(-1).handoffs.diff).toContain("+HELLO = 1");
  expect(await pull.fromLegion()).toEqual([expect.stringContaining("plain hello")]);

  await pull.say("/legion fix address my comments");
  expect(world.runs("implementer")[0].feedback.join()).toContain("greet.py:1, from writer: Use lower case.");
  expect(await threadReplies(world, pull)).toEqual([expect.stringContaining(`/commits/${await pull.head()}`)]);
});

test.each([
  ["gives a summary alone", () => ({ summary: "It greets by name." }), "It greets by name."],
  ["does not know the oracle", () => ({ failure: { kind: "agent", message: "Unknown role." } }), "It is optional."],
])("an agent that %s still answers and changes", async (_what, old, answer) => {
  const asked = ({ feedback }) => (feedback.join().includes("Why") ? { summary: "It is optional." } : undefined);
  const world = await worldWith({ pipeline }, { oracle: old, implementer: asked });
  const { pull } = await world.start();
  const head = await pull.head();
  await pull.say("@legion Why is there no name?");
  expect([await last(pull), await pull.head()]).toEqual([expect.stringContaining(answer), head]);
  await pull.say("@legion could you shorten it?");
  expect(await pull.head()).not.toBe(head);
});

/** The key constraint is in a comment and a screenshot, and the pipeline is the default one. */
async function wholeStory(review) {
  const architect = ({ conversation }) => {
    const isTold = conversation.images.length === 1 && JSON.stringify(conversation.items).includes("by name");
    return { summary: "Greet.", criteria: isTold ? CRITERIA : [], files: ["greet.py"] };
  };
  const world = await startWorld({ config: { pipeline: undefined }, agents: { ...agents(), architect } });
  const issue = await world.openIssue({ body: "Say hello.", labels: [] });
  await issue.say(`It must be by name, like this: ![](${world.github.attach(PICTURE)})`);
  await issue.say("/legion start");
  await issue.say("/legion approve");
  const [pull] = await world.pulls();
  await review(world, pull);

  const said = (await pull.fromLegion()).join();
  expect(said).toContain("plain hello");
  expect(said).toContain("- It greets in English\n+ It greets in French");
  expect(await threadReplies(world, pull)).toEqual(Array(2).fill(expect.stringContaining("/commits/")));
  for (const role of ["tester", "reviewer"])
    expect(world.runs(role).at(-1).handoffs.requirements.criteria).toContain("It greets in French");
  await pull.say("/legion approve");
  expect(world.git("show", "main:greet.py")).toContain("French");
  expect((await pull.fromLegion()).at(-1)).toContain(`READY #${pull.number} at ${await pull.head()}`);
  expect(world.git("log", "-1", "--format=%B", "main")).toMatch(/^(?!.*English).*Greet people in French/s);
  return { world, agentRuns: roles(world).filter((role) => role !== "prover") };
}

const [QUESTION, REVERSAL] = ["What about an empty name?", "On second thought, it should greet in French."];
const REMARKS = [inline("Drop this comment."), inline("nit: lower case", 2)];

test("a question, two inline remarks and a change of mind in one sitting are one round", async () => {
  const { agentRuns } = await wholeStory(async (world, pull) => {
    const gate = world.hold();
    world.script.agents.oracle = async (given) => gate.wait(given.worker.job.signal).then(() => oracle(given));
    await pull.say(QUESTION);
    await pull.review("COMMENT", { body: "", comments: REMARKS });
    await pull.say(REVERSAL);
    gate.release();
    await world.settle();
  });
  expect(agentRuns).toHaveLength(10);
});

test("when the reviewer waits for every round, each is judged anew, and only the nits by what changed", async () => {
  const { world, agentRuns } = await wholeStory(async (world, pull) => {
    await pull.say(QUESTION);
    await pull.review("COMMENT", { body: "", comments: REMARKS });
    await world.settle();
    await pull.say(REVERSAL);
  });
  expect(world.runs("reviewer").map(({ brief }) => brief.only_since)).toEqual([undefined, true, undefined]);
  expect(agentRuns).toHaveLength(13);
});

test("a request for changes that contradicts a criterion amends it, and asks anew if its writer may not approve", async () => {
  const config = { pipeline: WITH_REQUIREMENTS, approvals: { allowed: ["admin"] } };
  const noticing = (given) => ({ ...implementer(given), contradicts_requirements: given.turn === 2 });
  const world = await worldWith(config, { implementer: noticing });
  const { issue } = await world.start();
  await issue.say("/legion approve", { as: "admin" });
  const [pull] = await world.pulls();
  await pull.review("REQUEST_CHANGES", { body: "It must be French." });
  await world.settle();
  expect((await issue.fromLegion()).join()).toContain("+ It greets in French");
  expect(await issue.status()).toContain("requirements are waiting for approval");
  await issue.say("/legion approve", { as: "admin" });
  expect(world.git("show", `${await pull.head()}:greet.py`)).toContain("French");
});

test.each(["comments", "a session"])(
  "in Linear, through %s, people ask, request and change their minds",
  async (way) => {
    const options = { config: { pipeline: WITH_REQUIREMENTS }, checkNames: [], agents: agents() };
    const world = await (way === "comments" ? startWorld(options) : agentWorld(options));
    const member = linearUser(world.linear);
    const { id } = await member.createTicket({ labels: [] });
    const bodies = async () => (await member.comments(id)).map(({ body }) => body);
    const say = async (words, send = way === "comments" ? member.comment : member.prompt) => {
      const before = (await bodies()).length;
      await send(id, words);
      await world.settle();
      return (await bodies()).slice(before + 1).join("\n");
    };
    expect(await say("@legion is this hard?", member.comment)).toContain("plain hello");
    await say("/legion start");
    await say("/legion approve");
    const [pull] = await world.pulls();
    expect(await say("/legion what about an empty name?")).toContain("plain hello");
    expect(await say("Looks good to me!")).toContain("`/legion approve`");
    expect(await say("Thanks!")).toBe("");
    expect(await say("/legion approve\nBut rename the constant.")).toContain(`/commits/${await pull.head()}`);
    expect(await say("/legion steer Keep it short.")).toContain(`/commits/${await pull.head()}`);
    expect(await say("Make it French after all.")).toContain("+ It greets in French");
    await say("/legion approve");
    expect(world.git("show", "main:greet.py")).toContain("French");
  },
);

test("a question that must wait for a broken config is told why, once, and is answered afterwards", async () => {
  const world = await worldWith({ pipeline });
  const good = world.git("show", "main:.github/legion.yml");
  await world.push("main", { ".github/legion.yml": "pipline: []\n" });
  const issue = await world.openIssue({ labels: [] });
  await issue.say("@legion is this hard?");
  await world.wait(11);
  expect(await issue.fromLegion()).toEqual([expect.stringMatching(/is not valid.*Your answer follows/s)]);
  await world.push("main", { ".github/legion.yml": good });
  await world.wait(11);
  expect(await last(issue)).toContain("plain hello");
});
