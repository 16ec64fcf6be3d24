import type { IncomingMessage } from "node:http";
import { json, text } from "node:stream/consumers";
import { type DocumentNode, execute, GraphQLError, getOperationAST, parse, validate } from "graphql";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { messageOf } from "../../errors.ts";
import { complexity, MAX_COMPLEXITY } from "./complexity.ts";
import { inputError, linearError, unauthenticated } from "./errors.ts";
import type { Context } from "./feature.ts";
import type { Fault, LinearExchange, LinearRequest } from "./handle.ts";
import { fieldResolver, schema } from "./schema.ts";
import { withinSchema } from "./stock-queries.ts";
import type { Store } from "./store.ts";
import type { Webhooks } from "./webhooks.ts";

type Answer = Exclude<Fault["answer"], "drop">;

export interface Endpoint {
  store: Store;
  webhooks: Webhooks;
  hooks: Set<(request: LinearRequest) => Fault | undefined | Promise<Fault | undefined>>;
  listeners: Set<(exchange: LinearExchange) => void>;
}

const Body = z.object({
  query: z.string(),
  variables: z.record(z.string(), z.unknown()).nullish(),
  operationName: z.string().nullish(),
});

const refuse = (status: number, ...errors: GraphQLError[]): Answer => ({ status, body: { errors } });
const graphqlError = (code: string) => (error: unknown) => linearError(messageOf(error), code, "graphql error");

/** Clients send the same few queries again and again, and checking one costs more than running it. */
const documents = new LRUCache<string, { document: DocumentNode; invalid: readonly GraphQLError[] }>({
  max: 200,
  memoMethod(query) {
    const document = withinSchema(parse(query));
    return { document, invalid: validate(schema, document) };
  },
});

async function readRequest(message: IncomingMessage) {
  try {
    const { query, variables, operationName } = Body.parse(await json(message));
    return { query, variables: variables ?? {}, operationName, document: documents.memo(query).document };
  } catch (error) {
    if (error instanceof GraphQLError) return graphqlError("GRAPHQL_PARSE_FAILED")(error);
    return graphqlError("BAD_REQUEST")('The body must be JSON of the form {"query": "...", "variables": {...}}');
  }
}

async function run(document: DocumentNode, request: LinearRequest, contextValue: Context): Promise<Answer> {
  const { invalid } = documents.memo(request.query);
  if (invalid.length > 0) return refuse(400, ...invalid.map(graphqlError("GRAPHQL_VALIDATION_FAILED")));
  const { operation: operationName, variables: variableValues } = request;
  const operation = getOperationAST(document, operationName);
  if (operation && complexity(operation.selectionSet, document, variableValues) > MAX_COMPLEXITY) {
    return refuse(400, inputError("Query too complex"));
  }
  const result = await execute({ schema, document, operationName, variableValues, contextValue, fieldResolver });
  if (!("data" in result)) return refuse(400, ...(result.errors ?? []).map(graphqlError("BAD_USER_INPUT")));
  return { status: 200, body: result };
}

async function faultFor({ hooks }: Endpoint, request: LinearRequest): Promise<Fault | undefined> {
  let fault: Fault | undefined;
  for (const hook of [...hooks]) fault ??= await hook(request);
  return fault;
}

/** Answers one request to `/oauth/token`. Hooks see it as the operation `OAuthToken`, with the form as its variables. */
export async function answerToken(endpoint: Endpoint, message: IncomingMessage): Promise<Fault["answer"]> {
  if (!message.headers["content-type"]?.startsWith("application/x-www-form-urlencoded")) {
    return { status: 400, body: { error: "invalid_request" } };
  }
  const form = new URLSearchParams(await text(message));
  const request = { caller: "app", operation: "OAuthToken", mutation: true, query: "" };
  const fault = await faultFor(endpoint, { ...request, variables: Object.fromEntries(form) });
  if (fault?.when === "before") return fault.answer;
  const answer = endpoint.store.oauth.token(form);
  return fault?.answer ?? answer;
}

/** Answers one request to `/graphql`. */
export async function answerGraphql(endpoint: Endpoint, message: IncomingMessage): Promise<Fault["answer"]> {
  const { store, webhooks } = endpoint;
  const authorization = message.headers.authorization;
  if (authorization?.startsWith("Bearer lin_api_")) {
    return refuse(400, inputError("An API key goes in the Authorization header as it is. Remove the Bearer prefix."));
  }
  const account = store.oauth.accepts(authorization)
    ? { caller: "app", user: store.agent }
    : store.accounts.find(({ token }) => token === authorization);
  if (!account) return refuse(401, unauthenticated("Authentication required, not authenticated"));
  const parsed = await readRequest(message);
  if (parsed instanceof GraphQLError) return refuse(400, parsed);

  const { query, variables, operationName, document } = parsed;
  const definition = getOperationAST(document, operationName);
  const request = {
    caller: account.caller,
    operation: operationName ?? definition?.name?.value,
    mutation: definition?.operation === "mutation",
    query,
    variables,
  };
  const fault = await faultFor(endpoint, request);
  if (fault?.when === "before") return fault.answer;

  const answer = await run(document, request, { store, webhooks, viewer: account.user });
  for (const listener of endpoint.listeners) listener({ ...request, status: answer.status, reply: answer.body });
  return fault?.answer ?? answer;
}
