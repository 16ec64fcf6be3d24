import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Probot } from "probot";
import { expect, onTestFinished, test } from "vitest";
import { HOUR } from "../../app/clock.ts";
import { movableClock } from "../../app/sandbox/movable-clock.ts";
import { aGitHub, at, statusOf } from "./github-fixture.ts";

const issue = { ...at, issue_number: 1 };

test("each caller can do only what GitHub would let it", async () => {
  const { github, app, reader, writer, jwt, client, commit, openPull } = await aGitHub();
  const { data } = await reader.issues.create({ ...at, title: "Goal", labels: ["legion"] });
  const comment_id = (await writer.issues.createComment({ ...issue, body: "Mine" })).data.id;
  const { pull, sha } = await openPull();

  expect(data.labels).toEqual([]);
  expect(await statusOf(reader.issues.createComment({ ...issue, body: "Hello" }))).toBe(201);
  expect(await statusOf(reader.issues.addLabels({ ...issue, labels: ["legion"] }))).toBe(403);
  expect(await statusOf(reader.issues.updateComment({ ...at, comment_id, body: "Ours" }))).toBe(403);
  expect(await statusOf(reader.pulls.merge(pull))).toBe(403);
  expect(await statusOf(writer.checks.create({ ...at, name: "pytest", head_sha: sha }))).toBe(403);
  expect(await statusOf(app.repos.createCommitStatus({ ...at, sha, state: "success" }))).toBe(403);
  expect(await statusOf(commit("ci", { ".github/workflows/ci.yml": "on: push" }))).toBe(403);
  expect(await statusOf(jwt.issues.get(issue))).toBe(401);
  expect(await statusOf(client("not.a.jwt").apps.getAuthenticated())).toBe(401);
  github.expireInstallationTokens();
  expect(await statusOf(app.issues.get(issue))).toBe(401);
});

test("lists are paged, bodies are limited, and an unchanged answer is free", async () => {
  const { github, app } = await aGitHub();
  await app.issues.create({ ...at, title: "Goal", labels: Array.from({ length: 101 }, (_, n) => `label ${n}`) });

  expect((await app.issues.listLabelsOnIssue(issue)).data).toHaveLength(30);
  expect((await app.issues.listLabelsOnIssue({ ...issue, per_page: 500 })).data).toHaveLength(100);
  expect(await app.paginate(app.issues.listLabelsOnIssue, issue)).toHaveLength(101);
  expect(await statusOf(app.issues.createComment({ ...issue, body: "x".repeat(65_537) }))).toBe(422);

  const headers = { "if-none-match": (await app.issues.get(issue)).headers.etag };
  const before = { ...github.requests };
  expect(await statusOf(app.issues.get({ ...issue, headers }))).toBe(304);
  expect(github.requests).toEqual(before);
  await app.issues.createComment({ ...issue, body: "x".repeat(65_536) });
  expect(await statusOf(app.issues.get({ ...issue, headers }))).toBe(200);
  expect(github.requests).toEqual({ reads: before.reads + 1, writes: before.writes + 1 });
});

test("a fault refuses a write, or loses its answer", async () => {
  const { github, app, writer } = await aGitHub();
  const faults = [
    { when: "before", answer: { status: 502 } },
    { when: "after", answer: "drop" },
  ];
  github.intercept(({ caller }) => (caller === "app" ? faults.shift() : undefined));

  expect(await statusOf(app.issues.create({ ...at, title: "Refused" }))).toBe(502);
  await expect(app.issues.create({ ...at, title: "Lost" })).rejects.toThrow();
  expect((await writer.issues.listForRepo(at)).data).toMatchObject([{ title: "Lost" }]);
});

test("webhooks are signed, sent once, and can be held back and sent again", async () => {
  const { github, writer, quiet } = await aGitHub();
  const received = [];
  const server = createServer(async (request, response) => {
    received.push({ headers: request.headers, body: await text(request) });
    response.writeHead(500).end();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  github.deliverTo(`http://127.0.0.1:${server.address().port}/hook`);
  github.filterDeliveries(({ payload }) => payload.action !== "labeled");

  await writer.issues.create({ ...at, title: "Goal", labels: ["legion"] });
  await quiet();
  expect(github.deliveries.map(({ status }) => status)).toEqual([500, undefined]);
  const [{ headers, body }] = received;
  const signature = createHmac("sha256", github.app.webhookSecret).update(body).digest("hex");
  expect(headers).toMatchObject({ "x-github-event": "issues", "x-hub-signature-256": `sha256=${signature}` });
  expect(JSON.parse(body)).toMatchObject({ action: "opened", sender: { login: "writer" }, installation: {} });

  await github.redeliver(github.deliveries[1]);
  expect(received.map((each) => each.headers["x-github-delivery"])).toEqual(github.deliveries.map(({ id }) => id));
});

test("`since` follows the clock that was passed in", async () => {
  const { app, clock } = await aGitHub();
  await app.issues.create({ ...at, title: "Goal" });
  await app.issues.createComment({ ...issue, body: "Early" });
  clock.advance(HOUR);
  const { data } = await app.issues.createComment({ ...issue, body: "Late" });
  expect((await app.issues.listComments({ ...issue, since: data.created_at })).data).toMatchObject([{ body: "Late" }]);
  expect(await (await fetch(data.html_url)).text()).toContain("Early");
});

test("moving the clock fires the timers that fall due, earliest first", () => {
  const clock = movableClock();
  const fired = [];
  const cancels = [3, 2, 1, 9].map((hours) => clock.after(hours * HOUR, () => fired.push(hours)));
  cancels[1]();
  clock.advance(4 * HOUR);
  expect(fired).toEqual([1, 3]);
  clock.advance(5 * HOUR);
  expect(fired).toEqual([1, 3, 9]);
});

test("Probot signs in, takes a webhook and answers it", async () => {
  const { github, writer, quiet } = await aGitHub();
  const { id: appId, privateKey, webhookSecret: secret } = github.app;
  const probot = new Probot({ appId, privateKey, secret, baseUrl: github.apiUrl, logLevel: "fatal" });
  await probot.load((app) => {
    app.on("issues.opened", (context) => context.octokit.rest.issues.createComment(context.issue({ body: "Seen" })));
  });
  const server = createServer(await probot.getNodeMiddleware()).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  github.deliverTo(`http://127.0.0.1:${server.address().port}/api/github/webhooks`);

  await writer.issues.create({ ...at, title: "Goal" });
  await quiet();
  expect((await writer.issues.listComments(issue)).data).toMatchObject([{ user: { login: "legion[bot]" } }]);
  expect(github.deliveries).toMatchObject([{ status: 200 }, { event: "issue_comment", status: 200 }]);
});
