import { z } from "zod";
import { parseJson } from "../failure.ts";
import type { Accounts } from "../protocol/accounts.ts";
import { addressOf, type Endpoint } from "./routes.ts";

// How each provider swaps the job's OIDC token for a credential of its own. Their SDKs do the same, but would add
// over 100 MB to what each job installs, and look for credentials all over the runner.

export interface Grant {
  /** A bearer token or, with `aws`, a session token. */
  token: string;
  aws?: { accessKeyId: string; secretAccessKey: string };
  seconds: number;
}

/** Gives the text of a successful answer. A form is sent as a form, and any other body as JSON. */
export type Post = (url: string, body: object, headers?: Record<string, string>) => Promise<string>;

export interface Exchange {
  audience: string;
  swap(idToken: string, post: Post): Promise<Grant>;
}

export const ANTHROPIC_OAUTH = "oauth-2025-04-20";

const TOKEN_EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const JWT = "urn:ietf:params:oauth:token-type:jwt";
const GOOGLE_SCOPE = "https://www.googleapis.com/auth/cloud-platform";

const Token = z.string().min(1);
const SecondsUntil = z.coerce.date().transform((time) => (time.getTime() - Date.now()) / 1000);

function oauthGrant(answer: string): Grant {
  const fields = z.object({ access_token: Token, expires_in: z.coerce.number().default(3600) });
  const { access_token, expires_in } = fields.parse(parseJson(answer));
  return { token: access_token, seconds: expires_in };
}

function anthropic(account: NonNullable<Accounts["anthropic"]>, address: string): Exchange {
  const url = `${address.replace(/\/v1$/, "")}/v1/oauth/token`;
  const headers = { "anthropic-beta": `${ANTHROPIC_OAUTH},oidc-federation-2026-04-01` };
  const grant_type = "urn:ietf:params:oauth:grant-type:jwt-bearer";
  return {
    audience: "https://api.anthropic.com",
    swap: async (assertion, post) => oauthGrant(await post(url, { grant_type, assertion, ...account }, headers)),
  };
}

function openai(account: NonNullable<Accounts["openai"]>): Exchange {
  const { audience, token_url = "https://auth.openai.com/oauth/token", ...ids } = account;
  const fields = { grant_type: TOKEN_EXCHANGE, subject_token_type: JWT, ...ids };
  return {
    audience,
    swap: async (subject_token, post) => oauthGrant(await post(token_url, { ...fields, subject_token })),
  };
}

function aws({ region, role = "", token_url }: NonNullable<Accounts["bedrock"]>): Exchange {
  return {
    audience: "sts.amazonaws.com",
    async swap(idToken, post) {
      const form = new URLSearchParams({
        Action: "AssumeRoleWithWebIdentity",
        Version: "2011-06-15",
        RoleArn: role,
        // CloudTrail shows it, which ties each request to its Actions run.
        RoleSessionName: ["legion", process.env.GITHUB_RUN_ID].filter(Boolean).join("-"),
        WebIdentityToken: idToken,
      });
      const xml = await post(token_url ?? `https://sts.${region}.amazonaws.com/`, form);
      const field = (name: string) => Token.parse(new RegExp(`<${name}>\\s*([^<\\s]+)`).exec(xml)?.[1]);
      return {
        token: field("SessionToken"),
        aws: { accessKeyId: field("AccessKeyId"), secretAccessKey: field("SecretAccessKey") },
        seconds: SecondsUntil.parse(field("Expiration")),
      };
    },
  };
}

function google(account: NonNullable<Accounts["vertex"]>): Exchange {
  const { service_account, token_url = "https://sts.googleapis.com/v1/token" } = account;
  const audience = `//iam.googleapis.com/${account.workload_identity_provider}`;
  return {
    audience: `https:${audience}`,
    async swap(subject_token, post) {
      const form = new URLSearchParams({
        grant_type: TOKEN_EXCHANGE,
        audience,
        scope: GOOGLE_SCOPE,
        requested_token_type: "urn:ietf:params:oauth:token-type:access_token",
        subject_token,
        subject_token_type: JWT,
      });
      const grant = oauthGrant(await post(token_url, form));
      if (!service_account) return grant;
      const url =
        account.impersonation_url ??
        `https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/${service_account}:generateAccessToken`;
      const headers = { authorization: `Bearer ${grant.token}` };
      const answer = parseJson(await post(url, { scope: [GOOGLE_SCOPE], lifetime: "3600s" }, headers));
      const { accessToken, expireTime } = z.object({ accessToken: Token, expireTime: SecondsUntil }).parse(answer);
      return { token: accessToken, seconds: expireTime };
    },
  };
}

function microsoft({ tenant_id, client_id = "", token_url }: NonNullable<Accounts["azure"]>): Exchange {
  const url = token_url ?? `https://login.microsoftonline.com/${tenant_id}/oauth2/v2.0/token`;
  const fields = {
    grant_type: "client_credentials",
    client_id,
    scope: "https://cognitiveservices.azure.com/.default",
    client_assertion_type: "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
  };
  return {
    audience: "api://AzureADTokenExchange",
    swap: async (client_assertion, post) =>
      oauthGrant(await post(url, new URLSearchParams({ ...fields, client_assertion }))),
  };
}

/** Undefined if the config gives the job no identity with this provider. */
export function exchangeFor(endpoint: Endpoint): Exchange | undefined {
  const { provider, accounts = {} } = endpoint;
  if (provider === "anthropic" && accounts.anthropic) return anthropic(accounts.anthropic, addressOf(endpoint));
  if (provider === "openai" && accounts.openai) return openai(accounts.openai);
  if (provider === "bedrock" && accounts.bedrock?.role) return aws(accounts.bedrock);
  if (provider === "vertex" && accounts.vertex?.workload_identity_provider) return google(accounts.vertex);
  const entra = provider === "foundry" || provider === "azure" ? accounts[provider] : undefined;
  return entra?.client_id ? microsoft(entra) : undefined;
}
