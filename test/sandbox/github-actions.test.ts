import { createRemoteJWKSet, jwtVerify } from "jose";
import { expect, test } from "vitest";
import { aGitHub, at, statusOf, untilAborted } from "./github-fixture.ts";

const workflow = { ...at, workflow_id: "legion.yml" };
const dispatch = (app, inputs, more) =>
  app.actions.createWorkflowDispatch({ ...workflow, ref: "main", inputs, ...more });

test("CI runs on the test merge, keeps its log, and can be run again", async () => {
  const tested = [];
  const check = async ({ sha }) => ({
    conclusion: tested.push(sha) === 1 ? "failure" : "success",
    log: "first\nsecond\n",
  });
  const { app, tip, commit, openPull, quiet } = await aGitHub({ runner: { checkNames: () => ["pytest"], check } });
  const { sha: ref } = await openPull();
  const checks = async (more) => (await app.checks.listForRef({ ...at, ref, ...more })).data.check_runs;
  await quiet();

  const [failed] = await checks();
  expect(failed).toMatchObject({ conclusion: "failure", app: { slug: "github-actions" } });
  const { parents } = (await app.git.getCommit({ ...at, commit_sha: tested[0] })).data;
  expect(parents).toMatchObject([{ sha: await tip("main") }, { sha: ref }]);
  const job = { ...at, job_id: failed.id };
  expect((await app.actions.downloadJobLogsForWorkflowRun(job)).data).toMatch(/^\S+\.\d{7}Z first\n\S+Z second\n$/);

  await app.actions.reRunJobForWorkflowRun(job);
  await commit("work/1", { "c.txt": "c" }, "Tidy [skip ci]");
  await quiet();
  expect(await checks()).toMatchObject([{ conclusion: "success" }]);
  expect(await checks({ filter: "all" })).toHaveLength(2);
  expect(tested).toHaveLength(2);
});

test("a dispatched job can prove who it is, and can only read", async () => {
  let seen: unknown;
  const { github, app, client, quiet } = await aGitHub({
    runner: {
      async work({ env, inputs }) {
        const headers = { authorization: `Bearer ${env.ACTIONS_ID_TOKEN_REQUEST_TOKEN}` };
        const { value } = await (
          await fetch(`${env.ACTIONS_ID_TOKEN_REQUEST_URL}&audience=legion`, { headers })
        ).json();
        const keys = createRemoteJWKSet(new URL(`${github.oidcIssuer}/.well-known/jwks`));
        const { payload } = await jwtVerify(value, keys, { issuer: github.oidcIssuer, audience: "legion" });
        seen = {
          inputs,
          payload,
          write: await statusOf(client(env.GITHUB_TOKEN).git.createBlob({ ...at, content: "x" })),
        };
        return { conclusion: "success", log: "" };
      },
    },
  });
  const { data } = await dispatch(app, { job: "7" }, { return_run_details: true });
  await quiet();

  expect(seen).toMatchObject({
    inputs: { job: "7", runner: "small" },
    write: 403,
    payload: {
      run_id: String(data.workflow_run_id),
      actor: "legion[bot]",
      workflow_ref: "acme/shop/.github/workflows/legion.yml@refs/heads/main",
      job_workflow_ref: "tools/legion/.github/workflows/worker.yml@refs/tags/v1",
    },
  });
  expect((await app.actions.listWorkflowRuns(workflow)).data.workflow_runs).toMatchObject([
    { display_title: "Legion 7", conclusion: "success" },
  ]);
  expect((await app.actions.listWorkflowRuns({ ...workflow, created: "<2020-01-01" })).data.total_count).toBe(0);
});

test.each([
  { when: "all is well", inputs: { job: "1" }, status: 204 },
  { when: "an input is undeclared", inputs: { job: "1", extra: "x" }, status: 422 },
  { when: "a required input is missing", inputs: {}, status: 422 },
  { when: "the workflow has no such trigger", more: { workflow_id: "push.yml" }, status: 422 },
  { when: "the workflow is missing", more: { workflow_id: "absent.yml" }, status: 404 },
])("a dispatch answers $status when $when", async ({ inputs, more, status }) => {
  const { app } = await aGitHub({ files: { ".github/workflows/push.yml": "on: push" } });
  expect(await statusOf(dispatch(app, inputs, more))).toBe(status);
});

test("a concurrency group holds one running run and one pending", async () => {
  const { github, app } = await aGitHub({ runner: { work: untilAborted } });
  const runs = async () => (await app.actions.listWorkflowRuns(workflow)).data.workflow_runs.reverse();
  const states = async () => (await runs()).map((run) => run.conclusion ?? run.status);
  for (const job of ["1", "1", "1", "2"]) await dispatch(app, { job });
  expect(await states()).toEqual(["in_progress", "cancelled", "pending", "in_progress"]);
  expect(github.activity().jobs).toBe(2);

  const first = { ...at, run_id: (await runs())[0].id };
  await app.actions.cancelWorkflowRun(first);
  expect(await states()).toEqual(["cancelled", "cancelled", "in_progress", "in_progress"]);
  expect(await statusOf(app.actions.cancelWorkflowRun(first))).toBe(409);
});
