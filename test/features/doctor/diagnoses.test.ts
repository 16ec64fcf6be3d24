import { expect, test } from "vitest";
import { diagnoseApp, diagnoseCredentials, diagnoseLinear } from "../../../app/features/doctor/diagnose-app.ts";
import { diagnoseProbe } from "../../../app/features/doctor/diagnose-probe.ts";
import { diagnoseInstallation, diagnoseRepository } from "../../../app/features/doctor/diagnose-repository.ts";
import { callerWorkflow } from "../../../app/features/onboarding/caller-workflow.ts";
import { PERMISSIONS } from "../../../app/features/onboarding/permissions.ts";
import { FEATURES } from "../../../app/features.ts";
import { parseConfig } from "../../support/product.ts";

const publicUrl = "https://legion.example.com";
const source = "acme/legion@v2";
const CALLER = callerWorkflow({ appUrl: publicUrl, worker: source });
const GRANTS = Object.fromEntries(PERMISSIONS.map(({ name, access }) => [name, access]));
const aCheck = (name, app = "github-actions") => ({
  id: 1,
  kind: "run",
  name,
  source: app,
  by: { app },
  conclusion: "success",
});

/** Every diagnosis of a sound installation, with these facts changed. */
function findingsWith({
  app,
  granted = GRANTS,
  workflow,
  edit = ["", ""],
  config = "",
  confinement = "confinement: {}",
  checks,
  ci,
  rules,
  linear,
  probe,
  run,
}) {
  const loaded = { ...parseConfig(`${config}\n${confinement}`), path: ".github/legion.yml" };
  const asked = app?.permissions ?? GRANTS;
  return [
    ...diagnoseApp({
      name: "legion",
      permissions: asked,
      events: PERMISSIONS.flatMap(({ events }) => events),
      hook: { url: `${publicUrl}/api/github/webhooks`, contentType: "json" },
      deliveries: [200, 200],
      publicUrl,
      canSignIn: true,
      ...app,
    }),
    ...diagnoseInstallation({ asked, granted }),
    ...diagnoseRepository({
      features: FEATURES,
      repo: { defaultBranch: "main", mergeMethods: ["squash", "merge"] },
      granted,
      workflow: { text: CALLER.replace(...edit), state: "active", publicUrl, source, ...workflow },
      config: loaded,
      checks: checks ?? ["ci / ruff", "ci / pyright", "pytest (3.13)"].map((name) => aCheck(name)),
      workflows: ci ? { ".github/workflows/ci.yml": ci } : {},
      pull: { base: "main" },
      rules: { approvals: 0, checks: [], ...rules },
    }),
    ...diagnoseLinear({ uninstalled: [], approvers: 1, ...linear }),
    ...diagnoseProbe({
      features: FEATURES,
      probe: { providers: ["anthropic", "openai"], keys: [], trial: { tests: [], confines: true }, ...probe },
      errors: "",
      config: loaded.config ?? parseConfig("").config,
      ...run,
    }),
  ].filter(({ level }) => level !== "ok");
}

test("a sound installation has nothing to mend", () => {
  expect(findingsWith({})).toEqual([]);
  expect(findingsWith(needsTest), "before its first pull request").toEqual([]);
});

const unclaimed = { providers: undefined, keys: undefined };
const workflowOn = (on, job = "") => `on: ${on}\njobs: {test: {${job}}}`;
const needsTest = { config: "checks: {required: test}", checks: [], ci: workflowOn("pull_request") };
const trial = (given) => ({ probe: { trial: { tests: [], confines: true, ...given } } });
const tests = (outcome, output = "") => trial({ tests: [{ outcome, command: "pytest test_a.py", output }] });
const key = (outcome, status) => ({ probe: { keys: [{ provider: "openai", outcome, status }] } });

test.each([
  ["failure", "lacks Actions (write)", "Grant that", { app: { permissions: { ...GRANTS, actions: "read" } } }],
  ["failure", "not accepted Checks (write)", "Accept the request", { granted: { ...GRANTS, checks: "read" } }],
  ["failure", "`issue_comment`", "Subscribe", { app: { events: ["push"] } }],
  ["warning", "`workflows`", "Take that away", { app: { permissions: { ...GRANTS, workflows: "write" } } }],
  ["warning", "sign in", "GITHUB_CLIENT_ID", { app: { canSignIn: false } }],
  ["failure", "no active webhook", `${publicUrl}/api/github/webhooks`, { app: { hook: undefined } }],
  ["failure", "signature", "WEBHOOK_SECRET", { app: { deliveries: [401, 200] } }],
  ["failure", "got no answer", "Legion is running", { app: { deliveries: [0] } }],
  [
    "failure",
    "HTTP 404",
    "Set the webhook URL",
    { app: { deliveries: [404], hook: { url: publicUrl, contentType: "json" } } },
  ],
  ["warning", "1 of the latest 2", "sweep", { app: { deliveries: [200, 502] } }],
  ["failure", "has no `.github/workflows/legion.yml`", "legion init", { workflow: { text: undefined } }],
  ["failure", "has no", "set-up pull request", { workflow: { text: undefined, proposed: { url: publicUrl } } }],
  ["failure", "not a valid workflow", "legion init", { workflow: { text: "on: [" } }],
  ["failure", "is disabled", "Actions tab", { workflow: { state: "disabled_manually" } }],
  ["failure", "prove who it is", "id-token: write", { edit: [/ +id-token.*\n/, ""] }],
  ["failure", "the inputs", "legion init", { edit: ["      runner:\n", "      label:\n"] }],
  ["warning", "`acme/legion@v1`", "`uses` line", { edit: ["@v2", "@v1"] }],
  ["warning", "old.example.com", publicUrl, { edit: ["legion.example", "old.example"] }],
  ["warning", "no model key", "Pass `", { edit: [/ {4}secrets:.*/s, ""] }],
  ["failure", ".github/legion.yml:2", "legion config check", { config: "limits:\n  worker: 2" }],
  ["failure", "second model family", "default branch", { config: "agents: {a: {cli: command, run: a, family: x}}" }],
  [
    "failure",
    "names a team",
    "Members (read)",
    { config: "approvals: {allowed: acme/leads}", granted: { ...GRANTS, members: undefined } },
  ],
  ["failure", "`test` is required", "`pytest (3.13)`", { config: "checks: {required: test}" }],
  [
    "failure",
    "reported by `circleci`",
    "app: circleci",
    { config: "checks: {required: test}", checks: [aCheck("test", "circleci")] },
  ],
  ["warning", "could not tell", "pull_request", { checks: [], config: "checks: {required: test, app: circleci}" }],
  ["failure", "can never report", "pull_request", { ...needsTest, ci: undefined }],
  ["failure", "can never report", "pull_request", { ...needsTest, ci: workflowOn("schedule") }],
  ["failure", "can never report", "pull_request", { ...needsTest, ci: workflowOn("{push: {branches: [main]}}") }],
  [
    "failure",
    "can never report",
    "correct",
    { ...needsTest, checks: [aCheck("test")], ci: workflowOn("push", "name: renamed") },
  ],
  [
    "failure",
    "can never pass",
    "`if`",
    { ...needsTest, ci: workflowOn("pull_request", `if: "github.event_name == 'push'"`) },
  ],
  ["warning", "not run on every", "`paths`", { ...needsTest, ci: workflowOn("{pull_request: {paths: [src/**]}}") }],
  [
    "failure",
    "requires `build`",
    "branch's rules",
    { ...needsTest, rules: { checks: [{ name: "build", appId: 15368 }] } },
  ],
  ["warning", "requires `build`", "ask again", { ...needsTest, rules: { checks: [{ name: "build" }] } }],
  ["failure", "exited with status 1", "Correct `setup`", trial({ failure: "`npm ci` exited with status 1." })],
  ["failure", "No module named", "tdd.command", tests("failed", `${"noise ".repeat(900)}No module named shop`)],
  ["failure", "cannot start", "`setup` install", tests("broken")],
  ["failure", "finds no test", "tdd.command", tests("empty")],
  ["warning", "ran out of time", "tdd.timeout_minutes", tests("timed-out")],
  ["warning", "not confined", "`confinement: {}`", { confinement: "" }],
  ["warning", "become root", "in `setup`", { confinement: "confinement: {docker: true}" }],
  ["warning", "no process namespace", "Linux runner", trial({ confines: false })],
  ["warning", "were not tried", "version", { probe: { trial: undefined }, run: { conclusion: "success" } }],
  ["failure", "before it had finished", "log", { probe: { trial: undefined }, run: { conclusion: "failure" } }],
  ["failure", "requires `build`", "branch's rules", { rules: { checks: [{ name: "build" }] } }],
  ["failure", "`legion/config`", "Take it out", { rules: { checks: [{ name: "legion/config" }] } }],
  ["failure", "does not allow", "merge.method", { config: "merge: {method: merge}", rules: { linearHistory: true } }],
  ["warning", "2 approving reviews", "GitHub review", { rules: { approvals: 2 } }],
  ["failure", "HTTP 503", "Linear's status", { linear: { error: "HTTP 503" } }],
  ["failure", "Revoked", "Install", { linear: { lockout: { says: "Revoked.", remedy: "Install." } } }],
  ["failure", "`acme/web`", "LINEAR_REPOSITORIES", { linear: { uninstalled: ["acme/web"] } }],
  ["warning", "no team for `OPS`", "LINEAR_REPOSITORIES", { linear: { unknown: { teams: ["OPS"] } } }],
  ["warning", "no active user for `a@b.c`", "LINEAR_APPROVERS", { linear: { unknown: { people: ["a@b.c"] } } }],
  ["failure", "refused to start", "Switch Actions on", { probe: { refusal: "Actions is disabled" } }],
  ["failure", "could not start", "`uses` line", { probe: unclaimed, run: { conclusion: "startup_failure" } }],
  ["failure", "No runner", "label", { probe: unclaimed }],
  [
    "failure",
    "iss",
    "GITHUB_OIDC_ISSUER",
    { probe: unclaimed, run: { conclusion: "failure", errors: "The OIDC token is not valid: iss" } },
  ],
  ["failure", "`workflow_ref`", "default branch", { probe: { wrongClaim: "workflow_ref" } }],
  ["failure", "No model key", "Actions secrets", { probe: { providers: [] } }],
  ["failure", "`OPENAI_API_KEY` was refused", "Replace", key("refused", 401)],
  ["warning", "could not be proved", "again", key("unproved", 503)],
  ["warning", "did not try its keys", "version", { probe: { keys: undefined } }],
])("%s: %s", (level, says, remedy, broken) => {
  expect(findingsWith(broken)).toMatchObject([
    { level, says: expect.stringContaining(says), remedy: expect.stringContaining(remedy) },
  ]);
});

test.each([
  [401, "A JSON web token could not be decoded", "APP_ID"],
  [401, "'Expiration time' claim ('exp') is too far in the future", "clock"],
  [500, "connect ECONNREFUSED", "GITHUB_API_URL"],
])("GitHub's answer %i, %s, points to %s", (status, message, remedy) => {
  expect(diagnoseCredentials({ status, message }).remedy).toContain(remedy);
});
