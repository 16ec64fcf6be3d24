import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { LIMITS } from "../../../action/protocol/limits.ts";
import { ROUTES } from "../../../action/protocol/messages.ts";
import { UPLOAD_BYTES } from "../../../app/runtime/workers/transfers.ts";
import { startWorld } from "../../support/world.ts";
import { STATED } from "./page.ts";

const stated = STATED["Requests to the App"];

/** Announces a body and never sends it, so that only an App that refuses it unread can answer. */
async function announce(url, { bytes, token }) {
  const headers = {
    "content-length": bytes,
    authorization: `Bearer ${token}`,
    "x-hub-signature-256": "sha256=0",
    "x-github-delivery": "1",
    "x-github-event": "push",
  };
  const outgoing = request(url, { method: "POST", headers, agent: false });
  outgoing.flushHeaders();
  const [response] = await once(outgoing, "response");
  const { error } = await json(response);
  outgoing.destroy();
  return `${response.statusCode} ${error}`;
}

test("each request past its limit is refused unread, with the limit, and the App goes on", async () => {
  const world = await startWorld({ config: { pipeline: ["implement"] } });
  const hold = world.hold();
  let caller = {};
  world.script.agents.implementer = ({ turn, run, token, worker }) => {
    if (turn > 1) return undefined;
    caller = { run, token, worker };
    return hold.wait(worker.job.signal);
  };
  await world.start();
  const { run, token, worker } = caller;

  const keep = (name) => worker.call(ROUTES.upload, token, { run, kind: "evidence", name, base64: "" });
  const pieces = stated["Pieces of evidence in a run"];
  for (let kept = 0; kept < pieces; kept++) expect((await keep(`${kept}.png`)).status).toBe(200);
  expect(await keep("more.png")).toEqual({ status: 413, body: { error: expect.stringContaining(`${pieces}`) } });

  expect(stated["Session file or piece of evidence"]).toBe(LIMITS.blobBytes);
  expect(Object.keys(stated)).toHaveLength(6);
  for (const [path, limit] of [
    ["/api/github/webhooks", stated["GitHub webhook"]],
    ["/api/linear/webhooks", stated["Linear webhook"]],
    [ROUTES.claim, stated["Claim or heartbeat"]],
    [ROUTES.heartbeat, stated["Claim or heartbeat"]],
    [ROUTES.upload, UPLOAD_BYTES],
    [ROUTES.report, stated.Report],
  ]) {
    const answer = await announce(world.sandbox.appUrl + path, { bytes: limit + 1, token });
    expect(answer, path).toBe(`413 The body is larger than ${limit} bytes.`);
  }

  hold.release();
  await world.wait(5);
  expect(world.runs("implementer")).toHaveLength(2);
  const [pull] = await world.pulls();
  await pull.say(`${"> ".repeat(200)}deep\n\n/legion cancel`);
  expect((await pull.fromLegion()).at(-1)).toContain("too long or too tangled");
});
