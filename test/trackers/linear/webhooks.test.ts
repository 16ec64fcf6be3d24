import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { UserError } from "../../../app/errors.ts";
import { startWorld } from "./world.ts";

const signed = (secret, payload) => {
  const body = Buffer.from(JSON.stringify(payload));
  return [body, { "linear-signature": createHmac("sha256", secret).update(body).digest("hex") }];
};

test("an issue event names only the labels that were just added", async () => {
  const { member, ticket, receive } = await startWorld();
  expect((await receive()).event).toEqual({ kind: "issue", issueId: ticket.id, labelsAdded: ["legion"] });
  await member.label(ticket.id, "Bug");
  expect((await receive()).event.labelsAdded).toEqual(["bug"]);
  await member.editDescription(ticket.id, "Changed");
  expect((await receive()).event.labelsAdded).toEqual([]);
  await member.deleteTicket(ticket.id);
  expect((await receive()).event.labelsAdded).toEqual([]);
});

test("only a new comment is a comment event", async () => {
  const { member, ticket, tracker, receive } = await startWorld();
  const { id } = await member.comment(ticket.id, "Hello");
  const [comment] = await tracker.comments();
  expect((await receive()).event).toEqual({ kind: "comment", issueId: ticket.id, comment });
  await member.editComment(id, "/legion approve");
  expect((await receive()).event).toBeUndefined();
  await member.deleteComment(id);
  expect((await receive()).event.kind).toBe("issue");
});

test("a repeat has the same id whatever its headers and time, and another event has not", async () => {
  const { linear, workspace, member, ticket, receive } = await startWorld();
  const { id } = await receive();
  const retry = { ...linear.deliveries[0].payload, webhookTimestamp: Date.now() + 5000 };
  expect(workspace.receive(...signed(linear.webhookSecret, retry)).id).toBe(id);
  await member.editDescription(ticket.id, "Changed");
  expect((await receive()).id).not.toBe(id);
});

test("a bad signature or time is refused", async () => {
  const { linear, workspace, capture } = await startWorld();
  const { body, headers } = await capture();
  const { payload } = linear.deliveries[0];
  for (const request of [
    [body, {}],
    [Buffer.concat([body, Buffer.from(" ")]), headers],
    signed("another secret", { ...payload, webhookTimestamp: Date.now() }),
    signed(linear.webhookSecret, { ...payload, webhookTimestamp: Date.now() - 120_000 }),
    signed(linear.webhookSecret, null),
  ]) {
    expect(() => workspace.receive(...request)).toThrow(UserError);
  }
});

test("other events are ignored, and a comment with no user has no author", async () => {
  const { linear, workspace } = await startWorld();
  const event = (payload) =>
    workspace.receive(...signed(linear.webhookSecret, { action: "create", webhookTimestamp: Date.now(), ...payload }))
      .event;
  const data = { id: "c", body: "/legion start", createdAt: "2030-01-01T00:00:00.000Z" };
  expect(event({ type: "Cycle", data })).toBeUndefined();
  expect(event({ type: "Comment", data: { ...data, projectUpdateId: "p" } })).toBeUndefined();
  const { comment } = event({ type: "Comment", data: { ...data, issueId: "i" } });
  expect(comment).toMatchObject({ author: undefined, byLegion: false });
});

test("the sandbox sends changes as they happen, except those a filter refuses", async () => {
  const { linear, member, ticket } = await startWorld();
  linear.deliverTo(new URL("/not-a-receiver", linear.apiUrl).href);
  linear.filterDeliveries(({ event }) => event === "Comment");
  await member.editDescription(ticket.id, "Changed");
  await member.comment(ticket.id, "Hello");
  await expect.poll(() => linear.activity().deliveries, { timeout: 30_000 }).toBe(0);
  expect(linear.deliveries.map(({ status }) => status)).toEqual([undefined, undefined, 404]);
});
