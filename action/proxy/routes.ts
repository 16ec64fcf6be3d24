import type { Accounts } from "../protocol/accounts.ts";
import type { Provider } from "../protocol/providers.ts";

export type Dialect = "anthropic" | "openai" | "google";

/** Where one provider is reached. */
export interface Endpoint {
  provider: Provider;
  /** A gateway's address as the config gives it, or another for a provider's own API. */
  baseUrl?: string;
  accounts?: Accounts;
}

export interface Route {
  dialect: Dialect;
  url: string;
  /** False for counting tokens, which is free. */
  billed: boolean;
  /** Google and Bedrock name the model in the path, the others in the body. */
  model?: string;
}

/** One kind of request that a CLI may make. The group `rest` of its path is appended to what `to` gives. */
interface Rule {
  dialect: Dialect;
  path: RegExp;
  to(base: string, accounts: Accounts): string;
}

const unversioned = (base: string) => base.replace(/\/v1(beta1?)?$/, "");

// Nothing else of a provider's API, such as files, batches or keys, is within the agent's reach.
const messages = (prefix = ""): Rule => ({
  dialect: "anthropic",
  path: /^(?<rest>\/v1\/messages(?<free>\/count_tokens)?)$/,
  to: (base) => unversioned(base) + prefix,
});

/** By custom an OpenAI base URL holds the version, while the others' clients add it. */
const completions = (prefix = ""): Rule => ({
  dialect: "openai",
  path: /^\/v1(?<rest>\/(responses(\/compact)?|chat\/completions))$/,
  to: (base) => base + prefix,
});

const GENERATE = String.raw`/models/(?<model>\w[\w.-]*):(generateContent|streamGenerateContent|(?<free>countTokens))`;

const GEMINI: Rule = { dialect: "google", path: new RegExp(`^(?<rest>/v1(beta)?${GENERATE})$`), to: unversioned };

const BEDROCK_CLAUDE: Rule = {
  dialect: "anthropic",
  path: /^(?<rest>\/model\/(?<model>\w(?:[\w.:-]|%3A|%2F)*)\/(invoke|invoke-with-response-stream|(?<free>count-tokens)))$/,
  to: (base) => base,
};

/** The project is the config's, whichever the agent names. */
const inProject =
  (version: string): Rule["to"] =>
  (base, { vertex }) =>
    `${unversioned(base)}/${version}/projects/${vertex?.project}/locations/${vertex?.region}`;

const VERTEX_CLAUDE: Rule = {
  dialect: "anthropic",
  path: /^\/v1\/projects\/[^/]+\/locations\/[^/]+(?<rest>\/publishers\/anthropic\/models\/((?<free>count-tokens)|(?<model>\w(?:[\w.@-]|%40)*)):(rawPredict|streamRawPredict))$/,
  to: inProject("v1"),
};

const VERTEX_GEMINI: Rule = {
  dialect: "google",
  path: new RegExp(`^/v1beta1(?<rest>/publishers/google${GENERATE})$`),
  to: inProject("v1beta1"),
};

function vertexHost(region: string | undefined): string {
  if (region === "global") return "aiplatform";
  return region === "us" || region === "eu" ? `aiplatform.${region}.rep` : `${region}-aiplatform`;
}

const SERVICES: Record<Provider, { address(accounts: Accounts): string; rules: Rule[] }> = {
  anthropic: { address: () => "https://api.anthropic.com", rules: [messages()] },
  openai: { address: () => "https://api.openai.com/v1", rules: [completions()] },
  google: { address: () => "https://generativelanguage.googleapis.com", rules: [GEMINI] },
  gateway: { address: () => "", rules: [messages(), completions(), GEMINI] },
  openrouter: { address: () => "https://openrouter.ai/api/v1", rules: [messages(), completions()] },
  bedrock: {
    address: ({ bedrock }) => bedrock?.base_url ?? `https://bedrock-runtime.${bedrock?.region}.amazonaws.com`,
    rules: [BEDROCK_CLAUDE, completions("/openai/v1")],
  },
  vertex: {
    address: ({ vertex }) => vertex?.base_url ?? `https://${vertexHost(vertex?.region)}.googleapis.com`,
    rules: [VERTEX_CLAUDE, VERTEX_GEMINI],
  },
  foundry: {
    address: ({ foundry }) => foundry?.base_url ?? `https://${foundry?.resource}.services.ai.azure.com`,
    rules: [messages("/anthropic"), completions("/openai/v1")],
  },
  azure: {
    address: ({ azure }) => azure?.base_url ?? `https://${azure?.resource}.openai.azure.com`,
    rules: [completions("/openai/v1")],
  },
};

export function addressOf({ provider, baseUrl, accounts = {} }: Endpoint): string {
  return (baseUrl ?? SERVICES[provider].address(accounts)).replace(/\/+$/, "");
}

/** Where a request goes, or undefined if it is not for a model of this provider. */
export function routeOf(target: string, endpoint: Endpoint): Route | undefined {
  const [path = "", query] = target.split("?");
  const rule = SERVICES[endpoint.provider].rules.find((one) => one.path.test(path));
  if (!rule) return undefined;
  const { rest, free, model } = rule.path.exec(path)?.groups ?? {};
  const address = rule.to(addressOf(endpoint), endpoint.accounts ?? {}) + rest;
  const kept = new URLSearchParams([...new URLSearchParams(query)].filter(([name]) => /^(alt|beta)$/.test(name)));
  return {
    dialect: rule.dialect,
    url: kept.size ? `${address}?${kept}` : address,
    billed: !free,
    model: model && decodeURIComponent(model),
  };
}
