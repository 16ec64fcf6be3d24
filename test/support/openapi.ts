import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import addFormats from "ajv-formats";
import type { Delivery, Exchange } from "../../app/sandbox/github/handle.ts";
import { requireFile } from "./tools.ts";

/** GitHub can give these on any route, and its description mostly leaves them out. */
const ANYWHERE = [304, 401, 403, 404, 429, 500, 502, 503, 504];

/** Turns OpenAPI 3.0's `nullable` into plain JSON Schema. */
function toJsonSchema(_key, node) {
  if (typeof node?.nullable !== "boolean") return node;
  const { nullable, ...schema } = node;
  return nullable ? { anyOf: [{ type: "null" }, schema] } : schema;
}

/** Checks exchanges against GitHub's published description. GraphQL and signing in are not in it, and pass unchecked. */
export function loadOpenApi(): {
  problems(exchange: Exchange): string[];
  deliveryProblems(delivery: Delivery): string[];
} {
  const text = readFileSync(requireFile("@octokit/openapi/generated/api.github.com.json"), "utf8");
  // Several of GitHub's `oneOf` lists overlap, so that its own replies match more than one branch.
  const { paths, components } = JSON.parse(text.replaceAll('"oneOf":', '"anyOf":'), toJsonSchema);
  // An installation's account is described as a user and an enterprise at once. It is one or the other.
  components.schemas.installation.properties.account = { $ref: "#/components/schemas/nullable-simple-user" };
  const ajv = new Ajv({
    strict: false,
    allErrors: true,
    validateSchema: false,
    inlineRefs: false,
    logger: false,
    code: { optimize: false },
  });
  addFormats(ajv);
  // A bot's address holds `[bot]`, which the strict format refuses.
  ajv.addFormat("email", /@/);
  ajv.addSchema({ components: { schemas: components.schemas } }, "github");
  const validators = new Map();

  const resolve = (node) =>
    node?.$ref
      ?.split("/")
      .slice(2)
      .reduce((at, key) => at[key], components) ?? node;
  const schemaOf = (node) => resolve(node)?.content?.["application/json"]?.schema;

  function mismatches(what, schema, value): string[] {
    if (!schema) return [];
    if (!validators.has(schema))
      validators.set(schema, ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"github#/'))));
    const validate = validators.get(schema);
    return validate(value) ? [] : validate.errors.map((error) => `${what}${error.instancePath} ${error.message}`);
  }

  function queryProblems(operation, url): string[] {
    const declared = (operation.parameters ?? []).map(resolve).filter((parameter) => parameter.in === "query");
    return [...new URL(url, "http://localhost").searchParams].flatMap(([name, text]) => {
      const schema = declared.find((parameter) => parameter.name === name)?.schema;
      if (!schema) return [`query ${name} is not a parameter`];
      // `created` is described as a time, but takes search syntax such as `>=`.
      if (name === "created") return [];
      const value = { integer: Number(text), boolean: { true: true, false: false }[text] }[schema.type] ?? text;
      return mismatches(`query ${name}`, schema, value);
    });
  }

  function replyProblems(operation, { status, reply }): string[] {
    const response = operation.responses[status];
    // Enterprise Server's answer, which github.com's description cannot have.
    if (status === 422 && reply?.message?.includes("return_run_details")) return [];
    if (!response) return ANYWHERE.includes(status) ? [] : [`status ${status} is not described`];
    // A reply that is text was asked for in another media type.
    return typeof reply === "string" || reply === undefined ? [] : mismatches("reply", schemaOf(response), reply);
  }

  return {
    deliveryProblems({ event, payload }) {
      const name = ["webhook", event, payload.action].filter(Boolean).join("-").replaceAll("_", "-");
      const schema = components.schemas[name];
      return schema ? mismatches(`${name}: `, schema, payload) : [`${name}: no such event`];
    },
    problems(exchange) {
      if (/^\w+ \/(graphql|login\/)/.test(exchange.route)) return [];
      const [method, path] = exchange.route.split(" ");
      const operation = paths[path]?.[method.toLowerCase()];
      if (!operation) return [`${exchange.route}: no such route`];
      const hasBody = exchange.body !== undefined || operation.requestBody?.required;
      return [
        ...queryProblems(operation, exchange.url),
        ...(hasBody ? mismatches("request", schemaOf(operation.requestBody), exchange.body) : []),
        ...replyProblems(operation, exchange),
      ].map((problem) => `${exchange.route}: ${problem}`);
    },
  };
}
