import { expect, test } from "vitest";
import { proveKey } from "../../../action/probe.ts";
import { ROUTES } from "../../../action/protocol/messages.ts";
import { sampleTests } from "../../../app/features/proof/sample.ts";
import { processRunner } from "../../../app/sandbox/runner/process-runner.ts";
import { parseConfig } from "../../support/product.ts";
import { configWith, REPO, startWorld } from "../../support/world.ts";
import { CI } from "./ci.ts";
import { GOOD_KEY, mockProvider } from "./provider.ts";

test.each(["anthropic", "openai", "google", "gateway"])("listing models proves the %s key", async (provider) => {
  const { url, requests } = await mockProvider();
  const outcomeOf = async (key) => (await proveKey({ provider, key, baseUrl: `${url}/v1/` })).outcome;
  const outcomes = await Promise.all([GOOD_KEY, "dummy-wrong", "dummy-restricted"].map(outcomeOf));
  expect(outcomes).toEqual(["works", "refused", "unproved"]);
  expect([...new Set(requests)]).toEqual([provider === "google" ? "GET /v1beta/models" : "GET /v1/models"]);
});

test("/legion doctor examines the installation, and its probe has no say over anything else", async () => {
  const world = await startWorld({ config: { checks: { required: ["test"] } }, files: CI });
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

test("the doctor runs set-up and the tests through the real action, and says what it did not try", async () => {
  const secrets = { INDEX: "private-index-4f9a1c77" };
  const config = {
    agents: { author: { cli: "command", run: "true", family: "north" } },
    pipeline: ["implement", "checks", "tdd", "approve-merge", "merge"],
    checks: { required: ["test"] },
    tdd: { command: "sh" },
    setup_secrets: ["INDEX"],
  };
  const world = await startWorld({
    config,
    files: { ...CI, "test_cart.sh": "cat installed", "examples/test_demo.sh": "exit 1" },
    runner: (context) => processRunner({ ...context, checks: {}, secrets }),
  });
  const issue = await world.openIssue({ labels: [] });
  async function reportWith(keys) {
    await world.push("main", { ".github/legion.yml": configWith({ ...config, ...keys }) });
    await issue.say("/legion doctor");
    return (await issue.fromLegion()).slice(-2).join("\n");
  }

  const unset = await reportWith({ setup: ['echo "Refused $INDEX"; exit 3'], checks: { required: ["tset"] } });
  expect(unset).toContain("❌ **Checks:** `tset` is required, and can never report");
  expect(unset).toMatch(/❌ \*\*Set-up.*status 3.*Refused \*\*\*.*Not tried:\*\* The test command/s);
  expect(unset).not.toContain(secrets.INDEX);
  expect(await reportWith({ setup: ["true"] })).toMatch(/❌ .*`sh test_cart.sh` fails.*installed: No such file/);
  const sound = await reportWith({ setup: ["touch installed"] });
  expect(sound).not.toContain("❌");
  expect(sound).toMatch(/`sh test_cart.sh` passes.*Not tried:\*\* 1 of the 2 test files.*Not tried:\*\* The agents/s);
});

test("the trial takes some tests of every package, each with its own command", () => {
  const many = Array.from({ length: 90 }, (_, index) => `tests/test_${index}.py`);
  const paths = ["pyproject.toml", ...many, "lib/pyproject.toml", "lib/test_a.py", "web/package.json", "web/a.test.js"];
  expect(sampleTests(paths, parseConfig("").config)).toMatchObject({
    found: 92,
    suites: [
      { command: "pytest", tests: { length: 18 } },
      { command: "pytest", tests: ["lib/test_a.py"] },
      { command: undefined, tests: ["web/a.test.js"] },
    ],
  });
  const bare = sampleTests(["README.md"], parseConfig("tdd: {command: make test}").config);
  expect(bare.suites).toMatchObject([{ command: "make test", tests: [] }]);
});
