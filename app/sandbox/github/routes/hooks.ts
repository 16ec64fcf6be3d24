import { z } from "zod";
import { found, ok, Refusal } from "../replies.ts";
import { type Call, input, route } from "../router.ts";

function hooksOf({ hub, caller }: Call) {
  if (caller.kind !== "app") throw new Refusal(401, "A JSON web token could not be decoded");
  return hub.webhooks;
}

function hookConfig(call: Call) {
  return ok({ url: found(hooksOf(call).url), content_type: "json", insecure_ssl: "0", secret: "********" });
}

const HookChange = z.object({ url: z.url().optional(), secret: z.string().optional() });

export const hookRoutes = [
  route("GET /app/hook/config", hookConfig),

  route("PATCH /app/hook/config", (call) => {
    const hooks = hooksOf(call);
    const { url = hooks.url, secret = hooks.secret } = input(call, HookChange);
    // An App whose webhook is not active has none to change.
    found(hooks.url);
    Object.assign(hooks, { url, secret });
    return hookConfig(call);
  }),

  // It goes to the present address, signed with the present secret, and is listed as a delivery of its own.
  route("POST /app/hook/deliveries/{delivery_id}/attempts", (call) => {
    const hooks = hooksOf(call);
    const again = { ...found(hooks.deliveries[Number(call.param("delivery_id")) - 1]), status: undefined };
    hooks.deliveries.push(again);
    void hooks.send(again);
    return { status: 202, body: {} };
  }),

  // GitHub pages this list by a cursor. The sandbox gives the first page, and keeps no times.
  route("GET /app/hook/deliveries", (call) => {
    const { hub, query } = call;
    const { deliveries } = hooksOf(call);
    const firsts = new Map(deliveries.map(({ id }, index) => [id, index] as const).reverse());
    const shapes = deliveries.map(({ id, event, payload, status }, index) => ({
      id: index + 1,
      guid: id,
      delivered_at: hub.createdAt,
      redelivery: firsts.get(id) !== index,
      duration: 0,
      status: status === 200 ? "OK" : status ? `Invalid HTTP Response: ${status}` : "failed to connect to host",
      status_code: status,
      event,
      action: payload.action ?? null,
      installation_id: hub.installationId,
      repository_id: null,
    }));
    const ended = shapes.filter(({ status_code }) => status_code !== undefined);
    return ok(ended.reverse().slice(0, Math.min(Number(query("per_page")) || 30, 100)));
  }),
];
