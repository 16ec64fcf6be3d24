import { chromium } from "playwright-core";
import { expect, onTestFailed, onTestFinished, test } from "vitest";
import { systemClock } from "../../app/clock.ts";
import { startLinear } from "../../app/sandbox/linear/start.ts";
import { eventually, jsonOf, start } from "../cli/legion.ts";
import { freshGitHub, newFileLinks } from "../features/onboarding/fresh.ts";
import { PROJECTS } from "../features/onboarding/projects.ts";
import { requireProgram } from "../support/tools.ts";
import { REPO } from "../support/world.ts";
import { inspect } from "../web/inspect.ts";

const CHANGE = {
  "greet.py": 'def greet(name):\n    return f"Hello, {name}"\n',
  "tests/test_greet.py": 'from greet import greet\n\n\ndef test_greet():\n    assert greet("Ada") == "Hello, Ada"\n',
};

test("in a browser, from an empty data folder to a merged pull request on the dashboard", async () => {
  const fresh = await freshGitHub({
    files: PROJECTS.uv,
    agents: { implementer: () => ({ summary: "Add greet.", files: CHANGE }) },
    checkNames: ["ruff", "pyright", "pytest"],
    appUrl: () => appUrl,
  });
  const { admin } = fresh;
  const linear = await startLinear({ clock: systemClock });
  onTestFinished(() => linear.stop());
  const env = { ...fresh.env, LINEAR_API_URL: linear.apiUrl, LINEAR_AUTHORIZE_URL: linear.apiUrl };
  const server = start(["serve", "--json"], { env, asInstalled: true });
  onTestFailed(() => console.error(server.seen.stderr.slice(-4000)));
  await eventually(() => server.seen.stdout).toContain("\n");
  const { app_url: appUrl, setup_url: setupUrl } = jsonOf(server.seen);
  expect(server.seen.stderr).toContain(setupUrl);

  const browser = await chromium.launch({ executablePath: requireProgram("chromium") });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const complaints = [];
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && complaints.push(message.text()));
  const press = (name, on = page) => on.getByRole("button", { name, exact: true }).click();
  const follow = (name) => page.getByRole("link", { name }).click();
  const see = (text) => page.getByText(text).first().waitFor();

  await page.goto(appUrl);
  await inspect(page, "setup-locked");
  await page.goto(setupUrl);
  await inspect(page, "setup-address");
  await page.getByLabel("Public address").fill(fresh.github.apiUrl);
  await page.getByLabel("Legion's source").fill("acme/legion@v1");
  await page.getByLabel("Organisation").fill("acme");
  await press("Test the address and go on");
  await page.getByText("I have no such address yet").click();
  await inspect(page, "setup-unreachable");
  await page.getByLabel("Public address").fill(appUrl);
  await press("Test the address and go on");
  await see("leads to this server");
  await inspect(page, "setup-create");
  await press("Create the App on GitHub");
  await press("Create GitHub App");
  await see("is created, and running");
  await inspect(page, "setup-install");
  const [tab] = await Promise.all([page.context().waitForEvent("page"), follow("Install on GitHub")]);
  await press("Install", tab);
  await tab.getByText("is installed").waitFor();
  await follow("I have installed it");
  await page.getByText("Connect a Linear workspace").click();
  await inspect(page, "setup-linear");
  async function connectLinear(fields) {
    const starts = () => server.seen.stderr.split("Legion is ready").length;
    const before = starts();
    for (const [label, value] of Object.entries(fields)) await page.getByLabel(label).fill(value);
    await page.getByLabel("Who may start and approve work").fill("lead@example.com");
    await press("Connect Linear");
    await eventually(starts).toBe(before + 1);
    await follow("Go on");
  }
  await connectLinear({ "Client ID": "dummy-id", "Client secret": "dummy-secret" });
  expect(await page.getByRole("link", { name: "Install in Linear" }).getAttribute("href")).toContain("dummy-id");
  await follow("Change the settings");
  await connectLinear({ "Or a personal API key": "lin_api_wrong" });
  await see("Set LINEAR_API_KEY to a current key");
  await follow("Change the settings");
  await connectLinear({ "Or a personal API key": linear.tokens.app });
  await see("Linear is connected");
  await press("Finish");
  await see("Legion is set up");
  await inspect(page, "setup-done");
  expect((await tab.goto(`${appUrl}/setup`)).status()).toBe(404);

  const pulls = async () => (await admin.pulls.list({ ...REPO, state: "all", direction: "asc" })).data;
  await eventually(pulls).toHaveLength(1);
  const [proposed] = await pulls();
  for (const link of newFileLinks(proposed.body)) {
    await tab.goto(link);
    await press("Commit changes", tab);
    await tab.getByText("is committed").waitFor();
  }
  await tab.close();
  await admin.pulls.merge({ ...REPO, pull_number: proposed.number });

  await follow("Open the dashboard");
  await follow("Sign in with GitHub");
  await follow("admin");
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
  await inspect(page, "setup-merged");
  expect(complaints).toEqual([]);

  // The next start needs no credentials in its environment, and has no set-up page.
  server.child.kill();
  expect((await server.ended).status).toBe(0);
  const again = start(["serve", "--json"], { env: { ...env, PORT: new URL(appUrl).port } });
  await eventually(() => again.seen.stdout).toContain("\n");
  expect(jsonOf(again.seen)).toEqual({ app_url: appUrl });
  expect((await fetch(setupUrl)).status).toBe(404);
  await page.reload();
  await see("Greet people by name");
});
