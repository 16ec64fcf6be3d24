import { decodeJwt, generateKeyPair, SignJWT } from "jose";
import { expect, test } from "vitest";
import { ROUTES } from "../../action/protocol/messages.ts";
import { startWorld } from "../support/world.ts";

/** A world whose jobs stand still before their claim, so that the story can act as each worker. */
async function worldOfWaitingWorkers() {
  const world = await startWorld({ config: { pipeline: ["implement", "approve-merge", "merge"] } });
  const gate = world.hold();
  const workers = [];
  world.script.work = async (worker) => {
    workers.push(worker);
    await gate.wait(worker.job.signal);
    return { conclusion: "success", log: "" };
  };
  return { world, workers, ...(await world.start()) };
}

function reportOf({ assignment }, text) {
  const changes = [{ path: "greet.py", mode: "100644", base64: Buffer.from(text).toString("base64") }];
  return { run: assignment.run, outcome: "finished", result: { summary: "Add greet." }, changes, usage: {} };
}

test("a claim needs the dispatched job's own OIDC token, and is accepted once", async () => {
  const { world, workers } = await worldOfWaitingWorkers();
  const [worker] = workers;
  const genuine = await worker.mint();
  const claims = decodeJwt(genuine);
  for (const [wrong, status] of [
    [{ iss: `${claims.iss}/other` }, 401],
    [{ aud: "legion:another-job" }, 401],
    [{ exp: claims.iat - 600 }, 401],
    [{ repository_id: "999999" }, 403],
    [{ ref: "refs/heads/feature" }, 403],
    [{ workflow_ref: claims.workflow_ref.replace("legion.yml", "ci.yml") }, 403],
    [{ workflow_ref: claims.workflow_ref.replace("heads/main", "heads/feature") }, 403],
    [{ event_name: "pull_request" }, 403],
    [{ run_id: "999999" }, 403],
  ]) {
    const answer = await worker.claim({ token: await world.github.signOidcToken({ ...claims, ...wrong }) });
    const [name] = Object.keys(wrong);
    expect(answer, name).toEqual({ status, body: { error: expect.stringContaining(name) } });
  }
  const { privateKey } = await generateKeyPair("RS256");
  const otherKey = await new SignJWT(claims).setProtectedHeader({ alg: "RS256", kid: "sandbox" }).sign(privateKey);
  for (const token of [otherKey, "not a token"]) expect((await worker.claim({ token })).status).toBe(401);
  const byHand = await worker.call(ROUTES.claim, await worker.mint("legion:none"), { job: "none", providers: [] });
  expect(byHand.status).toBe(404);

  const first = await worker.claim({ token: genuine });
  expect(first.body.assignment.role).toBe("implementer");
  expect(await worker.claim({ token: genuine })).toEqual(first);
  expect(await worker.claim()).toEqual({ status: 409, body: { error: expect.any(String) } });
});

test("a job's token is good for that job alone, and its result counts once", async () => {
  const { world, workers } = await worldOfWaitingWorkers();
  await world.start();
  const [worker, neighbour] = workers;
  const [{ body: mine }, { body: theirs }] = [await worker.claim(), await neighbour.claim()];
  const send = async (token, report) => (await worker.call(ROUTES.report, token, report)).status;
  expect(await send(mine.token, reportOf(theirs, "another's"))).toBe(403);
  expect(await send(await worker.mint(), reportOf(mine, "no job token"))).toBe(401);

  const report = reportOf(mine, "first");
  expect(await Promise.all([send(mine.token, report), send(mine.token, report)])).toEqual([200, 200]);
  await world.settle();
  await send(mine.token, reportOf(mine, "second thoughts"));
  await world.settle();
  const pulls = await world.pulls();
  expect(pulls).toHaveLength(1);
  const head = await pulls[0].head();
  expect(world.git("rev-list", "--count", `main..${head}`).trim()).toBe("1");
  expect(world.git("show", `${head}:greet.py`)).toBe("first");
});

test("a superseded run is told to stop, and its result is refused", async () => {
  const { world, workers } = await worldOfWaitingWorkers();
  const { body: old } = await workers[0].claim();
  const beat = async () =>
    (await workers[0].call(ROUTES.heartbeat, old.token, { run: old.assignment.run, usage: {} })).body;
  await world.wait(8);
  expect(await beat()).toMatchObject({ cancel: false });
  await world.wait(8);
  expect(workers).toHaveLength(1);

  await world.wait(8);
  expect(await beat()).toMatchObject({ cancel: true });
  const { body: fresh } = await workers[1].claim();
  expect((await workers[0].call(ROUTES.report, old.token, reportOf(old, "stale"))).status).toBe(409);
  expect((await workers[1].call(ROUTES.report, fresh.token, reportOf(fresh, "fresh"))).status).toBe(200);
  await world.settle();
  const [pull] = await world.pulls();
  expect(world.git("show", `${await pull.head()}:greet.py`)).toBe("fresh");
});
