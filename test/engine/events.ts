import fc from "fast-check";
import { REQUIRED_CHECKS } from "./oracle.ts";
import { addCommit, newWorld, record, turn } from "./world.ts";

// What people, CI and workers do. The App weeds out commands and reviews from those without write access before
// `decide` sees them, so everyone here is a writer.

const MOST_TURNS = 40;
const CONCLUSIONS = ["success", "failure", "skipped", "neutral", "cancelled", "stale", "timed_out", undefined];

const oneOf = fc.constantFrom;
const flaw = oneOf("content", "family", "crash");
const index = fc.nat(7);
const pick = (items, nth) => items.at(-1 - (nth % items.length));
const running = (world) => world.runs.filter(({ status }) => status === "running");

/** How a run of each role ends. A flaw that is not the role's own has no effect. */
const RESULTS = {
  implementer: (_world, _run, flaw) => ({ family: flaw === "family" ? "south" : "north", paths: ["greet.py"] }),
  retro: (_world, _run, flaw) => ({
    family: "north",
    paths: { family: [], content: ["docs/solutions/greeting.md", "greet.py"] }[flaw] ?? ["docs/solutions/greeting.md"],
  }),
  reviewer({ history }, { sha, request }, flaw) {
    const [family, critical] = [flaw === "family" ? "north" : "south", flaw === "content"];
    history.modelReviews.push({ sha, focus: request.focus, family, critical });
    return { family, findings: [{ severity: critical ? "critical" : "warning", title: "Empty name", body: "Odd." }] };
  },
};

function finish(world, run, flaw) {
  if (flaw === "crash") return Object.assign(run, { status: "failed", failure: { kind: "crash", message: "Lost." } });
  const { family, paths = [], ...result } = RESULTS[run.request.role](world, run, flaw);
  const outcome = { status: "succeeded", result: { summary: "Done.", ...result }, changedFiles: paths.length, paths };
  return Object.assign(run, outcome, { agent: { name: family, cli: "command", family } });
}

function say(world, { says, thread, late }) {
  if (thread === "pull" && !world.opened) return;
  const { comments, requests, seenHead } = world.history;
  const request = requests.findLast((one) => one.thread === thread);
  const comment = { says, thread, seenHead, request, position: ++world.position, delivered: false };
  comments.push(comment);
  if (late) world.post.push(comment);
  else deliver(world, comment);
}

function deliver(world, comment) {
  const { says: name, thread, position } = comment;
  comment.delivered = true;
  const place = { thread, service: "github", position, commentId: String(position) };
  record(world, `command:${position}`, { kind: "command", name, argument: "Not yet.", by: "writer", ...place });
}

function push(world) {
  if (world.opened) addCommit(world, { by: "person", paths: ["greet.py"] });
}

/** Whatever Legion is waiting for comes. Without this, hardly a sequence would get near a merge. */
function oblige(world, { flaw, conclusion = "success" }) {
  const { history, head, decision } = world;
  const lastWord = (name) => history.checks.findLast((check) => check.sha === head && check.name === name);
  const unpassed = REQUIRED_CHECKS.filter((name) => lastWord(name)?.conclusion !== "success");
  const thread = { "issue-approval": "issue", "pull-approval": "pull" }[decision?.verdict?.needs];
  if (running(world).length > 0) for (const run of running(world)) finish(world, run, flaw);
  else if (thread) say(world, { says: "approve", thread });
  else if (world.opened) {
    for (const name of unpassed) history.checks.push({ sha: head, name, source: "ci", conclusion });
  }
}

/** Each has a weight, the arbitrary parts that it takes, and what it does. */
const EVENTS = {
  oblige: [34, {}, oblige],
  obligeBadly: [7, { flaw, conclusion: oneOf("success", "failure", "skipped") }, oblige],
  push: [2, {}, push],
  pushAsLegionActs: [1, {}, (world) => turn(world, () => push(world))],
  forcePushBack: [
    2,
    { nth: index },
    (world, { nth }) => {
      if (world.opened) world.head = pick([...world.history.commits.keys()], nth);
    },
  ],
  moveBase: [2, {}, (world) => Object.assign(world, { base: `${world.base}+` })],
  editIssue: [1, { nth: fc.nat(1) }, ({ history }, { nth }) => Object.assign(history, { text: `text-${nth}` })],
  check: [
    5,
    {
      nth: oneOf(0, 0, 0, 1),
      name: oneOf(...REQUIRED_CHECKS, "other"),
      source: oneOf("ci", "ci", "ci", "second"),
      conclusion: oneOf(...CONCLUSIONS),
    },
    ({ history, head }, { nth, name, source, conclusion }) => {
      const sha = nth === 0 ? head : history.commits.get(head)?.parent;
      history.checks.push({ sha, name, source, conclusion });
    },
  ],
  endOneRun: [
    3,
    { flaw: fc.option(flaw, { freq: 3 }) },
    (world, { flaw }) => {
      for (const run of running(world).slice(-1)) finish(world, run, flaw);
    },
  ],
  say: [
    6,
    {
      says: oneOf("approve", "approve", "approve", "reject", "retry"),
      thread: oneOf("pull", "pull", "issue"),
      late: fc.boolean(),
    },
    say,
  ],
  deliver: [
    3,
    { nth: index },
    (world, { nth }) => {
      if (world.post.length > 0) deliver(world, pick(world.post, nth));
    },
  ],
  review: [
    3,
    {
      by: oneOf("writer", "admin"),
      state: oneOf("approved", "approved", "changes_requested", "dismissed"),
      nth: oneOf(0, 0, 1, 2),
    },
    ({ history, opened }, { by, state, nth }) => {
      if (opened) history.personReviews.push({ by, state, sha: pick([...history.commits.keys()], nth) });
    },
  ],
  outage: [1, { facet: oneOf("checks", "reviews", "commit") }, (world, { facet }) => (world.unreadable = facet)],
  wait: [1, { minutes: oneOf(1, 20, 300) }, (world, { minutes }) => (world.now += minutes * 60_000)],
};

/** `turns` is how many decisions Legion gets to make before the next event. */
const turns = oneOf(MOST_TURNS, MOST_TURNS, MOST_TURNS, MOST_TURNS, 0, 1, 2);

const anyEvent = fc.oneof(
  ...Object.entries(EVENTS).map(([kind, [weight, parts]]) => ({
    weight,
    arbitrary: fc.record({ kind: fc.constant(kind), ...parts, turns }),
  })),
);

export const anySequence = fc.array(anyEvent, { maxLength: 60, size: "max" });

/** Plays the events until they end or something merges. */
export function play(config, events) {
  const world = newWorld(config);
  for (const { kind, turns = MOST_TURNS, ...parts } of events) {
    if (world.history.merged) break;
    EVENTS[kind][2](world, parts);
    for (let left = turns; left > 0 && turn(world); left--);
    world.unreadable = undefined;
  }
  return world;
}
