import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { answer, JOB_TOKEN, runAction, startAction, temporaryFolder } from "./harness.ts";

const LINGER = 'sleep 600 & echo $! > "$OUT/tmp"; mv "$OUT/tmp" "$OUT/pid"; wait';

async function expectEnded(folder) {
  const pid = Number(readFileSync(join(folder, "pid"), "utf8"));
  // Where nothing reaps orphans, an ended process stays listed as a zombie.
  const state = () => (existsSync(`/proc/${pid}/stat`) ? readFileSync(`/proc/${pid}/stat`, "utf8") : ") Z");
  await vi.waitFor(() => expect(state()).toContain(") Z"), { timeout: 5000 });
}

test("a job claims, works and reports, through an App that is down at first", async () => {
  const down = (_, count) => (count === 1 ? [503, {}] : undefined);
  const { code, report, changes, calls } = await runAction({
    run: `echo hi > hello.txt; ${answer({ summary: "Greeted.", usage: { cost_usd: 0.25 } })}`,
    inputs: { "openai-api-key": "sk-openai-dummy" },
    replies: { claim: down, report: down, heartbeat: down },
  });
  expect(report).toMatchObject({ run: "run-1", outcome: "finished", result: { summary: "Greeted." } });
  expect(report.usage.cost_usd).toBe(0.25);
  expect(changes).toEqual({ "hello.txt": "hi\n" });
  expect(calls.oidc.map((call) => call.audience)).toEqual(["legion:job-1"]);
  expect(calls.claim.map((call) => call.token)).toEqual(Array(2).fill("Bearer oidc-token-number-1"));
  expect(calls.claim[0].body).toEqual({ job: "job-1", providers: ["openai"] });
  expect(calls.report.map((call) => call.token)).toEqual(Array(2).fill(`Bearer ${JOB_TOKEN}`));
  expect(code).toBe(0);
});

test.each([
  { reply: [409, { error: "Another run has it." }], code: 1, says: "Another run has it." },
  {
    reply: [200, { token: "unused", heartbeat_seconds: 1, assignment: null, reason: "Closed." }],
    code: 0,
    says: "Closed.",
  },
])("a job with no assignment fetches nothing: $says", async ({ reply, code, says }) => {
  const ended = await runAction({ run: answer(), replies: { claim: () => reply } });
  expect(ended).toMatchObject({ code, report: undefined, log: expect.stringContaining(says) });
  expect(existsSync(join(ended.folder, "workspace"))).toBe(false);
});

test.each([
  { run: "echo out of ideas; exit 3", kind: "agent", says: /status 3.*out of ideas/s },
  { run: "true", kind: "result", says: /wrote no result/ },
  { run: 'echo "{" > "$LEGION_RESULT"', kind: "result", says: /not JSON/ },
  { run: answer({ summary: 4 }), kind: "result", says: /summary/ },
  { run: answer({ summary: "", usage: { cost_usd: -1 } }), kind: "result", says: /cost_usd/ },
  { run: "sleep 600", assignment: { timeout_minutes: 0.005 }, kind: "agent", says: /time limit/ },
])("`$run` is a failure of kind $kind", async ({ kind, says, ...options }) => {
  const { code, report } = await runAction(options);
  expect(report.failure).toEqual({ kind, message: expect.stringMatching(says) });
  expect(code).toBe(1);
});

test.each([
  { when: "cancels the run", reply: [200, { cancel: true }], code: 0 },
  { when: "refuses a heartbeat", reply: [409, { error: "Superseded." }], code: 1 },
])("the agent's processes end when the App $when", async ({ reply, code }) => {
  const folder = temporaryFolder();
  const heartbeat = () => (existsSync(join(folder, "pid")) ? reply : undefined);
  // With job control on, the background process gets a group of its own, as an agent CLI's tools do.
  const run = process.platform === "linux" ? `set -m; ${LINGER}` : LINGER;
  expect(await runAction({ folder, run, replies: { heartbeat } })).toMatchObject({ code, report: undefined });
  await expectEnded(folder);
});

test("a signalled job ends its agent and tells the App", async () => {
  const { child, folder, ended } = await startAction({ run: LINGER });
  await vi.waitUntil(() => existsSync(join(folder, "pid")), { timeout: 20_000 });
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 1, report: { failure: { kind: "agent" } } });
  await expectEnded(folder);
});

test("a service that set-up starts lasts for the run, and no longer", async () => {
  const { report, folder } = await runAction({
    run: `kill -0 "$(cat "$OUT/pid")" && ${answer()}`,
    assignment: { setup: { commands: ['sleep 600 & echo $! > "$OUT/pid"'], env: {}, secrets: [] } },
  });
  expect(report.outcome).toBe("finished");
  await expectEnded(folder);
});

test("workflow commands are off while the agent's output is written", async () => {
  const { log } = await runAction({ run: `echo '::error::boo'; echo '##[error]boo' >&2; ${answer()}` });
  const live = log.replace(/^::stop-commands::(\S+)\n.*?^::\1::$/gms, "");
  expect(log).toContain("::error::boo");
  expect(log).toContain("##[error]boo");
  expect(live).not.toContain("boo");
});
