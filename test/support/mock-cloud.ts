import { createHash, createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { decodeJwt } from "jose";
import { onTestFinished, vi } from "vitest";

// Every cloud, every token exchange and GitHub's OIDC endpoint, on one loopback port. It refuses a wrong route,
// audience, field, signature or token. test/tools/provider-sdks.test.ts holds it to the providers' own SDKs.

const POOL = "projects/123/locations/global/workloadIdentityPools/github/providers/legion";
const ENTRA = { tenant_id: "acme-tenant", client_id: "acme-client" };

export const ACCOUNTS = {
  anthropic: { organization_id: "org-1", federation_rule_id: "fdrl_1", service_account_id: "svac_1" },
  openai: { identity_provider_id: "idp_1", service_account_id: "sa_1", audience: "https://api.openai.com/v1" },
  bedrock: { region: "eu-west-1", role: "arn:aws:iam::123456789012:role/legion" },
  vertex: {
    project: "acme-prod",
    region: "us-east5",
    workload_identity_provider: POOL,
    service_account: "legion@acme-prod.iam.gserviceaccount.com",
  },
  foundry: { resource: "acme-ai", ...ENTRA },
  azure: { resource: "acme-ai", ...ENTRA },
};

export const CLOUD_KEY = "dummy-cloud-key-0123456789";

const EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const JWT = "urn:ietf:params:oauth:token-type:jwt";
const IMPERSONATE = `/v1/projects/-/serviceAccounts/${ACCOUNTS.vertex.service_account}:generateAccessToken`;
const { audience: openaiAudience, ...openaiIds } = ACCOUNTS.openai;

/** By path: whose credential it grants, the field with the OIDC token, that token's audience, and the other fields. */
const EXCHANGES = {
  "/v1/oauth/token": [
    "anthropic",
    "assertion",
    "https://api.anthropic.com",
    { grant_type: "urn:ietf:params:oauth:grant-type:jwt-bearer", ...ACCOUNTS.anthropic },
  ],
  "/oauth/token": [
    "openai",
    "subject_token",
    openaiAudience,
    { grant_type: EXCHANGE, subject_token_type: JWT, ...openaiIds },
  ],
  "/": [
    "aws",
    "WebIdentityToken",
    "sts.amazonaws.com",
    { Action: "AssumeRoleWithWebIdentity", Version: "2011-06-15", RoleArn: ACCOUNTS.bedrock.role },
  ],
  "/v1/token": [
    "pool",
    "subject_token",
    `https://iam.googleapis.com/${POOL}`,
    { grant_type: EXCHANGE, subject_token_type: JWT, audience: `//iam.googleapis.com/${POOL}` },
  ],
  "/acme-tenant/oauth2/v2.0/token": [
    "entra",
    "client_assertion",
    "api://AzureADTokenExchange",
    {
      grant_type: "client_credentials",
      client_id: "acme-client",
      scope: "https://cognitiveservices.azure.com/.default",
    },
  ],
};

const PROJECT = "/projects/acme-prod/locations/us-east5/publishers";

/** A path, the grants that open it, the header that takes a key, and the same request at the mock model. */
const ROUTES = [
  [/^\/model\/([^/]+)\/invoke(-with-response-stream)?$/, ["aws"], "authorization", "/v1/messages"],
  [`^/v1${PROJECT}/anthropic/models/([^/:]+):(?:(streamR)|r)awPredict$`, ["google"], "authorization", "/v1/messages"],
  [`^/v1beta1${PROJECT}/google(?=/models/)`, ["google"], "authorization", "/v1beta"],
  [/^\/anthropic(?=\/v1\/messages$)/, ["entra"], "x-api-key", ""],
  [/^\/openai(?=\/v1\/(?:responses|chat\/completions)$)/, ["entra", "aws"], "authorization", ""],
  [/^\/api(?=\/v1\/)/, [], "authorization", ""],
  [/^(?=\/v1\/(?:messages|models)$)/, ["anthropic", "openai"], "x-api-key", ""],
  [/^(?=\/v1\/responses$)/, ["openai"], "authorization", ""],
];

const sha256 = (data) => createHash("sha256").update(data).digest("hex");

/** Signature Version 4, from its specification. */
function isSigned({ method, url, headers }, body, secret) {
  const [, scope = "", names = "", signature] =
    /Credential=\w+\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/.exec(headers.authorization) ?? [];
  const [path, query = ""] = url.split("?");
  const signed = names.split(";").map((name) => `${name}:${headers[name]}\n`);
  const canonical = [method, path.split("/").map(encodeURIComponent).join("/"), query, signed.join(""), names];
  const whole = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha256([...canonical, sha256(body)].join("\n"))];
  const hmac = (key, data) => createHmac("sha256", key).update(data).digest();
  const expected = [...scope.split("/"), whole.join("\n")].reduce(hmac, `AWS4${secret}`).toString("hex");
  const unsigned = Object.keys(headers).some((name) => /^(host|x-amz-.*)$/.test(name) && !names.includes(name));
  return scope.endsWith("/eu-west-1/bedrock/aws4_request") && !unsigned && signature === expected;
}

/** One message of the binary stream in which Bedrock answers. */
export function awsFrame(headers, payload) {
  const number = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const checked = (...parts) => Buffer.concat([...parts, number(crc32(Buffer.concat(parts)))]);
  const header = ([name, value]) =>
    `${String.fromCharCode(name.length)}${name}\x07\0${String.fromCharCode(value.length)}${value}`;
  const [head, body] = [Object.entries(headers).map(header).join(""), JSON.stringify(payload)].map((part) =>
    Buffer.from(part),
  );
  return checked(checked(number(16 + head.length + body.length), number(head.length)), head, body);
}

export const awsChunk = (json) =>
  awsFrame(
    { ":event-type": "chunk", ":content-type": "application/json", ":message-type": "event" },
    { bytes: Buffer.from(json).toString("base64") },
  );

/** Stands before a mock model. `grants` fills with each credential given out, which lives for `seconds`. */
export async function startMockCloud(model, { seconds = 3600 } = {}) {
  const unused = new Map();
  const [grants, served, refused] = [[], [], []];
  const trust = { revoked: false };

  function grant(kind) {
    const token = `${kind}-token-number-${grants.length}`;
    grants.push({ kind, token, until: Date.now() + seconds * 1000 });
    const until = new Date(grants.at(-1).until).toISOString();
    if (kind === "google") return { accessToken: token, expireTime: until };
    if (kind !== "aws") return { access_token: token, token_type: "Bearer", expires_in: seconds };
    const fields = {
      AccessKeyId: "ASIADUMMY",
      SecretAccessKey: `secret-of-${token}`,
      SessionToken: token,
      Expiration: until,
    };
    const tag = (name, inner) => `<${name}>${inner}</${name}>`;
    const credentials = tag(
      "Credentials",
      Object.entries(fields)
        .map(([name, value]) => tag(name, value))
        .join(""),
    );
    return tag("AssumeRoleWithWebIdentityResponse", tag("AssumeRoleWithWebIdentityResult", credentials));
  }

  function idToken(audience) {
    const token = `id-token-number-${unused.size}`;
    unused.set(token, audience);
    return token;
  }

  /** A job in the sandbox has its tokens from there, as JWTs. Each is good once. */
  const audienceOf = (token) => unused.get(token) ?? (token.includes(".") && decodeJwt(token).aud);

  function exchange(path, { headers }, body) {
    const [kind, field, audience, expected] = EXCHANGES[path];
    const json = kind === "anthropic" || kind === "openai";
    const fields = json ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
    const sound =
      headers["content-type"].includes(json ? "json" : "x-www-form-urlencoded") &&
      audienceOf(fields[field]) === audience &&
      Object.entries(expected).every(([name, value]) => fields[name] === value) &&
      (kind !== "anthropic" || headers["anthropic-beta"]?.includes("oidc-federation-2026-04-01"));
    unused.set(fields[field], "used");
    if (sound && !trust.revoked) return [200, grant(kind)];
    return [400, { error: "invalid_grant", error_description: `No rule trusts ${fields[field]}.` }];
  }

  function admits(request, body, kinds, keyHeader) {
    const { authorization = "", "x-amz-security-token": session, "anthropic-beta": betas = "" } = request.headers;
    if (keyHeader && request.headers[keyHeader] === `${keyHeader === "authorization" ? "Bearer " : ""}${CLOUD_KEY}`)
      return true;
    const live = grants.filter(({ kind, until }) => kinds.includes(kind) && until > Date.now());
    return live.some(({ kind, token }) =>
      kind === "aws"
        ? session === token && isSigned(request, body, `secret-of-${token}`)
        : authorization === `Bearer ${token}` && (kind !== "anthropic" || betas.includes("oauth-2025-04-20")),
    );
  }

  async function answer(request, body) {
    const { pathname: path, search, searchParams } = new URL(request.url, "http://localhost");
    if (path === "/oidc" && request.headers.authorization === "Bearer request-token-0123456789")
      return [200, { value: idToken(searchParams.get("audience")) }];
    if (path in EXCHANGES) return exchange(path, request, body);
    if (path === IMPERSONATE && admits(request, body, ["pool"])) return [200, grant("google")];
    const [pattern, kinds, keyHeader, to] = ROUTES.find(([one]) => new RegExp(one).test(path)) ?? [];
    if (!pattern) return [404, { message: `Nothing is at ${path}.` }];
    if (!admits(request, body, kinds, keyHeader)) return [403, { message: "The security token is not valid." }];
    served.push({ path, headers: request.headers, body: body && JSON.parse(body) });
    if (!body) return [200, { data: [] }];

    const [, named, stream] = new RegExp(pattern).exec(path);
    const { anthropic_version, ...asked } = JSON.parse(body);
    if (named && (!anthropic_version || asked.model)) return [400, { message: "Malformed input request." }];
    const reply = await fetch(model.url.replace(/\/v1$/, "") + path.replace(new RegExp(pattern), to) + search, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(named ? { ...asked, model: named, stream: Boolean(stream) } : asked),
    });
    const said = await reply.text();
    if (!path.endsWith("response-stream")) return [reply.status, said, reply.headers.get("content-type")];
    const frames = Array.from(said.matchAll(/^data: (.*)/gm), ([, json]) => awsChunk(json));
    return [200, Buffer.concat(frames), "application/vnd.amazon.eventstream"];
  }

  const server = createServer(async (request, response) => {
    const [status, body, type = "application/json"] = await answer(request, await text(request));
    if (status >= 400) refused.push(`${status} ${request.url}`);
    response.writeHead(status, { "content-type": type }).end(body.constructor === Object ? JSON.stringify(body) : body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  vi.stubEnv("ACTIONS_ID_TOKEN_REQUEST_URL", `${url}/oidc?version=1`);
  vi.stubEnv("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "request-token-0123456789");
  onTestFinished(() => void server.close().closeAllConnections());

  const entra = { base_url: url, token_url: `${url}/acme-tenant/oauth2/v2.0/token` };
  const here = {
    openai: { token_url: `${url}/oauth/token` },
    bedrock: { base_url: url, token_url: `${url}/` },
    vertex: { base_url: url, token_url: `${url}/v1/token`, impersonation_url: url + IMPERSONATE },
    foundry: entra,
    azure: entra,
  };
  const accounts = Object.fromEntries(Object.entries(ACCOUNTS).map(([name, one]) => [name, { ...one, ...here[name] }]));
  const addresses = { anthropic: url, openai: `${url}/v1`, openrouter: `${url}/api/v1` };
  return { url, accounts, addresses, grants, served, refused, trust, idToken };
}
