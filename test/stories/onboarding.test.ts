import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer } from "node:http";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../app/clock.ts";
import { readSettings } from "../../app/read-settings.ts";
import { newLink } from "../../app/web/setup/gate.ts";
import { savedFile, withSaved } from "../../app/web/setup/saved.ts";
import { startServer } from "../../app/web/setup/server.ts";
import { eventually } from "../cli/legion.ts";
import { freshGitHub, newFileLinks } from "../features/onboarding/fresh.ts";
import { REPO, startWorld } from "../support/world.ts";

const attribute = (page, pattern) => pattern.exec(page)[1].replaceAll("&quot;", '"').replaceAll("&amp;", "&");
const post = (url, fields = {}, headers = {}) =>
  fetch(url, { method: "POST", body: new URLSearchParams(fields), headers, redirect: "manual" });

test("from no credentials to a merge, in a repository with no tests and no CI", async () => {
  const { github, env, admin } = await freshGitHub({ files: { "README.md": "# Shop\n" }, appUrl: () => setup.url });
  const setup = await startServer({
    env,
    clock: systemClock,
    log: pino({ level: process.env.LEGION_TEST_LOG ?? "silent" }),
  });
  onTestFinished(() => setup.stop());
  const { url } = setup;

  // Only the first to bring the token gets in, and no webhook is taken meanwhile.
  expect((await fetch(`${url}/setup?token=guess`)).status).toBe(403);
  expect((await post(`${url}/api/github/webhooks`)).status).toBe(503);
  const entered = await fetch(setup.setupUrl, { redirect: "manual" });
  const headers = { cookie: entered.headers.get("set-cookie").split(";")[0] };
  expect((await fetch(setup.setupUrl)).status).toBe(403);
  const read = async (path = "/setup") => (await fetch(url + path, { headers })).text();
  const token = attribute(await read(), /name="token" value="(.*?)"/);
  const answers = { token, publicUrl: url, source: "acme/legion@v1", organization: "acme" };
  expect((await post(`${url}/setup/address`, answers)).status).toBe(403);
  expect((await post(`${url}/setup/address`, { ...answers, token: "" }, headers)).status).toBe(403);
  const misled = await post(`${url}/setup/address`, { ...answers, publicUrl: github.apiUrl }, headers);
  expect(await misled.text()).toContain("Something else answers there");
  await post(`${url}/setup/address`, answers, headers);

  const form = await read();
  const manifest = attribute(form, /name="manifest" value="(.*?)"/);
  expect(JSON.parse(manifest).public).toBe(false);
  const registered = await post(attribute(form, /action="(.*?organizations\/acme.*?)"/), { manifest, confirmed: "" });
  const back = registered.headers.get("location").slice(url.length);
  expect(await read(back.replace("state=", "state=x"))).toContain("not asked for");
  expect(await read(back.replace("code=", "code=x"))).toContain("GitHub did not hand over the App");
  const created = await read(back);
  expect(statSync(savedFile(env)).mode & 0o777).toBe(0o600);
  expect(readSettings(withSaved(env))).toMatchObject({ publicUrl: url, github: { appId: github.app.id } });
  expect(created).toContain("no installation yet");
  expect((await fetch(`${url}/setup`)).status).toBe(403);

  await setup.app.idle();
  await post(attribute(created, /href="([^"]*installations\/new)"/));
  const pulls = async () => (await admin.pulls.list({ ...REPO, state: "all", direction: "asc" })).data;
  await eventually(pulls).toHaveLength(1);
  const refused = await post(`${url}/setup/linear`, { token, LINEAR_API_KEY: "lin_dummy" }, headers);
  expect(await refused.text()).toContain("List the e-mail addresses");
  expect(withSaved(env).LINEAR_API_KEY).toBeUndefined();
  await post(`${url}/setup/finish`, { token }, headers);
  expect(await read()).toContain("2 steps are left");
  expect((await (await fetch(`${url}/schema/legion.json`)).json()).properties).toHaveProperty("pipeline");

  // Merged without its workflow, it is mended by the doctor's link.
  const [proposed] = await pulls();
  expect(proposed.body).toContain("Required checks: **none**");
  await admin.pulls.merge({ ...REPO, pull_number: proposed.number });
  const thread = { ...REPO, issue_number: proposed.number };
  await admin.issues.createComment({ ...thread, body: "/legion doctor" });
  const answer = async () => (await admin.issues.listComments(thread)).data[1]?.body;
  await eventually(answer).toContain("The default branch has no");
  await post(/\]\((\S+\/new\/main\?\S+)\)/.exec(await answer())[1]);
  const issue = {
    ...REPO,
    issue_number: (await admin.issues.create({ ...REPO, title: "Greet", labels: ["legion"] })).data.number,
  };
  const needs = async () => (await setup.app.tasks())[0]?.standing?.needs;
  await eventually(needs).toBe("issue-approval");
  await admin.issues.createComment({ ...issue, body: "/legion approve" });
  await eventually(needs).toBe("pull-approval");
  await admin.issues.createComment({ ...issue, issue_number: (await pulls())[1].number, body: "/legion approve" });
  await eventually(async () => (await pulls())[1].merged_at).toBeTruthy();

  // A merged task shows all that a probe would.
  await eventually(read).toContain("Legion is set up");
  await post(`${url}/setup/finish`, { token }, headers);
  expect((await post(`${url}/setup/linear`, { token }, headers)).status).toBe(403);
});

test("an App is taken over from another server, and the page can be locked with steps left", async () => {
  const { github, env: fresh } = await freshGitHub({ files: { ".github/legion.yml": "{}" }, appUrl: () => url });
  const env = { ...fresh, LEGION_OPERATORS: "contractor" };
  const former = createServer((_, response) => response.end()).listen(0, "127.0.0.1");
  onTestFinished(() => void former.close());
  await once(former, "listening");
  github.deliverTo(`http://127.0.0.1:${former.address().port}`);
  await Promise.all([once(former, "request"), post(`${github.apiUrl}/apps/legion/installations/new`)]);
  const { url, setupUrl, stop } = await startServer({ env, clock: systemClock, log: pino({ level: "silent" }) });
  onTestFinished(stop);
  const headers = { cookie: (await fetch(setupUrl, { redirect: "manual" })).headers.get("set-cookie").split(";")[0] };
  const read = async () => (await fetch(`${url}/setup`, { headers })).text();
  const token = attribute(await read(), /name="token" value="(.*?)"/);
  await post(`${url}/setup/address`, { token, publicUrl: url, source: "acme/legion@v1" }, headers);
  const enter = (APP_ID) => post(`${url}/setup/app`, { token, APP_ID, PRIVATE_KEY: github.app.privateKey }, headers);
  expect(await (await enter("Legion")).text()).toContain("Give the number");
  expect(await (await enter("7")).text()).toContain("does not accept this App id");
  await enter(String(github.app.id));
  const taken = await read();
  expect(taken).toContain("no sign that webhooks arrive");
  expect(taken).toContain(`${url}/auth/callback`);
  await post(`${url}/setup/webhook`, { token }, headers);
  await eventually(read).toContain("latest webhook arrived");

  // An operator whom the environment names must not outlast that variable.
  await post(`${url}/setup/address`, { token, source: "acme/legion@v2" }, headers);
  expect(withSaved(fresh).LEGION_SOURCE).toBe("acme/legion@v2");
  expect(withSaved(fresh).LEGION_OPERATORS).toBeUndefined();

  const unused = url + newLink(env, systemClock);
  await post(url + attribute(await read(), /action="([^"]*)"(?:(?!<form).)*>Lock this page/s), { token }, headers);
  expect([await read(), await (await fetch(unused)).text()]).toEqual(Array(2).fill(expect.stringContaining("locked")));
});

test("a lost installation is made up for once, and a change to the config is checked", async () => {
  const world = await startWorld();
  const { github, sandbox } = world;
  const { pulls, checks, git } = world.client("admin").rest;
  const api = { owner: "acme", repo: "api" };
  await github.createRepository({ fullName: "acme/api", from: { files: { "uv.lock": "", "pyproject.toml": "" } } });
  sandbox.settings.source = "acme/legion@v1";
  await sandbox.restartApp();
  await world.settle();
  const [proposed, ...others] = (await pulls.list(api)).data;
  expect([others, await world.pulls()]).toEqual([[], []]);
  expect(newFileLinks(proposed.body)).toHaveLength(2);
  const checkOn = async (repo, ref) =>
    (await checks.listForRef({ ...repo, ref, check_name: "legion/config" })).data.check_runs;
  expect(await checkOn(api, proposed.head.sha)).toMatchObject([{ conclusion: "success" }]);

  // An open proposal follows the settings, and tells of a workflow that is on its branch already.
  await post(newFileLinks(proposed.body)[0]);
  sandbox.settings.source = "acme/legion@v2";
  await sandbox.restartApp();
  await world.settle();
  const [{ body }] = (await pulls.list(api)).data;
  expect(body).toContain("/edit/legion-set-up/.github/workflows/legion.yml), which is older");
  expect([body.includes("@v1"), newFileLinks(body).length]).toEqual([false, 1]);
  await pulls.update({ ...api, pull_number: proposed.number, state: "closed" });
  await world.wait(61);
  await world.sweep();
  expect((await pulls.list({ ...api, state: "all" })).data).toHaveLength(1);

  await git.createRef({ ...REPO, ref: "refs/heads/tune", sha: world.git("rev-parse", "main").trim() });
  const unrelated = await world.push("tune", { "a.txt": "a" });
  await pulls.create({ ...REPO, title: "Tune", head: "tune", base: "main" });
  await world.settle();
  expect(await checkOn(REPO, unrelated)).toEqual([]);
  const broken = await world.push("tune", { ".github/legion.yml": "limits:\n  worker: 2\n" });
  await world.settle();
  await world.sweep();
  const failed = await checkOn(REPO, broken);
  expect(failed).toMatchObject([{ conclusion: "failure" }]);
  expect((await checks.listAnnotations({ ...REPO, check_run_id: failed[0].id })).data).toMatchObject([
    { path: ".github/legion.yml", start_line: 2, message: expect.stringContaining("`workers`") },
  ]);
});
