import { createHash, randomBytes } from "node:crypto";
import { html } from "hono/html";
import { z } from "zod";
import { issueToken } from "../auth.ts";
import { ok, paged, Refusal, type Reply } from "../replies.ts";
import { type Call, input, route } from "../router.ts";
import { installationShape, permissionsShape, repoShape } from "../shapes/accounts.ts";
import type { Hub, User } from "../state.ts";

/** The sandbox has no passwords: whoever reaches it may be anyone. So these need not be secret either. */
export const OAUTH_CLIENT = { id: "Iv23sandbox", secret: "sandbox-client-secret" };

interface Grant {
  user: User;
  redirectUri: string;
  challenge: string | undefined;
}

const codes = new WeakMap<Hub, Map<string, Grant>>();

const Exchange = z.object({
  client_id: z.string(),
  client_secret: z.string(),
  code: z.string(),
  code_verifier: z.string().default(""),
  redirect_uri: z.string().optional(),
});

async function chooser({ hub, url }: Call): Promise<Reply> {
  const people = [...hub.users.values()].filter(({ type }) => type === "User");
  const choices = people.map(({ login, permission }) => {
    const target = new URL(url);
    target.searchParams.set("login", login);
    return html`<li><a href="${target.href}">${login}</a> (access: ${permission})</li>`;
  });
  const page = await html`<!doctype html><html lang="en"><meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">
    <title>Sign in to the sandbox</title><link rel="icon" href="data:,">
    <style>body { font: 1.1rem/2 system-ui; max-width: 28rem; margin: 15vh auto; padding: 1rem }</style>
    <main><h1>Sign in to the sandbox</h1><p>This stands in for GitHub. Who would you like to be?</p>
    <ul>${choices}</ul></main></html>`;
  return { status: 200, body: Buffer.from(String(page)), headers: { "content-type": "text/html; charset=utf-8" } };
}

function signedIn({ caller }: Call): User {
  if (caller.kind === "anonymous") throw new Refusal(401, "Requires authentication");
  if (caller.kind !== "user") throw new Refusal(403, "Resource not accessible by integration");
  return caller.user;
}

export const oauthRoutes = [
  // GitHub takes `login` as a suggestion. Here it settles the matter, so that one link can sign a person in.
  route("GET /login/oauth/authorize", (call) => {
    const { hub, query } = call;
    if (query("client_id") !== OAUTH_CLIENT.id) throw new Refusal(404, "Not Found");
    const redirectUri = query("redirect_uri");
    if (!redirectUri || !hub.webhooks.url || redirectUri !== new URL("/auth/callback", hub.webhooks.url).href)
      throw new Refusal(400, "The redirect_uri is not associated with this application.");
    const challenge = query("code_challenge");
    if (challenge && query("code_challenge_method") !== "S256")
      throw new Refusal(400, "The code_challenge_method must be S256.");
    const user = hub.users.get(query("login")?.toLowerCase() ?? "");
    if (user?.type !== "User") return chooser(call);
    const code = randomBytes(10).toString("hex");
    codes.set(hub, (codes.get(hub) ?? new Map<string, Grant>()).set(code, { user, redirectUri, challenge }));
    const answer = new URLSearchParams({ code, state: query("state") ?? "" });
    return { status: 302, headers: { location: `${redirectUri}?${answer}` } };
  }),

  // As on GitHub, a refusal has the status 200.
  route("POST /login/oauth/access_token", (call) => {
    const { hub } = call;
    const given = input(call, Exchange);
    if (given.client_id !== OAUTH_CLIENT.id || given.client_secret !== OAUTH_CLIENT.secret)
      return ok({ error: "incorrect_client_credentials" });
    const grant = codes.get(hub)?.get(given.code);
    codes.get(hub)?.delete(given.code);
    const proof = createHash("sha256").update(given.code_verifier).digest("base64url");
    if (!grant || (grant.challenge && grant.challenge !== proof)) return ok({ error: "bad_verification_code" });
    if (given.redirect_uri && given.redirect_uri !== grant.redirectUri) return ok({ error: "redirect_uri_mismatch" });
    const token = issueToken(hub, { kind: "user", user: grant.user });
    return ok({ access_token: token, token_type: "bearer", scope: "", expires_in: 28_800 });
  }),

  route("GET /user/installations", (call) => {
    const seen = signedIn(call).permission === "none" ? [] : [call.hub];
    return paged(call.url, seen, (page) => ({ total_count: seen.length, installations: page.map(installationShape) }));
  }),

  route("GET /user/installations/{installation_id}/repositories", (call) => {
    const { hub, param, url } = call;
    const user = signedIn(call);
    if (Number(param("installation_id")) !== hub.installationId || user.permission === "none")
      throw new Refusal(404, "Not Found");
    return paged(url, [...hub.repos.values()], (page) => ({
      total_count: hub.repos.size,
      repositories: page.map((repo) => ({ ...repoShape(repo), permissions: permissionsShape(user) })),
    }));
  }),
];
