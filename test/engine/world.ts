import { decide } from "../../app/engine/decide.ts";
import { facetKey } from "../../app/engine/snapshot.ts";
import { FEATURES } from "../../app/features.ts";
import { newHistory } from "./history.ts";

// GitHub and the reconciler, in memory. A new facet or effect is one more entry in a table below.

const RULES = {
  approvals: 0,
  codeOwners: false,
  resolvedThreads: false,
  linearHistory: false,
  checks: [],
  mergeQueue: false,
};

const WORKFLOW = { run: 1, attempt: 1, over: true };

const FACETS = {
  checks: ({ history, head }, of = head) =>
    history.checks
      .map((check, id) => ({ ...check, id, kind: "run", by: { app: "github-actions" }, workflow: WORKFLOW, url: "" }))
      .filter(({ sha }) => sha === of),
  ciJobs: () => [],
  checkFailure: () => "1 failed",
  reviews: ({ history }) => [...new Map(history.personReviews.map((one, id) => [one.by, { ...one, id }])).values()],
  reviewText: () => ({ body: "Please change it.", comments: [] }),
  rules: () => RULES,
  diff: () => [],
  queue: () => ({ members: [] }),
  heldBy: () => undefined,
  mergeBase: () => "",
  arrivals: () => undefined,
  convention: () => ({ recentTitles: [] }),
  contributions: () => [],
  behind: ({ history, head, base }) => history.commits.get(head).base !== base,
  commit({ history }, sha) {
    const { parent, paths } = history.commits.get(sha);
    return { parents: [parent], paths, complete: true };
  },
};

const done = () => ({ kind: "done" });

/** Each gives the fact to record under the effect's key, if any. */
const EFFECTS = {
  record: (_world, { fact }) => fact,
  review: done,
  threads: done,
  noteQueue() {},
  check: done,
  rerun: (_world, { sha, checks }) => ({ kind: "rerun", sha, checks, refused: checks[0].failed }),
  readiness: (_world, { sha, passed }) => ({ kind: "readiness", sha, passed }),
  giveWay(world, { why }) {
    world.task.queuePlace = undefined;
    return { kind: "gaveWay", why };
  },
  noteContent({ history, ledger }, { sha }) {
    const { parent, by, paths } = history.commits.get(sha);
    const before = ledger.find((entry) => entry.kind === "content" && entry.sha === parent);
    const same = before && (by === "base" || paths.every((path) => path.startsWith("docs/solutions/")));
    return {
      kind: "content",
      sha,
      change: same ? before.change : sha,
      whole: same && by === "base" ? before.whole : sha,
    };
  },
  noteHead: (world, { sha }) => ({ kind: "seen", sha, mark: world.position }),
  comment(world, { thread, ask, carries }) {
    const { requests, seenHead, text } = world.history;
    if (ask) requests.push({ thread, head: seenHead, text });
    const posted = { kind: "posted", thread, service: "github", position: ++world.position, url: "" };
    if (carries) record(world, carries, posted);
    return { ...posted, ask };
  },
  commit(world, { run: id, made }) {
    const run = world.runs.find((one) => one.id === id);
    const { family } = run.agent;
    const parent = world.head ?? run.sha;
    const sha = addCommit(world, { by: made === "lessons" ? "retro" : "agent", paths: run.paths, family });
    record(world, `commit:${sha}`, { kind: "commit", sha, parent, made, run: id, family });
    return { kind: "landed", sha, parent };
  },
  openPull(world) {
    world.opened = true;
    world.history.seenHead = world.head;
    record(world, "seen:0", { kind: "seen", sha: world.head, mark: 0 });
    return { kind: "opened", number: 2 };
  },
  rewordPull: (_world, { revision, briefed }) => ({ kind: "worded", revision, briefed, title: "Greet", body: "" }),
  joinQueue(world) {
    world.task.queuePlace = 0;
  },
  updateBranch(world, { base }) {
    const parent = world.head;
    return { kind: "commit", sha: addCommit(world, { by: "base", paths: [], base }), parent, made: "base-merge" };
  },
  merge(world, { sha }) {
    if (sha === undefined || sha === world.head) world.history.merged = world.head;
  },
};

export function newWorld(config) {
  return {
    config,
    history: newHistory(),
    task: { service: "github" },
    base: "base-0",
    head: undefined,
    opened: false,
    /** The newest comment's place. */
    position: 0,
    now: 0,
    runs: [],
    ledger: [],
    /** Comments on their way to Legion. */
    post: [],
    askedFor: new Map(),
    unreadable: undefined,
    /** What Legion last decided. */
    decision: undefined,
  };
}

export function addCommit(world, commit) {
  const { commits } = world.history;
  const sha = `commit-${commits.size}`;
  commits.set(sha, { parent: world.head, base: commits.get(world.head)?.base ?? world.base, ...commit });
  world.head = sha;
  return sha;
}

export function record({ ledger }, key, fact) {
  if (fact && !ledger.some((entry) => entry.key === key)) ledger.push({ ...fact, key });
}

/** One decision, applied. `meanwhile` happens between the two. Returns whether Legion did anything. */
export function turn(world, meanwhile) {
  if (world.history.merged) return false;
  const snapshot = snapshotOf(world);
  if (world.opened) world.history.seenHead = world.head;
  const decision = decideFully(world, snapshot);
  world.decision = decision;
  meanwhile?.();
  if (decision.kind === "end") return false;

  const { step, verdict, cancel, waiting } = decision;
  Object.assign(world.task, { waiting, needs: verdict.needs });
  for (const run of world.runs) if (cancel.includes(run.id)) run.status = "cancelled";
  if (cancel.length > 0) return true;
  for (const request of verdict.runs ?? []) startRun(world, { step, request, snapshot });
  for (const effect of verdict.effects ?? []) {
    if (world.ledger.some(({ key }) => key === effect.key)) continue;
    record(world, effect.key, entryOf(EFFECTS, effect.kind)(world, effect));
  }
  return Boolean(verdict.runs?.length || verdict.effects?.length);
}

function entryOf(table, name) {
  if (!table[name]) throw new Error(`The simulated world has no ${name}. Add it to its table.`);
  return table[name];
}

/** What was asked for before is read in advance, which saves most of the calls to `decide`. */
function decideFully(world, snapshot) {
  for (;;) {
    for (const [key, { name, args }] of world.askedFor) {
      snapshot.facets[key] ??=
        name === world.unreadable ? { error: "Bad gateway" } : { value: entryOf(FACETS, name)(world, ...args) };
    }
    const decision = decide(snapshot, { config: world.config, features: FEATURES }, world.now);
    if (decision.kind !== "observe") return decision;
    world.askedFor.set(facetKey(decision.facet), decision.facet);
  }
}

function startRun(world, { step, request, snapshot: { head, repo } }) {
  const epoch = world.ledger.filter(({ name }) => name === "retry").length;
  const run = { id: `run-${world.runs.length}`, step, request, epoch, sha: head ?? repo.sha, trustedSha: repo.sha };
  world.runs.push({ ...run, status: "running", changedFiles: 0, costUsd: 0 });
}

function snapshotOf({ history, task, base, head, opened, runs, ledger }) {
  const pull = { number: 2, url: "https://example.com/2", title: "Greet", state: "open", base: "main", head };
  return {
    task,
    issue: { key: "#1", title: "Greet", body: history.text, url: "", open: true, labels: [], revision: history.text },
    repo: { defaultBranch: "main", base: "main", sha: base, trustedSha: base, mergeMethods: ["squash"] },
    head,
    pull: opened ? { ...pull, draft: false, mergeable: true, blocked: false } : undefined,
    runs,
    ledger,
    facets: {},
  };
}
