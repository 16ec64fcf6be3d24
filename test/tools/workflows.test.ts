import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { callerWorkflow } from "../../app/features/onboarding/caller-workflow.ts";
import { inOlderSyntax, runUnderAct } from "../action/act.ts";
import { anAssignment, answer, makeRepository, ROOT, startApp, temporaryFolder } from "../action/harness.ts";
import { requireProgram } from "../support/tools.ts";

// `$/` stands for an exact commit, and a careful caller pins one.
const PINNED = `acme/legion@${"0123456789".repeat(4)}`;
const FOLDER = join(ROOT, ".github/workflows");
const WORKFLOWS = {
  ...Object.fromEntries(readdirSync(FOLDER).map((name) => [name, readFileSync(join(FOLDER, name), "utf8")])),
  "legion.yml": callerWorkflow({ appUrl: "https://legion.example.com", worker: PINNED }),
};

function run(program, args, { cwd, env }) {
  const options = { cwd, env: { PATH: process.env.PATH, HOME: cwd, ...env }, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync(program, args, options);
  return { status, output: stdout + stderr };
}

describe.each(Object.keys(WORKFLOWS))("%s", (name) => {
  test.each([
    ["actionlint", []],
    ["zizmor", ["--offline", "--strict-collection", `--config=${join(ROOT, ".github/zizmor.yml")}`]],
  ])("is clean under %s", (linter, flags) => {
    const cwd = temporaryFolder();
    writeFileSync(join(cwd, name), inOlderSyntax(WORKFLOWS[name], PINNED));
    const { status, output } = run(requireProgram(linter), [...flags, name], { cwd });
    expect(status, output).toBe(0);
  });
});

/** Runs a job as GitHub would for a repository that has secrets, and gives what it sent the App. */
async function underAct(job, assignment) {
  const folder = temporaryFolder();
  const { url, calls } = await startApp(anAssignment({ checkout: makeRepository(folder, {}), ...assignment }));
  const worker = "acme/legion@v1";
  const { code, log } = await runUnderAct({
    caller: callerWorkflow({ appUrl: url, worker }),
    worker,
    inputs: { job, runner: "ubuntu-latest" },
    secrets: { GEMINI_API_KEY: "dummy-gemini-key", SETUP_SECRETS: "INDEX=dummy-index" },
    env: {
      GITHUB_SERVER_URL: `file://${folder}/server`,
      GITHUB_REPOSITORY: "acme/shop",
      ACTIONS_ID_TOKEN_REQUEST_URL: `${url}/oidc?version=1`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: "dummy-request-token",
    },
  });
  expect(code, log).toBe(0);
  return { claims: calls.claim.map(({ body }) => body), report: calls.report[0].body };
}

test("the caller, the reusable workflow and the action run under act", async () => {
  const { claims, report } = await underAct("job-1", {
    agent: { name: "scripted", cli: "command", family: "in-house", run: `echo hi > hello.txt; ${answer()}` },
    setup: { commands: ['test "$INDEX" = dummy-index'], env: {}, secrets: ["INDEX"] },
  });
  expect(claims).toMatchObject([{ job: "job-1", providers: ["google"] }]);
  expect(report).toMatchObject({ outcome: "finished", changes: [{ path: "hello.txt" }] });
});

test("a fork's job is passed no secret, and runs no set-up that needs root", async () => {
  const { claims, report } = await underAct("fork-1", {
    role: "prover",
    secretless: true,
    setup: { commands: ["touch plain", "touch root # sudo "], env: {}, secrets: [] },
    brief: { suites: [{ command: "test -e plain -a ! -e root", tests: [] }], revert: [], timeout_minutes: 1 },
  });
  expect(claims).toMatchObject([{ job: "fork-1", providers: [], secretless: true }]);
  expect(report).toMatchObject({ outcome: "finished", result: { suites: [{ head: { outcome: "passed" } }] } });
});
