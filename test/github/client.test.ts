import { generateKeyPairSync } from "node:crypto";
import nock from "nock";
import { pino } from "pino";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { RateLimited } from "../../app/errors.ts";
import { connectGitHub } from "../../app/github/app.ts";
import { dispatchJob } from "../../app/github/workflow-runs.ts";
import { githubTracker } from "../../app/trackers/github-issues/index.ts";

// Nothing listens here: nock answers every request, and lets none through.
const apiUrl = "http://127.0.0.1:9";
const NOW = 1_800_000_000_000;
const DISPATCH = "/repos/acme/shop/actions/workflows/legion.yml/dispatches";
const privateKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
  type: "pkcs8",
  format: "pem",
});

beforeAll(() => {
  if (!nock.isActive()) nock.activate();
  nock.disableNetConnect();
});
afterEach(() => nock.cleanAll());
afterAll(() => {
  nock.enableNetConnect();
  nock.restore();
});

async function connectRepo() {
  nock(apiUrl).get("/app").reply(200, { slug: "legion" });
  nock(apiUrl)
    .post("/app/installations/7/access_tokens")
    .reply(201, { token: "ghs_x", expires_at: "2099-01-01T00:00:00Z" });
  const settings = { github: { appId: 1, privateKey, webhookSecret: "a3f9", apiUrl } };
  const github = await connectGitHub({ settings, clock: { now: () => NOW }, log: pino({ level: "silent" }) });
  return github.repo({ id: 1, owner: "acme", name: "shop", installation_id: 7 });
}

async function connect() {
  const api = await connectRepo();
  return () => dispatchJob(api, { ref: "main", inputs: { job: "j1", runner: "ubuntu-latest" } });
}

test("a dispatch pins the API version, sends only an id and a label, and takes a server's empty answer", async () => {
  const dispatch = await connect();
  const sent = nock(apiUrl, { reqheaders: { "x-github-api-version": "2022-11-28", authorization: "token ghs_x" } })
    .post(DISPATCH, { ref: "main", inputs: { job: "j1", runner: "ubuntu-latest" }, return_run_details: true })
    .reply(204);
  expect([await dispatch(), sent.isDone()]).toEqual([undefined, true]);
});

test("a write that fails is not sent again behind Legion's back", async () => {
  const dispatch = await connect();
  nock(apiUrl).post(DISPATCH).times(2).reply(502);
  await expect(dispatch()).rejects.toMatchObject({ status: 502 });
  expect(nock.pendingMocks()).toHaveLength(1);
});

test.each([
  { status: 429, headers: { "retry-after": "90" }, message: "Slow down", seconds: 90 },
  {
    status: 403,
    headers: { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${NOW / 1000 + 600}` },
    message: "",
    seconds: 600,
  },
  { status: 403, headers: {}, message: "You have exceeded a secondary rate limit", seconds: 60 },
])(
  "a $status with $headers holds every request back for $seconds seconds",
  async ({ status, headers, message, seconds }) => {
    const dispatch = await connect();
    nock(apiUrl).post(DISPATCH).reply(status, { message }, headers);
    const unsent = nock(apiUrl).post(DISPATCH).reply(204);
    await expect(dispatch()).rejects.toMatchObject({ until: NOW + seconds * 1000 });
    await expect(dispatch()).rejects.toBeInstanceOf(RateLimited);
    expect(unsent.isDone()).toBe(false);
  },
);

test("any other 403 is a refusal", async () => {
  const dispatch = await connect();
  nock(apiUrl).post(DISPATCH).reply(403, { message: "Resource not accessible by integration" });
  await expect(dispatch()).rejects.toMatchObject({ status: 403 });
});

test.each([
  { what: "its repository was renamed", home: "store", movedTo: undefined },
  { what: "it was transferred, and kept its number by chance", home: "other", movedTo: { repo: "other", number: 4 } },
])("an issue answers from another address when $what", async ({ home, movedTo }) => {
  const api = await connectRepo();
  const issue = { number: 4, title: "", state: "open", labels: [], repository_url: `${apiUrl}/repos/acme/${home}` };
  nock(apiUrl).get("/repos/acme/shop/issues/4").reply(200, issue);
  nock(apiUrl)
    .get("/repos/acme/shop")
    .reply(200, { url: `${apiUrl}/repos/acme/store` });
  expect(await githubTracker(api, 4).read()).toMatchObject(movedTo ? { open: false, movedTo } : { open: true });
});
