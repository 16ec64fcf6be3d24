import { child, field, type Node } from "../../../protocol/syntax/tree.ts";
import { type Access, callOf, fields, type Grammar, itemsOf, memberOf, type Parameter } from "../grammar.ts";

function member(node: Node): Access | undefined {
  if (node.type === "qualified_type") return memberOf(field(node, "package"), field(node, "name"));
  return node.type === "selector_expression" ? memberOf(field(node, "operand"), field(node, "field")) : undefined;
}

/** In `a, b int`, one declaration has two. */
const parametersOf = (list: Node | undefined): Parameter[] =>
  itemsOf(list).flatMap((node) => {
    const names = fields(node, "name").filter(({ type }) => type === "identifier");
    const rest = node.type.startsWith("variadic") ? ("positional" as const) : undefined;
    const type = field(node, "type")?.text;
    return (names.length > 0 ? names : [{ text: "" }]).map(({ text }) => ({ name: text, type, rest }));
  });

function resultOf(node: Node): string | undefined {
  const result = field(node, "result");
  if (result?.type !== "parameter_list") return result?.text;
  return parametersOf(result)
    .map(({ type }) => type)
    .join(", ");
}

/** The types whose methods a struct or an interface takes over. */
function embeddedIn(type: Node | undefined): string[] {
  const inStruct = itemsOf(child(type, "field_declaration_list")).filter((node) => !field(node, "name"));
  const inInterface = type?.children.filter((node) => node.type === "type_elem") ?? [];
  return [...inStruct, ...inInterface].map(({ text }) => text);
}

export const go: Grammar = {
  declares(node, { inType }) {
    const name = field(node, "name");
    if (!name) return undefined;
    const type = field(node, "type");
    switch (node.type) {
      case "function_declaration":
      case "method_declaration":
      case "method_elem": {
        const [receiver] = parametersOf(field(node, "receiver"));
        return {
          name,
          kind: "function",
          owner: receiver && /[\p{L}_][\p{L}\d_]*/u.exec(receiver.type ?? "")?.[0],
          takesReceiver: receiver !== undefined,
          parameters: parametersOf(field(node, "parameters")),
          type: resultOf(node),
          body: field(node, "body"),
        };
      }
      case "type_spec":
        return { name, kind: "type", bases: embeddedIn(type), body: child(type, "field_declaration_list") };
      case "field_declaration":
        return inType ? { name, kind: "value", type: type?.text } : undefined;
      case "type_alias":
      case "var_spec":
      case "const_spec":
        return { name, kind: "value", type: type?.text, value: field(node, "value")?.children[0] };
      default:
        return undefined;
    }
  },

  binds(node) {
    if (/^(short_var_declaration|range_clause)$/.test(node.type)) {
      const values = node.type === "range_clause" ? [] : itemsOf(field(node, "right"));
      return itemsOf(field(node, "left")).map((name, at) => ({ name, value: values[at] }));
    }
    if (!/^((variadic_)?parameter_declaration|var_spec|const_spec)$/.test(node.type)) return [];
    const values = itemsOf(field(node, "value"));
    const type = node.type.startsWith("variadic") ? undefined : field(node, "type")?.text;
    return fields(node, "name").map((name, at) => ({ name, type, value: values[at] }));
  },

  accesses: (node) =>
    node.type === "call_expression"
      ? callOf(field(node, "function"), itemsOf(field(node, "arguments")), member)
      : member(node),
  refers: (node) => /^(type_)?identifier$/.test(node.type) && node.field !== "name",
  unwraps(node) {
    if (/^(composite_literal|type_assertion_expression|generic_type)$/.test(node.type)) return field(node, "type");
    return /^(unary_expression|parenthesized_expression|pointer_type)$/.test(node.type)
      ? itemsOf(node).at(-1)
      : undefined;
  },
  lambda: /^func_literal$/,
  keywordOf: (node) => (node.text.endsWith("...") ? "*" : undefined),
  // The key in `Cart{Total: 1}` is a field's name.
  childrenOf: (node) =>
    node.type === "keyed_element" && /^\w+$/.test(node.children[0]?.text ?? "")
      ? node.children.slice(1)
      : node.children,
};
