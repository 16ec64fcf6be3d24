import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../app/clock.ts";
import { listen } from "../../app/legion.ts";
import { startLinear } from "../../app/sandbox/linear/start.ts";
import { save, savedFile } from "../../app/web/setup/saved.ts";
import { eventually, jsonOf, legion } from "../cli/legion.ts";
import { freshGitHub, newFileLinks } from "../features/onboarding/fresh.ts";
import { atBrowser, serving } from "../features/onboarding/operator.ts";
import { PROJECTS } from "../features/onboarding/projects.ts";
import { REPO } from "../support/world.ts";
import { inspect } from "../web/inspect.ts";

const CHANGE = {
  "greet.py": 'def greet(name):\n    return f"Hello, {name}"\n',
  "tests/test_greet.py": 'from greet import greet\n\n\ndef test_greet():\n    assert greet("Ada") == "Hello, Ada"\n',
};
const BAD_GATEWAY = { when: "before", answer: { status: 502, body: { message: "Server Error" } } };
const [WORKFLOW, PROBE] = ["Workflow and config", "Model keys and a probe run"];

/** A wrong address of the worst kind: it says yes to everything. */
async function parkedDomain() {
  const server = createServer((_, response) => response.end("For sale"));
  onTestFinished(() => void server.close());
  return listen(server, { host: "127.0.0.1", port: 0 });
}

test("from an empty data folder to a merge, with a mistake and a restart at every step", async () => {
  const checkNames = [];
  const { github, admin, env, keys } = await freshGitHub({
    files: PROJECTS.uv,
    agents: { implementer: () => ({ summary: "Add greet.", files: CHANGE }) },
    checkNames,
    appUrl: () => appUrl,
  });
  const server = await serving(env);
  const appUrl = server.printed.app_url;
  const { page, faults, press, see, fill, inNewTab, toDo } = await atBrowser();
  const pulls = async () => (await admin.pulls.list({ ...REPO, state: "all", direction: "asc" })).data;
  const failing = (route) => github.intercept((request) => (request.route === route ? BAD_GATEWAY : undefined));
  async function restartAndSee(text) {
    await server.restart();
    expect(server.log()).toContain(server.printed.setup_url);
    await page.reload();
    await see(text);
  }

  await page.goto(`${appUrl}/tasks/1`);
  await see("legion setup");
  await inspect(page, "setup-locked");
  await page.goto(server.printed.setup_url);
  await restartAndSee("A private copy of Legion's source must first be opened");
  await inspect(page, "setup-address");
  const parked = await parkedDomain();
  await fill({ "Public address": parked, "Legion's source": "acme/legion@v1", Organisation: "acme" });
  await server.restart();
  await press("Test the address and go on");
  await page.getByText("I have no such address yet").press("Enter");
  await inspect(page, "setup-unreachable");
  await press("Go on all the same");
  await restartAndSee("Outside collaborators cannot");
  await inspect(page, "setup-create");
  const oldTab = await page.context().newPage();
  await oldTab.goto(`${appUrl}/setup/address`);

  // The key survives a restart on GitHub's form, and a GitHub that fails when it is asked for.
  await press("Create the App on GitHub");
  await server.restart();
  let mend = failing("POST /app-manifests/{code}/conversions");
  await press("Create GitHub App");
  await see("Reload this page to try again");
  const wayBack = page.url();
  mend();
  await restartAndSee("Legion has its App");
  await inspect(page, "setup-install");
  await restartAndSee("no installation yet");
  await page.goto(wayBack);
  await see("has its App already");
  mend = failing("GET /app/installations");
  await page.reload();
  await see("GitHub failed (HTTP 502");
  await inspect(page, "setup-problem");
  mend();
  await press("Go on with set-up");

  // GitHub takes its webhooks for delivered, and the pull request gets the wrong address.
  await inNewTab("Install on GitHub", "Install");
  await restartAndSee("It is installed on acme/shop");
  await eventually(pulls).toHaveLength(1);
  expect((await pulls())[0].body).toContain(parked);
  expect(await toDo()).toEqual(["Address", "Webhooks", WORKFLOW]);
  await inspect(page, "setup-wrong-address");
  await press("Change the address");
  await fill({ "Public address": appUrl, Operators: "admin" });
  await inspect(page, "setup-move");
  await press("Test the address and save");
  await see(`unless it is ${appUrl}/auth/callback`);
  await restartAndSee("latest webhook arrived");
  await eventually(async () => (await pulls())[0].body).not.toContain(parked);
  const [proposed] = await pulls();
  expect(newFileLinks(proposed.body)[0]).toContain(encodeURIComponent(appUrl));
  const config = await admin.repos.getContent({ ...REPO, path: ".github/legion.yml", ref: proposed.head.sha });
  expect(atob(config.data.content)).toContain(`$schema=${appUrl}/`);

  // It is merged without either workflow.
  await admin.pulls.merge({ ...REPO, pull_number: proposed.number });
  await restartAndSee("The default branch has no");
  await inNewTab("Add .github/workflows/legion.yml", "Commit changes");
  await page.reload();
  await inNewTab("Add .github/workflows/legion-checks.yml", "Commit changes");
  checkNames.push("ruff", "pyright", "pytest");
  await eventually(toDo).toEqual([PROBE]);

  keys.openai = "refused";
  await press("Start a probe run");
  await server.restart();
  await eventually(async () => (await toDo()) && page.locator("main").innerText()).toContain("was refused");
  keys.openai = "works";
  await press("Start another probe run");
  await eventually(async () => (await toDo()).filter((step) => step !== "Webhooks")).toEqual([]);
  // A delivery may have fallen into a restart.
  if ((await toDo()).length > 0) await press("Point the webhook here");
  await restartAndSee("Legion is set up");
  await inspect(page, "setup-done");

  await press("Finish and lock this page");
  for (const go of ["reload", "goBack", "goForward"]) {
    await page[go]();
    await see("The set-up page is locked");
  }
  await inspect(page, "setup-finished");
  await press("Test the address and go on", oldTab);
  expect(await oldTab.locator("main").innerText()).toContain("legion setup");
  await server.restart();
  expect(server.printed).toEqual({ app_url: appUrl });

  await page.goto(`${appUrl}/set-up`);
  await press("Go to the dashboard");
  await press("Sign in with GitHub");
  await page.getByRole("link", { name: "admin" }).click();
  const issue = (await admin.issues.create({ ...REPO, title: "Greet people by name", labels: ["legion"] })).data;
  async function approve(issue_number) {
    const said = async () => (await admin.issues.listComments({ ...REPO, issue_number })).data.map(({ body }) => body);
    await eventually(async () => (await said()).join()).toContain("/legion approve");
    await admin.issues.createComment({ ...REPO, issue_number, body: "/legion approve" });
  }
  await approve(issue.number);
  await eventually(pulls).toHaveLength(2);
  await approve((await pulls())[1].number);
  await eventually(async () => (await pulls())[1].merged_at).toBeTruthy();
  await page.locator("#ended").getByRole("link", { name: "Greet people by name" }).click();
  await page.getByText("Merged", { exact: true }).first().waitFor();
  expect(faults).toEqual([]);
  expect(await server.stop()).toBe(0);
});

test("an operator comes back to an installation of the first release, for Linear and a new key", async () => {
  const { github, env } = await freshGitHub({ files: PROJECTS.uv, appUrl: () => appUrl });
  const linear = await startLinear({ clock: systemClock });
  onTestFinished(() => linear.stop());
  const lead = linear.users.member.email;
  const revoked = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
    type: "pkcs1",
    format: "pem",
  });
  save(env, { APP_ID: String(github.app.id), PRIVATE_KEY: revoked, WEBHOOK_SECRET: "not-the-one-that-github-has" });
  const saved = () => JSON.parse(readFileSync(savedFile(env), "utf8"));
  const server = await serving({
    ...env,
    LINEAR_API_URL: linear.apiUrl,
    LINEAR_AUTHORIZE_URL: linear.oauth.authorizeUrl,
  });
  const appUrl = server.printed.app_url;
  expect(server.printed).toEqual({ app_url: appUrl });
  github.deliverTo(`${appUrl}/api/github/webhooks`);
  await fetch(`${github.apiUrl}/apps/legion/installations/new`, { method: "POST" });
  const { page, faults, press, see, fill, inNewTab, toDo } = await atBrowser();
  const errors = () => page.locator(".field:has([aria-invalid=true]) label[for]").allTextContents();

  await page.goto(jsonOf(await legion(["setup", "--json"], { env: server.env })).setup_url);
  await see("does not accept this App id with this private key");
  await press("Change the credentials");
  for (const key of ["no key", revoked]) {
    await fill({ "Private key": key });
    await press("Test and save");
    expect(await errors()).toEqual(["Private key"]);
  }
  await inspect(page, "setup-credentials");
  await fill({ "Private key": github.app.privateKey });
  await press("Test and save");
  await see("refused the latest delivery's signature");
  await press("Point the webhook here");
  await see("latest webhook arrived");

  await press("Connect Linear");
  const routing = "Where tickets go";
  const approvers = "Who may start and approve work";
  await fill({ "Or a personal API key": "lin_api_wrong", [approvers]: lead });
  await press("Test and save");
  expect(await errors()).toEqual(["Or a personal API key"]);
  const secrets = { "Or a personal API key": linear.tokens.app, "Webhook signing secret": linear.webhookSecret };
  await fill({ ...secrets, [routing]: "OPS=acme/shop,*=acme/gone", [approvers]: `${lead},nobody@example.com` });
  await press("Test and save");
  await see("Linear shows Legion no team OPS, only ENG. The GitHub App is not installed on acme/gone.");
  await see("no active user for nobody@example.com.");
  expect(await page.locator("main").innerText()).not.toContain("LINEAR_");
  expect(saved().LINEAR_API_KEY).toBeUndefined();
  await inspect(page, "setup-linear-refused");
  await fill({ [routing]: "ENG=acme/shop", [approvers]: lead });
  await press("Test and save");
  await see("Linear is connected");

  // A change to one field leaves all the others.
  await server.restart();
  const before = saved();
  expect(before.LINEAR_WEBHOOK_SECRET).toBe(linear.webhookSecret);
  await press("Change Linear's settings");
  for (const secret of Object.values(secrets)) expect(await page.content()).not.toContain(secret);
  await inspect(page, "setup-linear");
  await fill({ "Who may only start work": linear.users.outsider.id });
  await press("Test and save");
  expect(saved()).toEqual({ ...before, LINEAR_STARTERS: linear.users.outsider.id });

  // What Linear can tell only once its application is installed is told then.
  await press("Change Linear's settings");
  const { clientId, clientSecret } = linear.oauth;
  await fill({ "Client ID": clientId, "Client secret": clientSecret, [approvers]: "nobody@example.com" });
  await press("Test and save");
  await server.restart();
  await inNewTab("Install in Linear");
  expect(await toDo()).toContain("Linear");
  await see(`${approvers}: Linear has no active user for nobody@example.com.`);
  await press("Change Linear's settings");
  await fill({ [approvers]: lead });
  await press("Test and save");
  await see("Linear is connected");
  linear.revokeApp();
  expect(await toDo()).toContain("Linear");
  await press("Change Linear's settings");
  await press("Disconnect Linear");
  expect(Object.keys(saved()).toSorted()).toEqual(["APP_ID", "PRIVATE_KEY", "WEBHOOK_SECRET"]);
  expect(faults).toEqual([]);
});
