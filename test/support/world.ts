import { execFileSync } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Octokit } from "@octokit/rest";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { movableClock } from "../../app/sandbox/movable-clock.ts";
import { startSandbox } from "../../app/sandbox/start.ts";
import { databaseForStories } from "./postgres.ts";
import { scriptedRunner } from "./scripted-runner.ts";

export const REPO = { owner: "acme", repo: "shop" };

/** The pipeline for stories that are not about requirements, plans or lessons. */
export const SHORT = ["implement", "checks", "review", "approve-merge", "merge"];

const AGENTS = {
  author: { cli: "command", run: "author", family: "north" },
  critic: { cli: "command", run: "critic", family: "south" },
};

/** Timers as near as this are part of settling: retries, and second looks at what GitHub had not worked out. */
const SOON_MS = 2000;

/** Two agents of different families, the short pipeline and workers that retire at once, with these keys on top. */
export function configWith(keys = {}) {
  const limits = { worker_idle_retire_seconds: 0, ...keys.limits };
  return stringify({ agents: AGENTS, pipeline: SHORT, ...keys, limits });
}

function watchedClock() {
  const clock = movableClock();
  const timers = new Set();
  return {
    ...clock,
    untilNextTimer: () => Math.min(...[...timers].map(({ due }) => due)) - clock.now(),
    after(ms, callback) {
      const timer = { due: clock.now() + ms };
      timers.add(timer);
      const cancel = clock.after(ms, () => {
        timers.delete(timer);
        callback();
      });
      return () => {
        timers.delete(timer);
        cancel();
      };
    },
  };
}

/**
 * The real App on the sandbox, for one test. `config` is keys for `configWith`, or a file's whole text.
 * `runner` replaces the scripted one; the other options are its script. Set LEGION_TEST_LOG=warn for the App's log.
 */
export async function startWorld({ config, files, repository, runner, worker, log, startApp, ...given } = {}) {
  const dir = await mkdtemp(join(tmpdir(), "legion-story-"));
  const clock = watchedClock();
  const script = { agents: {}, checkNames: ["ruff", "pyright", "pytest"], ...given };
  const scripted = scriptedRunner(script, () => sandbox.appUrl);
  const sandbox = await startSandbox({
    dir,
    databaseUrl: given.databaseUrl ?? (await databaseForStories()),
    clock,
    worker,
    startApp,
    runner: runner ?? (() => scripted),
    config: typeof config === "string" ? config : configWith(config),
    repository: { fullName: "acme/shop", from: { files: { "README.md": "# Shop\n", ...files } }, ...repository },
    sweepSeconds: 1e6,
    log: log ?? pino({ level: process.env.LEGION_TEST_LOG ?? "silent" }),
  });
  onTestFinished(async () => {
    await sandbox.stop();
    await rm(dir, { recursive: true, force: true, maxRetries: 3 });
  });
  const { github, linear } = sandbox;
  // Loaded only when asked for: `npm test` runs without GitHub's description.
  if (process.env.LEGION_CONFORMANCE) (await import("./conformance.ts")).holdToDescription(github);
  const quiet = { debug() {}, info() {}, warn() {}, error() {} };
  const client = (who = "writer") =>
    new Octokit({ baseUrl: github.apiUrl, auth: github.tokens[who] ?? who, log: quiet });
  const git = (...args) => execFileSync("git", ["--git-dir", sandbox.repository.gitDir, ...args], { encoding: "utf8" });
  const busy = () =>
    github.activity().deliveries + linear.activity().deliveries + github.activity().jobs - scripted.held.size > 0;

  /** Runs until there is nothing left to do, so that no story sleeps. */
  async function settle() {
    for (let calm = 0, looks = 0; calm < 2; calm++) {
      // A job that stays busy is a child process, which has a better use for the CPU.
      looks = busy() ? looks + 1 : 0;
      await new Promise((resolve) => setTimeout(resolve, looks > 20 ? 20 : 2));
      await sandbox.app.idle();
      if (busy()) calm = -1;
      else if (clock.untilNextTimer() < SOON_MS) {
        clock.advance(Math.max(1, clock.untilNextTimer()));
        calm = -1;
      }
    }
  }

  /** Commits files (null deletes) to a branch, as a person would. Returns the new sha. */
  async function push(branch, changed, { as = "admin", message = "A person's change" } = {}) {
    const { git: data } = client(as).rest;
    const parent = git("rev-parse", `refs/heads/${branch}`).trim();
    const entries = Object.entries(changed).map(([path, content]) => ({
      path,
      mode: "100644",
      type: "blob",
      ...(content === null ? { sha: null } : { content }),
    }));
    const tree = await data.createTree({
      ...REPO,
      base_tree: git("rev-parse", `${parent}^{tree}`).trim(),
      tree: entries,
    });
    const commit = await data.createCommit({ ...REPO, message, tree: tree.data.sha, parents: [parent] });
    await data.updateRef({ ...REPO, ref: `heads/${branch}`, sha: commit.data.sha });
    return commit.data.sha;
  }

  /** An issue's or a pull request's conversation. `say` settles afterwards; `comment` does not. */
  function thread(number) {
    const issue = { ...REPO, issue_number: number };
    const comments = () => client().paginate(client().rest.issues.listComments, { ...issue, per_page: 100 });
    const comment = async (body, { as } = {}) => (await client(as).rest.issues.createComment({ ...issue, body })).data;
    const fromLegion = async () =>
      (await comments()).filter(({ user }) => user.login === "legion[bot]").map(({ body }) => body);
    const read = async () => (await client().rest.issues.get(issue)).data;
    return {
      number,
      comments,
      comment,
      fromLegion,
      read,
      async say(body, options) {
        const said = await comment(body, options);
        await settle();
        return said;
      },
      status: async () => (await fromLegion()).find((body) => body.startsWith("<!-- legion:status -->")),
      labels: async () => (await read()).labels.map(({ name }) => name),
    };
  }

  function pull(number) {
    const { pulls } = client().rest;
    const named = { ...REPO, pull_number: number };
    const read = async () => (await pulls.get(named)).data;
    return {
      ...thread(number),
      read,
      head: async () => (await read()).head.sha,
      merged: async () => (await read()).merged,
      push: async (changed, options) => push((await read()).head.ref, changed, options),
      reviews: () => client().paginate(pulls.listReviews, named),
      review: async (event, { as, ...rest } = {}) =>
        (await client(as).rest.pulls.createReview({ ...named, event, body: "Reviewed.", ...rest })).data,
    };
  }

  const pulls = async () =>
    (await client().paginate(client().rest.pulls.list, { ...REPO, state: "all", direction: "asc" })).map(({ number }) =>
      pull(number),
    );

  async function openIssue({ title = "Greet people", body = "Say hello by name.", labels = ["legion"], as } = {}) {
    return thread((await client(as).rest.issues.create({ ...REPO, title, body, labels })).data.number);
  }

  return {
    sandbox,
    github,
    linear,
    clock,
    script,
    client,
    git,
    settle,
    push,
    pulls,
    openIssue,
    hold: scripted.hold,
    /** What the workers of a role were given, in order. */
    runs: (role) => scripted.assignments.filter((assignment) => !role || assignment.role === role),
    /** Opens a labelled issue and lets Legion take it as far as it can. */
    async start(options) {
      const issue = await openIssue(options);
      await settle();
      return { issue, pull: (await pulls()).findLast(({ number }) => number > issue.number) };
    },
    async wait(minutes) {
      clock.advance(minutes * 60_000);
      await settle();
    },
    async sweep() {
      await sandbox.app.sweep();
      await settle();
    },
  };
}
