import { execFileSync } from "node:child_process";
import { load } from "./load.js";

const { audienceFor, ROUTES } = await load("action/protocol/messages");

export const MINUTE = 60_000;
const HEARTBEAT_MS = MINUTE;
const RETRY_MS = 5000;

const nameOf = ({ key }) => `task_${key.replace(/\W/g, "")}`;

/** What each role does unless the script says otherwise. */
const WELL_BEHAVED = {
  architect: () => ({ summary: "One change.", criteria: ["It works"] }),
  planner: ({ issue }) => ({ summary: "One step.", steps: [{ title: "Write it", files: [`${nameOf(issue)}.py`] }] }),
  critic: () => ({ summary: "Sound.", findings: [] }),
  implementer: ({ issue, turn }) => ({
    summary: "Done.",
    write: {
      [`${nameOf(issue)}.py`]: `VERSION = ${turn}\n`,
      [`test_${nameOf(issue)}.py`]: `from ${nameOf(issue)} import VERSION\n\n\ndef test_it():\n    assert VERSION > 0\n`,
    },
  }),
  prover: () => {
    const run = (outcome) => ({ outcome, command: "pytest", output: "" });
    return { summary: "", suites: [{ head: run("passed"), base: run("failed") }] };
  },
  tester: ({ handoffs }) => ({
    summary: "It works.",
    evidence: handoffs.criteria.map((criterion) => ({
      criterion,
      command: "python main.py | grep ok",
      passed: true,
      rerun: { exit_code: 0, output: "ok" },
    })),
  }),
  reviewer: () => ({ summary: "Fine.", findings: [] }),
  retro: () => ({ summary: "Nothing to keep." }),
};

/**
 * A runner whose jobs take simulated time, and speak the real protocol to the real App.
 * - `script.agent({ ...assignment, repo, turn })` may return `minutes` (1), `write` (text by path), `usage`,
 *   `failure`, `crash: true`, and fields of the result. What it leaves out is well behaved.
 * - `script.check({ name, gitDir, sha, paths, read })` may return `minutes` (1) and `passed` (true).
 * - `script.checkNames` is what CI runs, `script.providers` whose keys a job has, and `script.startMs` how long it
 *   takes to start. With `script.waits`, a job waits for its next run where the App offers that, as the action does.
 */
export function simulatedRunner({ clock, appUrl, script }) {
  const jobs = [];
  const runs = [];
  const checks = [];
  const waiting = new Map();
  const turns = new Map();
  let asleep = 0;

  function sleep(ms, signal) {
    if (signal.aborted) return undefined;
    asleep++;
    return new Promise((resolve) => {
      const wake = () => {
        asleep--;
        cancel();
        signal.removeEventListener("abort", wake);
        resolve();
      };
      const cancel = clock.after(ms, wake);
      signal.addEventListener("abort", wake);
    });
  }

  /** Like the action, it keeps trying while the App is down. */
  async function call({ signal }, route, token, body) {
    while (!signal.aborted) {
      const request = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(body) };
      const answer = await fetch(appUrl() + route, request)
        .then(async (response) => ({ status: response.status, ...(await response.json()) }))
        .catch(() => undefined);
      if (answer?.status < 500) return answer;
      await sleep(RETRY_MS, signal);
    }
    return {};
  }

  async function claim(job) {
    const { ACTIONS_ID_TOKEN_REQUEST_URL: url, ACTIONS_ID_TOKEN_REQUEST_TOKEN: token } = job.env;
    const minted = await fetch(`${url}&audience=${encodeURIComponent(audienceFor(job.inputs.job))}`, {
      headers: { authorization: `Bearer ${token}` },
    });
    return call(job, ROUTES.claim, (await minted.json()).value, {
      job: job.inputs.job,
      providers: script.providers ?? [],
    });
  }

  async function workThrough(job, record) {
    if (script.startMs) await sleep(script.startMs, job.signal);
    let { assignment, token } = await claim(job);
    while (assignment) {
      const { role, issue } = assignment;
      if (!record.role) Object.assign(record, { role, issue });
      const run = { repo: record.repo, role, issue, job: record.id, from: clock.now() };
      const waits = Boolean(script.waits) && assignment.idle_seconds > 0;
      runs.push(run);
      run.reported = await carryOut(job, { assignment, token, waits, record: run });
      run.until = clock.now();
      if (!run.reported) return false;
      assignment = waits ? await nextAssignment(job, token, assignment.idle_seconds) : undefined;
    }
    return token !== undefined;
  }

  /** The App holds a request for work in real time, so the job asks only once `rouse` has seen an answer ready. */
  async function nextAssignment(job, token, seconds) {
    const news = new AbortController();
    waiting.set(job.inputs.job, news);
    job.signal.addEventListener("abort", () => news.abort());
    await sleep(seconds * 1000, news.signal);
    waiting.delete(job.inputs.job);
    return news.signal.aborted ? (await call(job, ROUTES.next, token, {})).assignment : undefined;
  }

  async function carryOut(job, { assignment, token, waits, record }) {
    const { run, role, issue } = assignment;
    const seat = `${record.repo} ${issue.key} ${role}`;
    turns.set(seat, (turns.get(seat) ?? 0) + 1);
    const given = { ...assignment, repo: record.repo, turn: turns.get(seat) };
    const done = { ...WELL_BEHAVED[role]?.(given), ...(await script.agent?.(given)) };
    const { minutes = 1, write = {}, usage = {}, failure, crash, ...result } = done;

    for (let left = minutes * MINUTE; left > 0; left -= HEARTBEAT_MS) {
      await sleep(Math.min(left, HEARTBEAT_MS), job.signal);
      if (left > HEARTBEAT_MS && (await call(job, ROUTES.heartbeat, token, { run, usage: {} })).cancel !== false)
        return false;
    }
    if (crash) return false;
    const changes = Object.entries(write).map(([path, text]) => ({
      path,
      mode: "100644",
      base64: Buffer.from(text).toString("base64"),
    }));
    const outcome = failure ? { outcome: "failed", failure } : { outcome: "finished", result, changes };
    const report = { run, usage, ...outcome, will_wait: waits && !failure };
    return (await call(job, ROUTES.report, token, report)).status === 200 && !failure;
  }

  const ending = (succeeded, log) => ({ conclusion: succeeded ? "success" : "failure", log });

  return {
    /** Each is `{ id, repo, role, issue, from, until }`, in order of starting. */
    jobs,
    /** The same for each run, with the id of its `job`, and whether it was `reported`. */
    runs,
    /** Wakes each waiting job for which `hasNews(id)`. */
    async rouse(hasNews) {
      for (const [id, news] of waiting) if (await hasNews(id)) news.abort();
    },
    checks,
    asleep: () => asleep,
    checkNames: () => script.checkNames ?? ["test"],
    async work(job) {
      const record = { id: job.inputs.job, repo: job.env.GITHUB_REPOSITORY, from: clock.now() };
      jobs.push(record);
      try {
        return ending(await workThrough(job, record), "The job ended.");
      } finally {
        record.until = clock.now();
      }
    },
    async check({ name, gitDir, sha, signal }) {
      const git = (...args) => execFileSync("git", ["--git-dir", gitDir, ...args], { encoding: "utf8" });
      const read = (path) => git("show", `${sha}:${path}`);
      const paths = () => git("ls-tree", "-r", "--name-only", sha).trimEnd().split("\n");
      const { minutes = 1, passed = true } = (await script.check?.({ name, gitDir, sha, paths, read })) ?? {};
      const record = { name, sha, from: clock.now() };
      checks.push(record);
      await sleep(minutes * MINUTE, signal);
      record.until = clock.now();
      return ending(passed, `${name} ${passed ? "passed" : "failed"}.`);
    },
  };
}
