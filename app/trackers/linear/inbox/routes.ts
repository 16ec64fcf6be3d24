import { START_LABEL } from "../../../engine/labels.ts";
import { messageOf, UserError } from "../../../errors.ts";
import { HttpError, type Route, readBody } from "../../../runtime/http.ts";
import { commentEvent, type InboxEvent } from "../../../runtime/inbox/signal.ts";
import type { Services } from "../../../runtime/services.ts";
import { isOutage } from "../../tracker.ts";
import { keepGuidance } from "../guidance.ts";
import { Lockout } from "../lockout.ts";
import type { LinearEvent, LinearWorkspace } from "../workspace.ts";
import { acknowledgeSession } from "./sessions.ts";

const MOST_BYTES = 5 * 1024 * 1024;
const CALLBACK = "/api/linear/callback";

/**
 * Where a workspace admin installs Legion as an agent; undefined when Linear has no OAuth application. The address works
 * once, for an hour, for whoever holds it. Call this only for the operator.
 */
export async function linearInstallUrl({ linear, appUrl }: Pick<Services, "linear" | "appUrl">) {
  return linear?.agent?.installation.begin(appUrl() + CALLBACK);
}

function text(status: number, body: string): Response {
  const headers = { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" };
  return new Response(`${body}\n`, { status, headers });
}

export function linearRoutes({ linear, db, log, post }: Services): Record<string, Route> {
  return {
    async "POST /api/linear/webhooks"(request) {
      if (!linear) throw new HttpError(404, "Linear is not set up. docs/linear.md says how.");
      const body = await readBody(request, MOST_BYTES);
      let received: ReturnType<LinearWorkspace["receive"]>;
      try {
        received = linear.receive(body, request.env.incoming.headers);
      } catch (error) {
        throw error instanceof UserError ? new HttpError(401, error.message) : error;
      }
      const { id, event, guidance } = received;
      if (guidance && event && "issueId" in event) await keepGuidance(db, event.issueId, guidance);
      const queued = event && linearInboxEvent(id, event);
      if (queued) await post(queued);
      if (event?.kind === "session" && linear.agent) {
        // The inbox says it again if this fails, but may be busy for longer than Linear waits.
        acknowledgeSession(linear.agent, event).catch((err) => log.warn({ err }, "Could not acknowledge a session"));
      }
      return { ok: true };
    },

    async [`GET ${CALLBACK}`](request) {
      if (!linear?.agent) throw new HttpError(404, "Set LINEAR_CLIENT_ID and LINEAR_CLIENT_SECRET to install Legion.");
      const { code, state } = request.req.query();
      if (!code || !state) return text(400, "Linear did not approve the installation. Nothing has changed.");
      try {
        const { workspace } = await linear.agent.installation.complete({ code, state });
        return text(200, `Legion is installed in ${workspace}. Delegate a ticket to it to begin.`);
      } catch (error) {
        if (error instanceof UserError || error instanceof Lockout) return text(400, error.message);
        if (isOutage(error))
          return text(502, `${messageOf(error)}\nAsk Legion's operator for a new link, and try again.`);
        throw error;
      }
    },
  };
}

/** What has an id of its own is known by that, so that it counts once whether a webhook or a poll brings it. */
export function linearInboxEvent(deliveryId: string, event: LinearEvent): InboxEvent | undefined {
  const id = `linear:${deliveryId}`;
  if (event.kind === "revoked") return { id, signal: event };
  const subject = { service: "linear", issueId: event.issueId } as const;
  switch (event.kind) {
    case "issue":
      return { id, signal: { kind: event.labelsAdded.includes(START_LABEL) ? "labelled" : "changed", subject } };
    case "comment":
      return commentEvent(subject, event.comment);
    case "session":
      return { id: `session:${event.sessionId}`, signal: { kind: "session", subject, sessionId: event.sessionId } };
    case "prompt":
      return { id: `prompt:${event.prompt.id}`, signal: { kind: "prompt", subject, prompt: event.prompt } };
  }
}
