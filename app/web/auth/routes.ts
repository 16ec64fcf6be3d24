import { createHash, randomBytes } from "node:crypto";
import { z } from "zod";
import { MINUTE } from "../../clock.ts";
import { HttpError, type Route } from "../../runtime/http.ts";
import type { Services } from "../../runtime/services.ts";
import { queryOf, redirect } from "../respond.ts";
import { sealedCookie } from "./cookies.ts";
import { localPath, readForm, sameSecret } from "./forms.ts";
import { identify } from "./github-user.ts";
import { endSignIn, saveSignIn } from "./sign-ins.ts";
import type { Viewers } from "./viewers.ts";

/** The GitHub App's callback URL is this, after the App's public address. */
export const CALLBACK_PATH = "/auth/callback";

const Attempt = z.object({ state: z.string(), verifier: z.string(), next: z.string() });

const random = () => randomBytes(32).toString("base64url");

export function signInRoutes(services: Services, viewers: Viewers): Record<string, Route> {
  const { settings, db, clock, log, appUrl } = services;
  const attempts = sealedCookie(services, { name: "legion-sign-in", schema: Attempt, lifeMs: 10 * MINUTE });
  return {
    async "GET /auth/sign-in"(request) {
      const { webUrl, clientId, clientSecret } = settings.github;
      if (!clientId || !clientSecret) {
        const remedy = `Its operator must set GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET, and give the GitHub App the callback URL ${appUrl()}${CALLBACK_PATH}.`;
        throw new HttpError(503, `This Legion is not set up for signing in. ${remedy}`);
      }
      const query = queryOf(request);
      const attempt = { state: random(), verifier: random(), next: localPath(query.get("next")) };
      const asked = new URLSearchParams({
        client_id: clientId,
        redirect_uri: appUrl() + CALLBACK_PATH,
        state: attempt.state,
        code_challenge: createHash("sha256").update(attempt.verifier).digest("base64url"),
        code_challenge_method: "S256",
      });
      const login = query.get("login");
      if (login) asked.set("login", login);
      return redirect(`${webUrl}/login/oauth/authorize?${asked}`, [await attempts.set(attempt)]);
    },

    async [`GET ${CALLBACK_PATH}`](request) {
      const query = queryOf(request);
      const attempt = await attempts.read(request);
      if (!attempt || !sameSecret(query.get("state") ?? "", attempt.state))
        throw new HttpError(400, "That sign-in has expired, or began in another browser. Sign in again.");
      const code = query.get("code");
      if (!code) throw new HttpError(400, "GitHub did not grant the sign-in. Sign in again, and authorize the App.");
      const grant = { code, code_verifier: attempt.verifier, redirect_uri: appUrl() + CALLBACK_PATH };
      const person = await identify(settings.github, grant);
      const earlier = await viewers.cookie.read(request);
      if (earlier) await endSignIn(db, earlier.id);
      const session = { id: random(), formToken: random() };
      await saveSignIn(db, session.id, { ...person, at: clock.now() });
      log.info({ login: person.login }, "A person signed in");
      return redirect(appUrl() + attempt.next, [attempts.clear(), await viewers.cookie.set(session)]);
    },

    async "POST /auth/sign-out"(request) {
      const viewer = await viewers.of(request);
      if (!viewer) return redirect(`${appUrl()}/`);
      await readForm(request, { viewer, appUrl: appUrl() });
      await endSignIn(db, viewer.signInId);
      return redirect(`${appUrl()}/`, [viewers.cookie.clear()]);
    },
  };
}
