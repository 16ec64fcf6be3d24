import { ok, Refusal } from "../replies.ts";
import { type Call, route } from "../router.ts";

function hooksOf({ hub, caller }: Call) {
  if (caller.kind !== "app") throw new Refusal(401, "A JSON web token could not be decoded");
  return hub.webhooks;
}

export const hookRoutes = [
  route("GET /app/hook/config", (call) => {
    const { url } = hooksOf(call);
    if (!url) throw new Refusal(404, "Not Found");
    return ok({ url, content_type: "json", insecure_ssl: "0", secret: "********" });
  }),

  // GitHub pages this list by a cursor. The sandbox gives the first page, and keeps no times.
  route("GET /app/hook/deliveries", (call) => {
    const { hub, query } = call;
    const shapes = hooksOf(call).deliveries.map(({ id, event, payload, status }, index) => ({
      id: index + 1,
      guid: id,
      delivered_at: hub.createdAt,
      redelivery: false,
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
