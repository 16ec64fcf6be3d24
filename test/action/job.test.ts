import { closeSync, constants, existsSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { answer, GITHUB_TOKEN, JOB_TOKEN, runAction, startAction, temporaryFolder } from "./harness.ts";
import { work } from "./in-process.ts";

// An agent's process ids mean nothing outside its namespace, so a process shows that it lives by holding a pipe open.
const SERVICE = 'mkfifo "$OUT/pipe"; exec 3<>"$OUT/pipe"; sleep 600 & exec 3>&-; touch "$OUT/started"';
const LINGER = `${SERVICE}; wait`;

async function expectEnded(folder) {
  const knock = () => closeSync(openSync(join(folder, "pipe"), constants.O_WRONLY | constants.O_NONBLOCK));
  await vi.waitFor(() => expect(knock).toThrow("ENXIO"), { timeout: 5000 });
}

test("a job claims, works and reports, through an App that is down at first", async () => {
  const down = (_, count) => (count === 1 ? [503, {}] : undefined);
  const { code, report, changes, calls, folder } = await runAction({
    run: `echo hi > hello.txt; ${answer({ summary: "Greeted.", usage: { cost_usd: 0.25 } })}`,
    inputs: { "openai-api-key": "sk-openai-dummy" },
    replies: { claim: down, report: down, heartbeat: down },
  });
  expect(report).toMatchObject({ run: "run-1", outcome: "finished", result: { summary: "Greeted." } });
  expect(report.usage.cost_usd).toBe(0.25);
  expect(changes).toEqual({ "hello.txt": "hi\n" });
  expect(calls.oidc.map((call) => call.audience)).toEqual(["legion:job-1"]);
  expect(calls.claim.map((call) => call.token)).toEqual(Array(2).fill("Bearer oidc-token-number-1"));
  expect(calls.claim[0].body).toEqual({ job: "job-1", providers: ["openai"], confines: true, federates: true });
  expect(calls.report.map((call) => call.token)).toEqual(Array(2).fill(`Bearer ${JOB_TOKEN}`));
  expect(code).toBe(0);
  const summary = readFileSync(join(folder, "summary.md"), "utf8");
  expect(summary).toMatch(/implementer finished.*Greeted.*href="[^"]+issues\/7".*hello\.txt.*0 in, 0 out.*\$0\.25/s);
});

test.each([
  { run: "echo out of ideas; exit 3", kind: "agent", says: /status 3.*out of ideas/s },
  { run: "true", kind: "result", says: /wrote no result/ },
  { run: 'echo "{" > "$LEGION_RESULT"', kind: "result", says: /not JSON/ },
  { run: answer({ summary: 4 }), kind: "result", says: /summary/ },
  { run: answer({ summary: "", usage: { cost_usd: -1 } }), kind: "result", says: /cost_usd/ },
  { run: "sleep 600", assignment: { timeout_minutes: 0.005 }, kind: "timeout", says: /time limit/ },
])("`$run` is a failure of kind $kind", async ({ kind, says, ...options }) => {
  const { code, report } = await work({ assignment: { writes: false }, ...options });
  expect(report.failure).toEqual({ kind, message: expect.stringMatching(says) });
  expect(code).toBe(1);
});

test.each([
  { when: "cancels the run", reply: [200, { cancel: true }], code: 0 },
  { when: "refuses a heartbeat", reply: [409, { error: "Superseded." }], code: 1 },
])("the agent's processes end when the App $when", async ({ reply, code }) => {
  const folder = temporaryFolder();
  const heartbeat = () => (existsSync(join(folder, "started")) ? reply : undefined);
  // With job control on, the background process gets a group of its own, as an agent CLI's tools do.
  const run = process.platform === "linux" ? `set -m; ${LINGER}` : LINGER;
  expect(await work({ folder, run, replies: { heartbeat } })).toMatchObject({ code, report: undefined });
  await expectEnded(folder);
});

test("a signalled job ends its agent and tells the App", async () => {
  const { child, folder, ended } = await startAction({ run: LINGER });
  await vi.waitUntil(() => existsSync(join(folder, "started")), { timeout: 20_000 });
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 1, report: { failure: { kind: "agent" } } });
  await expectEnded(folder);
});

test.each([undefined, { a: "1" }])(
  "a service that set-up starts lasts for the run, and no longer (change: %j)",
  async (change) => {
    const { report, folder } = await work({
      change,
      run: `echo > "$OUT/pipe" && ${answer()}`,
      assignment: { writes: false, setup: { commands: [SERVICE], env: {}, secrets: [] } },
    });
    expect(report.outcome).toBe("finished");
    await expectEnded(folder);
  },
);

test("an agent cannot speak to the runner, see a secret or hand one back", async () => {
  const [key, password] = ["sk-ant-dummy-model-key", "dummy-index-password"];
  const { log, report, folder } = await runAction({
    inputs: { "anthropic-api-key": key, "setup-secrets": `INDEX=${password}` },
    assignment: { setup: { commands: ["true"], env: {}, secrets: ["INDEX"] } },
    run: `env > "$OUT/env"; echo '::add-mask::boo'; echo '::error::boo'; echo '##[error]boo' >&2
      echo ${key} | tee notes.txt; ${answer()}`,
  });
  const live = log.replace(/^::stop-commands::(\S+)\n.*?^::\1::$/gms, "");
  for (const printed of ["::add-mask::boo", "::error::boo", "##[error]boo"]) expect(log).toContain(printed);
  expect(live).not.toContain("boo");
  expect(live).toContain("::error::notes.txt holds a secret (ANTHROPIC_API_KEY)");

  const env = readFileSync(join(folder, "env"), "utf8");
  for (const secret of [key, password, JOB_TOKEN, GITHUB_TOKEN, "request-token", "oidc-token"])
    expect(env).not.toContain(secret);
  expect(report).toMatchObject({ failure: { kind: "change" }, changes: [] });
  const shown = [
    log.replace(/^::add-mask::.*$/gm, ""),
    JSON.stringify(report),
    readFileSync(join(folder, "summary.md")),
  ];
  expect(shown.join()).not.toContain(key);
});
