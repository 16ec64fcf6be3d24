import { expect, test } from "vitest";
import { linearUser } from "../../support/linear-user.ts";
import { startWorld } from "../../support/world.ts";
import { STATED } from "./page.ts";

test("a ticket past the limit starts no worker, and says why", async () => {
  const limit = STATED.Content["Characters in an issue"];
  const world = await startWorld();
  const member = linearUser(world.linear, "member");
  const ticket = await member.createTicket({ title: "Greet people", description: "a".repeat(limit + 1) });
  await world.settle();
  expect((await member.comments(ticket.id)).map(({ body }) => body).join()).toContain(`the limit is ${limit}`);
  expect(world.runs()).toEqual([]);
});
