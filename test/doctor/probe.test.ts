import { expect, test } from "vitest";
import { proveKey } from "../../action/probe.ts";
import { ROUTES } from "../../action/protocol/messages.ts";
import { REPO, startWorld } from "../support/world.ts";
import { GOOD_KEY, mockProvider } from "./provider.ts";

test.each(["anthropic", "openai", "google", "gateway"])("listing models proves the %s key", async (provider) => {
  const { url, requests } = await mockProvider();
  const outcomeOf = async (key) => (await proveKey({ provider, key, baseUrl: `${url}/v1/` })).outcome;
  const outcomes = await Promise.all([GOOD_KEY, "dummy-wrong", "dummy-restricted"].map(outcomeOf));
  expect(outcomes).toEqual(["works", "refused", "unproved"]);
  expect([...new Set(requests)]).toEqual([provider === "google" ? "GET /v1beta/models" : "GET /v1/models"]);
});

test("/legion doctor examines the installation, and its probe has no say over anything else", async () => {
  const world = await startWorld();
  const statuses = {};
  world.script.work = async (worker) => {
    const { job } = worker.job.inputs;
    const { token, assignment } = (await worker.claim({ providers: ["openai"] })).body;
    const report = { job, keys: [{ provider: "openai", outcome: "refused", status: 401 }] };
    Object.assign(statuses, {
      assignment,
      secondClaim: (await worker.claim()).status,
      asWorker: (await worker.call(ROUTES.next, token, {})).status,
      stranger: (await worker.call(ROUTES.probe, "guess", report)).status,
      report: (await worker.call(ROUTES.probe, token, report)).status,
    });
    return { conclusion: "success", log: "" };
  };
  const issue = await world.openIssue({ labels: [] });
  const said = async () => (await issue.fromLegion()).join("\n");
  await issue.say("/legion doctor");
  expect(statuses).toEqual({ assignment: null, secondClaim: 409, asWorker: 401, stranger: 401, report: 200 });
  expect(await said()).toContain("Legion's doctor: no problems");
  expect(await said()).toContain("its OIDC token was accepted");
  expect(await said()).toContain("`OPENAI_API_KEY` was refused (HTTP 401). Replace");

  // A run that never begins is given up, though no webhook says so.
  const { wait } = world.hold();
  world.script.work = ({ job }) => wait(job.signal).then(() => ({ conclusion: "cancelled", log: "" }));
  await issue.say("/legion doctor");
  await world.wait(13);
  await world.sweep();
  expect(await issue.fromLegion()).toHaveLength(4);
  expect(await said()).toContain("No runner claimed the job");

  await world.push("main", { ".github/workflows/legion.yml": null, ".github/legion.yml": "pipline: []\n" });
  await issue.say("/legion doctor");
  expect((await issue.fromLegion()).at(-1)).toMatch(
    /2 problems.*has no `.github\/workflows\/legion.yml`.*legion.yml:1/s,
  );
  expect((await world.client().rest.actions.listWorkflowRunsForRepo(REPO)).data.total_count).toBe(2);
});
