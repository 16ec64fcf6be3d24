import { randomUUID } from "node:crypto";
import { exportJWK, SignJWT } from "jose";
import { tokenIn } from "./auth.ts";
import { keyPair } from "./keys.ts";
import { ok, Refusal, type Reply } from "./replies.ts";
import type { Hub } from "./state.ts";

export const ISSUER_PATH = "/_services/token";
export const TOKEN_PATH = `${ISSUER_PATH}/request`;

const KEY = { alg: "RS256", kid: "sandbox" };
const LIFE_SECONDS = 300;

/** `claims` may override the issuer and the times. */
export async function signOidcToken(hub: Hub, claims: Record<string, unknown>): Promise<string> {
  const iat = Math.floor(hub.clock.now() / 1000);
  const standard = {
    iss: hub.url + ISSUER_PATH,
    jti: randomUUID(),
    iat,
    nbf: iat - LIFE_SECONDS,
    exp: iat + LIFE_SECONDS,
  };
  const { privateKey } = await keyPair("oidc");
  return new SignJWT({ ...standard, ...claims }).setProtectedHeader({ ...KEY, typ: "JWT" }).sign(privateKey);
}

export async function serveOidc(hub: Hub, url: URL, authorization: string | undefined): Promise<Reply> {
  const issuer = hub.url + ISSUER_PATH;
  if (url.pathname === `${ISSUER_PATH}/.well-known/jwks`)
    return ok({ keys: [{ ...(await exportJWK((await keyPair("oidc")).publicKey)), ...KEY, use: "sig" }] });
  if (url.pathname === `${ISSUER_PATH}/.well-known/openid-configuration`)
    return ok({
      issuer,
      jwks_uri: `${issuer}/.well-known/jwks`,
      subject_types_supported: ["public", "pairwise"],
      response_types_supported: ["id_token"],
      id_token_signing_alg_values_supported: [KEY.alg],
      scopes_supported: ["openid"],
    });
  if (url.pathname !== TOKEN_PATH) throw new Refusal(404, "Not Found");
  const claims = hub.oidcRequests.get(tokenIn(authorization) ?? "");
  if (!claims) throw new Refusal(401, "The request token belongs to no running job");
  const aud = url.searchParams.get("audience") ?? `${hub.url}/${claims.repository_owner}`;
  return ok({ value: await signOidcToken(hub, { ...claims, aud }) });
}
