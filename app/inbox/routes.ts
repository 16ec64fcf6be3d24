import { UserError } from "../errors.ts";
import type { LinearEvent } from "../linear/workspace.ts";
import { START_LABEL } from "../pipeline/interventions.ts";
import type { Services } from "../services.ts";
import { HttpError, header, parseJson, type Route, readBody } from "../web/http.ts";
import { readGitHubEvent } from "./github-events.ts";
import type { Inbox } from "./inbox.ts";
import { commentLetter, type Letter } from "./signal.ts";

/** GitHub sends nothing larger. */
const GITHUB_BYTES = 25 * 1024 * 1024;
const LINEAR_BYTES = 5 * 1024 * 1024;

export function webhookRoutes({ github, linear }: Services, inbox: Inbox): Record<string, Route> {
  return {
    async "POST /api/github/webhooks"(request) {
      const signature = header(request, "x-hub-signature-256");
      const id = header(request, "x-github-delivery");
      const event = header(request, "x-github-event");
      const body = (await readBody(request, GITHUB_BYTES)).toString();
      if (!body || !(await github.verify(body, signature))) {
        throw new HttpError(401, "The signature is wrong. WEBHOOK_SECRET must be the App's webhook secret.");
      }
      const letter = readGitHubEvent({ id, event, payload: parseJson(body) });
      if (letter) await inbox.add(letter);
      return { ok: true };
    },

    async "POST /api/linear/webhooks"(request) {
      if (!linear) throw new HttpError(404, "Linear is not set up. Set LINEAR_API_KEY and LINEAR_WEBHOOK_SECRET.");
      const body = await readBody(request, LINEAR_BYTES);
      let letter: Letter | undefined;
      try {
        const { id, event } = linear.receive(body, request.headers);
        letter = event && linearLetter(id, event);
      } catch (error) {
        throw error instanceof UserError ? new HttpError(401, error.message) : error;
      }
      if (letter) await inbox.add(letter);
      return { ok: true };
    },
  };
}

function linearLetter(id: string, event: LinearEvent): Letter | undefined {
  const subject = { service: "linear", issueId: event.issueId } as const;
  if (event.kind === "comment") return commentLetter(subject, event.comment);
  return {
    id: `linear:${id}`,
    signal: { kind: event.labelsAdded.includes(START_LABEL) ? "labelled" : "changed", subject },
  };
}
