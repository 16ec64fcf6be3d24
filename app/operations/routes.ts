import { HttpError, type Route } from "../runtime/http.ts";
import type { Services } from "../runtime/services.ts";
import { readMeta } from "../store/meta.ts";
import { sameSecret } from "../web/auth/forms.ts";
import type { Metrics } from "./metrics.ts";

export function operationsRoutes(
  { db, settings, log }: Services,
  { metrics, stopping }: { metrics: Metrics | undefined; stopping: AbortSignal },
): Record<string, Route> {
  return {
    "GET /healthz": async () => ({ ok: true }),

    // GitHub is not asked: while it is down, Legion should still take its webhooks and the workers' results.
    async "GET /readyz"() {
      if (stopping.aborted) throw new HttpError(503, "Legion is stopping.");
      await readMeta(db, "uptime").catch((err) => {
        log.error({ err }, "The store does not answer");
        throw new HttpError(503, "The store does not answer.");
      });
      return { ok: true };
    },

    async "GET /metrics"(request) {
      if (!metrics) throw new HttpError(404, "Metrics are off. Set LEGION_METRICS_TOKEN.");
      if (!sameSecret(request.env.incoming.headers.authorization ?? "", `Bearer ${settings.metricsToken}`))
        throw new HttpError(401, "Send LEGION_METRICS_TOKEN as a bearer token.");
      return metrics.read();
    },
  };
}
