import { descendants, field, type Node } from "../../../protocol/syntax/tree.ts";
import { type Binding, callOf, type Grammar, itemsOf, memberOf, type Parameter } from "../grammar.ts";

const member = (node: Node) =>
  node.type === "attribute" ? memberOf(field(node, "object"), field(node, "attribute")) : undefined;

const nameIn = (parameter: Node) => descendants(parameter).find(({ type }) => type === "identifier");

function parametersOf(list: Node | undefined): Parameter[] {
  let keywordOnly = false;
  return itemsOf(list).flatMap((node): Parameter[] => {
    const rest = node.text.startsWith("**") ? "keyword" : node.text.startsWith("*") ? "positional" : undefined;
    const name = nameIn(node)?.text;
    const optional = field(node, "value") !== undefined;
    const found = name ? [{ name, type: field(node, "type")?.text, optional, rest, keywordOnly } as const] : [];
    keywordOnly ||= rest !== undefined;
    return found;
  });
}

function targetsOf(node: Node | undefined): Binding[] {
  if (node?.type === "identifier") return [{ name: node }];
  return node && /pattern|tuple/.test(node.type) ? node.children.flatMap(targetsOf) : [];
}

export const python: Grammar = {
  declares(node, { inType, marks }) {
    if (node.type === "assignment") {
      const name = field(node, "left");
      if (name?.type !== "identifier") return undefined;
      return { name, kind: "value", type: field(node, "type")?.text, value: field(node, "right") };
    }
    const name = node.type.endsWith("_definition") && field(node, "name");
    if (!name) return undefined;
    const body = field(node, "body");
    if (node.type === "class_definition") {
      const bases = itemsOf(field(node, "superclasses")).filter(({ type }) => type !== "keyword_argument");
      return { name, kind: "type", body, bases: bases.map(({ text }) => text) };
    }
    const parameters = parametersOf(field(node, "parameters"));
    const self = inType && !marks.includes("@staticmethod") && !parameters[0]?.rest ? parameters.shift() : undefined;
    const takesReceiver = self !== undefined && !marks.includes("@classmethod");
    const type = field(node, "return_type")?.text;
    return { name, kind: "function", body, parameters, self: self?.name, takesReceiver, type };
  },

  binds(node) {
    switch (node.type) {
      case "parameters":
      case "lambda_parameters":
        return itemsOf(node).flatMap((parameter) => {
          const name = nameIn(parameter);
          return name
            ? { name, type: parameter.text.startsWith("*") ? undefined : field(parameter, "type")?.text }
            : [];
        });
      case "assignment": {
        const name = field(node, "left");
        if (name?.type !== "identifier") return targetsOf(name);
        return [{ name, type: field(node, "type")?.text, value: field(node, "right") }];
      }
      case "for_statement":
      case "for_in_clause":
        return targetsOf(field(node, "left"));
      case "as_pattern":
        return targetsOf(field(node, "alias"));
      default:
        return [];
    }
  },

  accesses(node) {
    if (node.type !== "call") return member(node);
    const list = field(node, "arguments");
    return callOf(field(node, "function"), list?.type === "generator_expression" ? [list] : itemsOf(list), member);
  },

  refers: (node) => node.type === "identifier" && node.field !== "name",
  unwraps: (node) => (/^(parenthesized_expression|await)$/.test(node.type) ? itemsOf(node).at(-1) : undefined),
  lambda: /^lambda$/,
  keywordOf: (node) =>
    node.type === "keyword_argument" ? field(node, "name")?.text : node.type.endsWith("_splat") ? "*" : undefined,
  // Of an import, only the names that it gives the file are uses.
  childrenOf(node) {
    const skipped = node.type === "aliased_import" ? "name" : "module_name";
    return node.type === "import_statement" ? [] : node.children.filter((inner) => inner.field !== skipped);
  },
};
