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

test("the caller, the reusable workflow and the action run under act", async () => {
  const folder = temporaryFolder();
  const { url, calls } = await startApp(
    anAssignment({
      agent: { name: "scripted", cli: "command", family: "in-house", run: `echo hi > hello.txt; ${answer()}` },
      checkout: makeRepository(folder, {}),
      setup: { commands: ['test "$INDEX" = dummy-index'], env: {}, secrets: ["INDEX"] },
    }),
  );
  const worker = "acme/legion@v1";
  const { code, log } = await runUnderAct({
    caller: callerWorkflow({ appUrl: url, worker }),
    worker,
    inputs: { job: "job-1", runner: "ubuntu-latest" },
    secrets: { GEMINI_API_KEY: "dummy-gemini-key", SETUP_SECRETS: "INDEX=dummy-index" },
    env: {
      GITHUB_SERVER_URL: `file://${folder}/server`,
      GITHUB_REPOSITORY: "acme/shop",
      ACTIONS_ID_TOKEN_REQUEST_URL: `${url}/oidc?version=1`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: "dummy-request-token",
    },
  });
  expect(code, log).toBe(0);
  expect(calls.claim[0].body).toEqual({ job: "job-1", providers: ["google"] });
  expect(calls.report[0].body).toMatchObject({ outcome: "finished", changes: [{ path: "hello.txt" }] });
});
