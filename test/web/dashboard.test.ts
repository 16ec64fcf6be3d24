import { expect, test } from "vitest";
import { ROUTES } from "../../action/protocol/messages.ts";
import { startWorld } from "../support/world.ts";
import { signedIn, visitor } from "./visitor.ts";

const MARKUP = `<img src=x onerror="alert(1)"><script>alert(2)</script>`;
const pipeline = ["implement", "approve-merge", "merge"];

async function implementer({ run, worker, token }) {
  const base64 = Buffer.from(`secret plans ${MARKUP}`).toString("base64");
  await worker.call(ROUTES.upload, token, { run, kind: "evidence", name: "page.html", base64 });
  await worker.call(ROUTES.upload, token, { run, kind: "session", name: "session", base64 });
  return { summary: `Done ${MARKUP}`, files: { "greet.py": "1\n" }, usage: { cost_usd: 1.25 } };
}

test("a repository's work is shown to those who can read it, for as long as they can, and to nobody else", async () => {
  const world = await startWorld({ config: { pipeline }, checkNames: [], agents: { implementer } });
  const { github, sandbox } = world;
  const { pull } = await world.start({ title: `Secret plans ${MARKUP}` });
  const evidence = `/evidence/${world.runs()[0].run}/page.html`;
  const paths = [
    "/tasks?q=plans",
    "/results",
    "/",
    "/tasks/1",
    "/spend",
    "/controls",
    evidence,
    `/?repo=${sandbox.repository.id}`,
  ];
  const seesNothing = async (person, statuses) => {
    const answers = await Promise.all(paths.map((path) => person.open(path)));
    expect(answers.map(({ status }) => status)).toEqual(statuses);
    expect(answers.map(({ text }) => text).join()).not.toMatch(/secret plans|acme|1\.25/i);
  };

  const writer = await signedIn(world, "writer");
  expect((await writer.open("/")).text).toMatch(/Needs you <span class="count">1.*Secret plans.*Approve the merge/s);
  expect((await writer.open("/spend")).text).toContain("$1.25");
  for (const path of ["/", "/tasks", "/tasks/1"]) {
    const { text, headers } = await writer.open(path);
    expect(text).toContain("&lt;img src=x onerror=&quot;");
    expect(text).not.toMatch(/<img src=x|<script>/);
    expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self'; style-src 'self'/);
  }
  expect((await writer.open("/tasks/1")).text).toContain(`href="${evidence}"`);
  const file = await writer.open(evidence);
  expect(file.text).toContain(MARKUP);
  expect(Object.fromEntries(file.headers)).toMatchObject({
    "content-type": "text/plain; charset=utf-8",
    "x-content-type-options": "nosniff",
    "content-security-policy": expect.stringContaining("sandbox"),
  });
  for (const path of ["/tasks/2", "/tasks/x", "/tasks/%", "/evidence/%", evidence.replace("page.html", "session")])
    expect((await writer.open(path)).status).toBe(404);

  await seesNothing(visitor(world), Array(8).fill(401));
  expect((await visitor(world).open("/live")).status).toBe(401);

  // This one can read another repository of the same installation.
  await github.createRepository({ fullName: "else/where", from: { files: { a: "" } } });
  await world.sweep();
  const repositories = [(await world.client().rest.repos.get({ owner: "else", repo: "where" })).data];
  const undo = github.intercept(({ url }) =>
    url.startsWith("/user/installations/")
      ? { when: "before", answer: { status: 200, body: { total_count: 1, repositories } } }
      : undefined,
  );
  github.addUser({ login: "neighbour", permission: "write" });
  const neighbour = await signedIn(world, "neighbour");
  undo();
  const withoutAccess = [200, 200, 200, 404, 200, 200, 404, 200];
  expect((await neighbour.open("/controls")).text).toContain("else/where");
  await seesNothing(neighbour, withoutAccess);
  for (const scope of ["task:1", `repo:${sandbox.repository.id}`])
    expect((await neighbour.submit("/controls", { scope, state: "killed" })).status).toBe(404);

  const reader = await signedIn(world, "reader");
  expect((await reader.open("/")).text).toMatch(/Nothing is waiting for you.*write access.*Secret plans/s);
  const versionOf = async (person) => /data-version="(\w+)"/.exec((await person.open("/")).text)[1];
  const hear = await reader.listen();
  const before = await hear();
  await pull.say("/legion approve");
  expect(await hear()).not.toBe(before);
  expect((await reader.open("/tasks/1")).text).toMatch(/Receipt.*The full receipt.*Approved by<\/dt><dd>writer/s);
  github.addUser({ login: "outsider", permission: "none" });
  await seesNothing(await signedIn(world, "outsider"), withoutAccess);

  world.clock.advance(60_000 - (world.clock.now() % 60_000));
  const quiet = await versionOf(neighbour);
  await world.start();
  expect(await versionOf(neighbour)).toBe(quiet);

  github.addUser({ login: "reader", permission: "none" });
  await world.wait(3);
  await seesNothing(reader, withoutAccess);
  const mend = github.intercept(({ route }) =>
    route.endsWith("/permission") ? { when: "before", answer: { status: 502 } } : undefined,
  );
  await seesNothing(writer, withoutAccess);
  expect((await writer.open("/")).text).toContain("GitHub could not confirm your access");
  mend();
  await world.wait(1);
  expect((await writer.open("/tasks/1")).status).toBe(200);

  await reader.submit("/auth/sign-out", {});
  let last = "";
  for (let heard = await hear(); heard !== undefined; heard = await hear()) last = heard;
  expect(last).toMatch(/signed-out$/);
  await world.wait(8 * 60);
  await seesNothing(writer, Array(8).fill(401));
});

test("the controls need write access now, and a request from the dashboard itself", async () => {
  const world = await startWorld({ config: { pipeline }, checkNames: [] });
  const { issue, pull } = await world.start();
  const [admin, writer, reader] = await Promise.all(["admin", "writer", "reader"].map((who) => signedIn(world, who)));
  const pause = { scope: "task:1", state: "paused" };
  const refusals = [
    await visitor(world).submit("/controls", pause),
    await reader.submit("/controls", pause),
    await writer.submit("/controls", { ...pause, scope: "all" }),
    await writer.submit("/controls", pause, { origin: "https://elsewhere.example" }),
    await writer.submit("/controls", pause, { origin: "null" }),
    await writer.submit("/controls", pause, { "sec-fetch-site": "same-site" }),
    await writer.submit("/controls", { ...pause, token: "" }),
    await writer.submit("/controls", { ...pause, token: await admin.token() }),
    await writer.submit("/auth/sign-out", { token: "" }),
    await writer.submit("/controls", { ...pause, state: "merged" }),
  ];
  expect(refusals.map(({ status }) => status)).toEqual([401, ...Array(8).fill(403), 400]);
  await world.settle();
  expect(await issue.status()).not.toContain("paused");
  expect((await reader.open("/tasks/1")).text).not.toContain('action="/controls"');

  const paused = await writer.submit("/controls", { ...pause, next: "//elsewhere.example" });
  expect(paused.url).toBe(`${world.sandbox.appUrl}/`);
  await pull.say("/legion approve", { as: "admin" });
  expect(await issue.status()).toContain("`writer` paused this task");
  world.github.addUser({ login: "writer", permission: "read" });
  expect((await writer.submit("/controls", { ...pause, state: "on" })).status).toBe(403);

  await admin.submit("/controls", { scope: "all", state: "killed" });
  await admin.submit("/controls", { ...pause, state: "on" });
  await world.settle();
  expect((await reader.open("/")).text).toContain("All of Legion is stopped by the kill switch");
  expect(await pull.merged()).toBe(false);
  await admin.submit("/controls", { scope: "all", state: "on" });
  await world.settle();
  expect(await pull.merged()).toBe(true);
});

test("a sign-in is bound to the browser that began it, outlives a restart, and ends on signing out", async () => {
  const world = await startWorld();
  const { sandbox, github } = world;
  const exchanges = [];
  github.onExchange((exchange) => exchanges.push(exchange));
  const callbackFor = async (person) => {
    const authorize = (await person.once("/auth/sign-in?login=writer&next=/spend")).headers.get("location");
    return new URL((await person.once(authorize)).headers.get("location"));
  };
  const [person, another] = [visitor(world), visitor(world)];
  expect((await person.open("/auth/sign-in")).text).toMatch(/>admin<.*>writer<.*>reader</s);
  const theirs = await callbackFor(another);
  const mine = await callbackFor(person);
  expect((await visitor(world).open(theirs)).status).toBe(400);
  expect((await person.open(theirs)).text).toContain("began in another browser");
  theirs.searchParams.set("state", mine.searchParams.get("state"));
  expect((await person.open(theirs)).text).toContain("bad_verification_code");

  expect(await person.open(mine)).toMatchObject({ status: 200, url: `${sandbox.appUrl}/spend` });
  expect((await person.open(mine)).status).toBe(400);
  for (const line of person.setCookies) expect(line).toMatch(/; HttpOnly; SameSite=Lax/);
  const userRequests = () => exchanges.filter(({ caller }) => caller === "writer").length;
  const atSignIn = userRequests();

  // The open stream must not hold the App up, and must end properly rather than be cut off.
  const hear = await person.listen();
  await hear();
  await sandbox.restartApp();
  await expect.poll(hear).toBeUndefined();
  await world.wait(3);
  expect((await person.open("/controls")).text).toContain("acme/shop");
  expect(userRequests()).toBe(atSignIn);

  const sealed = person.jar.get("legion-session");
  const statusWith = async (value) =>
    (await another.open("/", { headers: { cookie: `legion-session=${value}` } })).status;
  expect(await statusWith(sealed)).toBe(200);
  expect(await statusWith(sealed.slice(0, -4))).toBe(401);
  expect(await statusWith(another.jar.get("legion-sign-in"))).toBe(401);
  await person.submit("/auth/sign-out", {});
  expect(await statusWith(sealed)).toBe(401);
});
