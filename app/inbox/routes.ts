import { HttpError, header, parseJson, type Route, readBody } from "../http.ts";
import { installationLetters } from "../onboarding/letters.ts";
import type { Services } from "../services.ts";
import { readGitHubEvent } from "./github-events.ts";
import type { Inbox } from "./inbox.ts";
import { linearRoutes } from "./linear/routes.ts";

/** GitHub sends nothing larger. */
const GITHUB_BYTES = 25 * 1024 * 1024;

export function webhookRoutes(services: Services, inbox: Inbox): Record<string, Route> {
  const { github } = services;
  return {
    ...linearRoutes(services, inbox),

    async "POST /api/github/webhooks"(request) {
      const signature = header(request, "x-hub-signature-256");
      const id = header(request, "x-github-delivery");
      const event = header(request, "x-github-event");
      const body = (await readBody(request, GITHUB_BYTES)).toString();
      if (!body || !(await github.verify(body, signature))) {
        throw new HttpError(401, "The signature is wrong. WEBHOOK_SECRET must be the App's webhook secret.");
      }
      const payload = parseJson(body);
      const letter = readGitHubEvent({ id, event, payload });
      const letters = letter ? [letter] : installationLetters({ event, payload, now: services.clock.now() });
      await Promise.all(letters.map((each) => inbox.add(each)));
      return { ok: true };
    },
  };
}
