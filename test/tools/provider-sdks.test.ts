import { createRequire } from "node:module";
import { Readable } from "node:stream";
import { afterEach, expect, test, vi } from "vitest";
import { exchangeFor } from "../../action/proxy/exchanges.ts";
import { routeOf } from "../../action/proxy/routes.ts";
import { ACCOUNTS, startMockCloud } from "../support/mock-cloud.ts";
import { handsBack, startMockModel } from "../support/mock-model.ts";
import { requireSdks } from "../support/tools.ts";

// Each SDK is handed its identity and its transport, so it looks for no credential and reaches only the mock.
const sdk = createRequire(requireSdks());

afterEach(() => void vi.unstubAllEnvs());

const asked = { max_tokens: 16, stream: true, messages: [{ role: "user", content: "Hello" }] };
const CLAUDE = "eu.anthropic.claude-sonnet-4-5-20250929-v1:0";

async function streamed(client, model) {
  const events = [];
  for await (const event of await client.messages.create({ model, ...asked })) events.push(event);
  return JSON.stringify(events);
}

function entraToken({ fetch, idToken }) {
  const httpClient = {
    async sendRequest(request) {
      const { url, method, headers, body } = request;
      const answer = await fetch(url, { method, headers: headers.toJSON(), body });
      const received = sdk("@azure/core-rest-pipeline").createHttpHeaders(Object.fromEntries(answer.headers));
      return { request, status: answer.status, headers: received, bodyAsText: await answer.text() };
    },
  };
  const { tenant_id, client_id } = ACCOUNTS.azure;
  const options = { httpClient, disableInstanceDiscovery: true };
  const credential = new (sdk("@azure/identity").ClientAssertionCredential)(tenant_id, client_id, idToken, options);
  return async () => (await credential.getToken("https://cognitiveservices.azure.com/.default")).token;
}

const responded = async (client) => JSON.stringify(await client.responses.create({ model: "gpt-5.5", input: "Hello" }));

const PROVIDERS = {
  anthropic: {
    path: "/v1/messages",
    ask({ fetch, idToken }) {
      const credentials = sdk("@anthropic-ai/sdk/lib/credentials/oidc-federation").oidcFederationProvider({
        ...{ organizationId: "org-1", federationRuleId: "fdrl_1", serviceAccountId: "svac_1" },
        ...{ baseURL: "https://api.anthropic.com", identityTokenProvider: idToken, fetch },
      });
      const { Anthropic } = sdk("@anthropic-ai/sdk");
      const client = new Anthropic({ baseURL: null, apiKey: null, authToken: null, credentials, fetch });
      return streamed(client, "claude-sonnet-5-6");
    },
  },
  openai: {
    path: "/v1/responses",
    ask({ fetch, idToken }) {
      const provider = { tokenType: "jwt", getToken: idToken };
      const workloadIdentity = { identityProviderId: "idp_1", serviceAccountId: "sa_1", provider };
      return responded(new (sdk("openai").OpenAI)({ baseURL: null, apiKey: null, workloadIdentity, fetch }));
    },
  },
  bedrock: {
    path: `/model/${CLAUDE}/invoke-with-response-stream`,
    async ask({ fetch, idToken, url }) {
      const { region, role: roleArn } = ACCOUNTS.bedrock;
      async function handle({ protocol, hostname, path, method, headers, body }) {
        const answer = await fetch(`${protocol}//${hostname}${path}`, { method, headers, body });
        return { response: { statusCode: answer.status, headers: {}, body: Readable.fromWeb(answer.body) } };
      }
      const keys = await sdk("@aws-sdk/credential-provider-web-identity").fromWebToken({
        ...{ roleArn, roleSessionName: "legion", webIdentityToken: await idToken() },
        clientConfig: { region, defaultsMode: "standard", requestHandler: { handle } },
      })();
      const { AnthropicBedrock } = sdk("@anthropic-ai/bedrock-sdk");
      const signed = { awsAccessKey: keys.accessKeyId, awsSecretKey: keys.secretAccessKey, awsRegion: region };
      const options = { ...signed, awsSessionToken: keys.sessionToken, apiKey: null, fetch };
      // A signature names its host, so this one request is made for the mock's own.
      const client = new AnthropicBedrock({ ...options, baseURL: url });
      return { said: await streamed(client, CLAUDE), host: new AnthropicBedrock(options).baseURL };
    },
  },
  vertex: {
    path: "/v1/projects/x/locations/x/publishers/anthropic/models/claude-sonnet-5-6:streamRawPredict",
    async ask({ fetch, idToken, url }) {
      const { project: projectId, region, workload_identity_provider, service_account } = ACCOUNTS.vertex;
      const { IdentityPoolClient } = sdk("google-auth-library");
      const options = {
        audience: `//iam.googleapis.com/${workload_identity_provider}`,
        subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
        subject_token_supplier: { getSubjectToken: idToken },
        service_account_impersonation_url: `https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/${service_account}:generateAccessToken`,
        transporterOptions: { fetchImplementation: fetch },
      };
      // Its exchange has a transport of its own, so it is given the mock's address too.
      const authClient = new IdentityPoolClient({ ...options, token_url: `${url}/v1/token` });
      authClient.stsCredential.transporter = authClient.transporter;
      const { AnthropicVertex } = sdk("@anthropic-ai/vertex-sdk");
      const said = await streamed(new AnthropicVertex({ projectId, region, authClient, fetch }), "claude-sonnet-5-6");
      return { said, host: new URL(new IdentityPoolClient(options).getTokenUrl()).origin };
    },
  },
  foundry: {
    path: "/v1/messages",
    ask(given) {
      const options = { resource: "acme-ai", azureADTokenProvider: entraToken(given), fetch: given.fetch };
      return streamed(new (sdk("@anthropic-ai/foundry-sdk").AnthropicFoundry)(options), "our-claude");
    },
  },
  azure: {
    path: "/v1/responses",
    ask(given) {
      const options = { baseURL: "https://acme-ai.openai.azure.com/openai/v1/", apiKey: entraToken(given) };
      return responded(new (sdk("openai").OpenAI)({ ...options, fetch: given.fetch }));
    },
  },
};

/** Microsoft's library adds these to describe itself. */
const TELEMETRY = /^(x-client-|x-ms-|client-request-id|client_info|claims)/;

function described(url, body) {
  const fields = body.startsWith("{") ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
  const kept = JSON.stringify(
    Object.entries(fields)
      .filter(([name]) => !TELEMETRY.test(name))
      .sort(),
  );
  return { url: url.split("?")[0], fields: kept.replace(/id-token-number-\d+/, "the OIDC token") };
}

test.each(Object.keys(PROVIDERS))(
  "the mock serves the SDK of %s, and Legion sends what that does",
  async (provider) => {
    vi.stubEnv("GITHUB_RUN_ID", undefined);
    const cloud = await startMockCloud(await startMockModel([handsBack({ summary: "Greeted." })]));
    const sent = [];
    function fetch(address, { method, headers, body }) {
      const { pathname, search } = new URL(address);
      sent.push(described(String(address), String(body instanceof Uint8Array ? Buffer.from(body) : body)));
      return globalThis.fetch(cloud.url + pathname + search, { method, headers, body });
    }
    const endpoint = { provider, accounts: ACCOUNTS };
    const exchange = exchangeFor(endpoint);
    const idToken = async () => cloud.idToken(exchange.audience);

    const answer = await PROVIDERS[provider].ask({ fetch, idToken, url: cloud.url });
    expect(answer.said ?? answer).toContain("Done.");
    expect(cloud.refused).toEqual([]);
    const bySdk = sent.splice(0).map(({ url, fields }) => ({ url: url.replace(cloud.url, answer.host), fields }));
    const route = routeOf(PROVIDERS[provider].path, endpoint);
    expect(route.url).toBe(bySdk.pop().url);

    await exchange.swap(await idToken(), async (url, body, headers) => {
      const form = body instanceof URLSearchParams;
      const typed = { ...headers, "content-type": form ? "application/x-www-form-urlencoded" : "application/json" };
      return (await fetch(url, { method: "POST", headers: typed, body: form ? body : JSON.stringify(body) })).text();
    });
    expect(sent).toEqual(bySdk);
  },
);
