import { execFileSync } from "node:child_process";
import { audienceFor, ROUTES } from "../../action/protocol/messages.ts";

/** What each role does unless a story says otherwise. `files` maps paths to text, or to null for a deletion. */
const WELL_BEHAVED = {
  architect: () => ({ summary: "Greet by name.", criteria: ["greet('Ada') returns 'Hello, Ada'"] }),
  planner: () => ({ summary: "One step.", steps: [{ title: "Add greet", files: ["greet.py"] }] }),
  critic: () => ({ summary: "Sound.", findings: [] }),
  implementer: ({ turn }) => ({ summary: "Add greet.", files: { "greet.py": `# version ${turn}\nGREETING = 1\n` } }),
  tester: ({ handoffs }) => ({
    summary: "It greets.",
    evidence: handoffs.criteria.map((criterion) => ({
      criterion,
      command: "python greet.py Ada | grep Hello",
      passed: true,
      rerun: { exit_code: 0, output: "Hello, Ada" },
    })),
  }),
  reviewer: () => ({ summary: "Fine.", findings: [] }),
  prover: () => {
    const run = (outcome) => ({ outcome, command: "pytest", output: "" });
    return { summary: "", suites: [{ head: run("passed"), base: run("failed") }] };
  },
  oracle: () => ({ summary: "It greets by name." }),
  retro: () => ({ summary: "Nothing to keep." }),
};

function toChanges(files) {
  return Object.entries(Array.isArray(files) ? {} : files).map(([path, text]) =>
    text === null ? { path, deleted: true } : { path, mode: "100644", base64: Buffer.from(text).toString("base64") },
  );
}

/** A worker's side of the protocol, over HTTP, for one job. */
export function workerFor(job, appUrl) {
  const call = async (route, token, body) => {
    // Like the action, it keeps trying while the App is down.
    for (;;) {
      const response = await fetch(appUrl() + route, {
        method: "POST",
        headers: { authorization: `Bearer ${token}` },
        body: typeof body === "string" ? body : JSON.stringify(body),
      }).catch(() => undefined);
      if (response && response.status < 500) return { status: response.status, body: await response.json() };
      job.signal.throwIfAborted();
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  };
  const mint = async (audience = audienceFor(job.inputs.job)) => {
    const url = `${job.env.ACTIONS_ID_TOKEN_REQUEST_URL}&audience=${encodeURIComponent(audience)}`;
    const headers = { authorization: `Bearer ${job.env.ACTIONS_ID_TOKEN_REQUEST_TOKEN}` };
    return (await (await fetch(url, { headers })).json()).value;
  };
  const claim = async ({ token, providers = [] } = {}) =>
    call(ROUTES.claim, token ?? (await mint()), { job: job.inputs.job, confines: true, providers });
  return { job, call, mint, claim };
}

/**
 * A runner with no child processes, which keeps stories fast. It speaks the real protocol to the real App.
 * Stories may change `script` as they go:
 * - `agents[role](assignment & { turn, worker, token })` gives a result, with `files` or raw `changes`; or
 *   `{ failure }`; or `{ report }`, sent as it is (`remarks` only adds to one); or `{ crash: true }`, to end without a word.
 * - `check({ name, event, sha, read })` gives true, false or a whole job end. `checkNames` is what CI runs, `needs` maps
 *   a name to those that it waits for, and `startsOnPush(paths)` gives other branches a `push` run.
 * - `work(worker)` replaces the whole job.
 */
export function scriptedRunner(script, appUrl) {
  const assignments = [];
  const held = new Set();

  async function work(job) {
    const worker = workerFor(job, appUrl);
    const replaced = await script.work?.(worker);
    if (replaced) return replaced;
    const { body } = await worker.claim({ providers: script.providers });
    const { assignment, token } = body;
    if (!assignment) return { conclusion: token ? "success" : "failure", log: JSON.stringify(body) };

    assignments.push(assignment);
    const turn = assignments.filter(
      ({ role, issue }) => role === assignment.role && issue.key === assignment.issue.key,
    ).length;
    const act = script.agents[assignment.role] ?? WELL_BEHAVED[assignment.role];
    const done =
      (await act({ ...assignment, turn, worker, token })) ?? WELL_BEHAVED[assignment.role]({ ...assignment, turn });
    const { files = {}, changes = toChanges(files), failure, crash, report, remarks, usage = {}, ...result } = done;
    // An architect's `files` is a list, and part of its result.
    if (Array.isArray(files)) result.files = files;
    if (crash || job.signal.aborted) return { conclusion: "failure", log: "The runner was lost." };
    const outcome = failure ? { outcome: "failed", failure, changes } : { outcome: "finished", result, changes };
    const answer = await worker.call(
      ROUTES.report,
      token,
      report ?? { run: assignment.run, usage, ...outcome, ...remarks },
    );
    return { conclusion: answer.status === 200 && !failure ? "success" : "failure", log: JSON.stringify(answer.body) };
  }

  async function check({ name, event, gitDir, sha, signal }) {
    const read = (path) => execFileSync("git", ["--git-dir", gitDir, "show", `${sha}:${path}`], { encoding: "utf8" });
    const end = (await script.check?.({ name, event, sha, read, signal })) ?? true;
    return typeof end === "boolean" ? { conclusion: end ? "success" : "failure", log: `${name} ran.` } : end;
  }

  return {
    work,
    check,
    checkNames: () => script.checkNames,
    needs: (name) => script.needs?.[name] ?? [],
    startsOnPush: script.startsOnPush,
    assignments,
    held,
    /** A job that awaits `wait(signal)` stands still until `release()`, and the world can settle meanwhile. */
    hold() {
      const waiting = new Set();
      let released = false;
      const wait = (signal) =>
        new Promise((resolve) => {
          if (released || signal.aborted) return resolve();
          const go = () => {
            held.delete(go);
            resolve();
          };
          held.add(go);
          waiting.add(go);
          signal.addEventListener("abort", go);
        });
      const release = () => {
        released = true;
        for (const go of waiting) go();
      };
      return { wait, release };
    },
  };
}
