import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { startLinear } from "../../../app/sandbox/linear/start.ts";
import { connectLinear } from "../../../app/trackers/linear/connect.ts";
import { linearUser } from "../../support/linear-user.ts";

/** The adapter on a fresh sandbox with one ticket. The clock stands still until a test sets `clock.time`. */
export async function startWorld({ key = "app" } = {}) {
  const clock = { time: Date.UTC(2030, 0, 1), now: () => clock.time, after: () => () => {} };
  const linear = await startLinear({ clock });
  onTestFinished(() => linear.stop());
  const { apiUrl, webhookSecret, tokens } = linear;
  const settings = { apiKey: tokens[key], apiUrl, webhookSecret, repositories: {}, approvers: [] };
  const connect = (overrides = {}) => connectLinear({ settings: { ...settings, ...overrides }, clock });
  const workspace = connect();
  const member = linearUser(linear);
  const ticket = await member.createTicket({ title: "Round totals", description: "To the cent." });
  const writes = [];
  linear.onExchange(({ caller, mutation, operation }) => caller === key && mutation && writes.push(operation));

  /** Sends a delivery, by default the latest, to a server of its own, and returns what arrived. */
  async function capture(delivery = linear.deliveries.at(-1)) {
    let arrived = { body: Buffer.alloc(0), headers: {} };
    const server = createServer(async (request, response) => {
      arrived = { body: await buffer(request), headers: request.headers };
      response.setHeader("connection", "close").end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const mute = linear.filterDeliveries(() => false);
    onTestFinished(() => {
      mute();
      server.close();
    });
    linear.deliverTo(`http://127.0.0.1:${server.address().port}/`);
    await linear.redeliver(delivery);
    return arrived;
  }

  async function receive(delivery = linear.deliveries.at(-1)) {
    const { body, headers } = await capture(delivery);
    return connect().receive(body, headers);
  }

  const outsider = linearUser(linear, "outsider");
  const tracker = workspace.tracker(ticket.id);
  return { clock, linear, connect, workspace, member, outsider, ticket, tracker, writes, capture, receive };
}
