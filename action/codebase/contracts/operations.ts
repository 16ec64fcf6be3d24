import { Kind, parse as parseGraphql, print } from "graphql";
import protobuf from "protobufjs";
import { parse as parseYaml } from "yaml";
import { messageOf } from "../../failure.ts";
import { entry, once } from "../collections.ts";
import { objectOf } from "../languages/typescript/manifests.ts";
import { folderOf, joined } from "../paths.ts";
import { MAY_BE_CONTRACT, mayHoldContract, type Snapshot } from "../snapshot.ts";

export interface Operation {
  kind: "openapi" | "protobuf" | "graphql";
  /** Such as `GET /pets/{id}`, `Billing.Charge` or `Query.pet`. */
  name: string;
  /** An HTTP method, a service, or a GraphQL root type. */
  owner: string;
  /** A URL's path, a method of the service, or a field. */
  member: string;
  /** OpenAPI's `operationId`. */
  id?: string;
  contract: string;
  /** Its definition with the types that it refers to, to tell whether it has changed. */
  shape: string;
}

export const HTTP_METHODS = ["get", "put", "post", "delete", "patch", "head", "options"];
const IS_OPENAPI = /(?:^|[{,])\s{0,8}["']?(?:openapi|swagger)["']? ?: ?["']?[23]\b/m;
const PROSE = /^(description|summary|examples?)$/;

function openApiOperations({ text }: Snapshot, contract: string): Operation[] {
  const documents = new Map<string, unknown>();
  const load = (path: string) =>
    entry(documents, path, () =>
      path.endsWith(".json") ? JSON.parse(text(path) ?? "{}") : parseYaml(text(path) ?? "", { logLevel: "error" }),
    );
  /** Only files of the repository are followed. */
  function target(reference: string, from: string): [unknown, string] {
    const [file, pointer = ""] = reference.split("#");
    const path = file ? joined(folderOf(from), file) : from;
    const keys = pointer.split("/").slice(1);
    return [keys.reduce((value, key) => objectOf(value)[key.replaceAll("~1", "/")], load(path)), path];
  }
  function shapeOf(value: unknown, from: string, seen = new Set<unknown>()): string {
    if (typeof value !== "object" || seen.size === seen.add(value).size) return String(value);
    const parts = Object.entries(objectOf(value)).map(([key, inner]) => {
      if (key === "$ref" && typeof inner === "string") return shapeOf(...target(inner, from), seen);
      return PROSE.test(key) && (typeof inner === "string" || key.startsWith("ex"))
        ? ""
        : `${key}:${shapeOf(inner, from, seen)}`;
    });
    return `{${parts.filter(Boolean).sort()}}`;
  }
  return Object.entries(objectOf(objectOf(load(contract)).paths)).flatMap(([member, given]) => {
    const { $ref } = objectOf(given);
    const [item, file] = typeof $ref === "string" ? target($ref, contract) : [given, contract];
    return HTTP_METHODS.filter((method) => objectOf(item)[method]).map((method): Operation => {
      const { [method]: operation, parameters } = objectOf(item);
      const { operationId } = objectOf(operation);
      const id = typeof operationId === "string" ? operationId : undefined;
      const shape = shapeOf([operation, parameters], file);
      return { kind: "openapi", name: `${method.toUpperCase()} ${member}`, owner: method, member, id, contract, shape };
    });
  });
}

/** A definition, and those of the types that it names, to some depth. */
function withTypes(definition: string, types: Map<string, string>, depth: number): string {
  const all = new Set([definition]);
  for (let level = 0; level < depth; level++)
    for (const word of new Set([...all].join().match(/\w+/g))) all.add(types.get(word) ?? "");
  return [...all].join("\n");
}

function protobufOperations(text: string, contract: string, types: Map<string, string>): Operation[] {
  const walk = (node: protobuf.ReflectionObject): Operation[] => {
    if (node instanceof protobuf.Type || node instanceof protobuf.Enum) types.set(node.name, JSON.stringify(node));
    if (!(node instanceof protobuf.Service))
      return node instanceof protobuf.Namespace ? node.nestedArray.flatMap(walk) : [];
    return node.methodsArray.map((method) => ({
      ...{ kind: "protobuf", name: `${node.name}.${method.name}`, owner: node.name, member: method.name },
      ...{ contract, shape: JSON.stringify(method) },
    }));
  };
  return walk(protobuf.parse(text, { keepCase: true }).root);
}

function graphqlOperations(text: string, contract: string, types: Map<string, string>): Operation[] {
  const { definitions } = parseGraphql(text, { noLocation: true });
  const roots = new Map(["Query", "Mutation", "Subscription"].map((name) => [name, name]));
  for (const { operation, type } of definitions.flatMap((it) =>
    it.kind === Kind.SCHEMA_DEFINITION ? it.operationTypes : [],
  ))
    roots.set(
      type.name.value,
      operation.replace(/./, (first) => first.toUpperCase()),
    );
  return definitions.flatMap((definition) => {
    if (!("name" in definition) || !definition.name || "selectionSet" in definition) return [];
    const { value: type } = definition.name;
    const owner = roots.get(type);
    if (!owner) types.set(type, (types.get(type) ?? "") + print(definition));
    return (owner && "fields" in definition ? (definition.fields ?? []) : []).map((field): Operation => {
      const member = field.name.value;
      const shape = print({ ...field, description: undefined });
      return { kind: "graphql", name: `${owner}.${member}`, owner: owner ?? "", member, contract, shape };
    });
  });
}

/** Every operation that the repository's contracts define. A contract that cannot be read costs a warning. */
export const operationsOf = once((snapshot: Snapshot) => {
  const types = { protobuf: new Map<string, string>(), graphql: new Map<string, string>() };
  const unread = new Map<string, string>();
  const operations = snapshot.index.paths.flatMap((path) => {
    const text = (mayHoldContract(snapshot, path) && snapshot.text(path)) || "";
    try {
      if (text && !MAY_BE_CONTRACT.test(path)) {
        const schemas = Array.from(
          text.matchAll(/(?:gql|graphql|GraphQL \*\/ ?)`([^`]*)`|`(#graphql[^`]*)`/g),
          (it) => it[1] ?? it[2],
        );
        const schema = schemas.join("\n").replace(/\$\{\w+\}/g, "");
        return schema ? graphqlOperations(schema, path, types.graphql) : [];
      }
      if (path.endsWith(".proto")) return protobufOperations(text, path, types.protobuf);
      if (/\.g\w+$/.test(path) && text.trim()) return graphqlOperations(text, path, types.graphql);
      return IS_OPENAPI.test(text) ? openApiOperations(snapshot, path) : [];
    } catch (error) {
      unread.set(path, `${path} could not be read as a contract (${messageOf(error).split("\n")[0]}).`);
      return [];
    }
  });
  // In GraphQL every type leads to every other before long.
  for (const operation of operations) {
    const { kind, shape } = operation;
    if (kind !== "openapi") operation.shape = withTypes(shape, types[kind], kind === "graphql" ? 2 : 6);
  }
  return { operations, unread };
});
