import { child, field, type Node } from "../../../protocol/syntax/tree.ts";
import { type Access, type Binding, fields, type Grammar, itemsOf, memberOf } from "../grammar.ts";

const TYPE = /^(class|interface|enum|record|annotation_type)_declaration$/;

function member(node: Node): Access | undefined {
  if (node.type === "field_access") return memberOf(field(node, "object"), field(node, "field"));
  const isPair = node.type === "scoped_type_identifier" || node.type === "method_reference";
  return isPair ? memberOf(node.children[0], node.children.at(-1)) : undefined;
}

const withoutArguments = (type: Node | undefined) => (type?.type === "generic_type" ? type.children[0] : type);

function parameterOf(node: Node): Partial<Binding> {
  if (node.type !== "spread_parameter") return { name: field(node, "name"), type: field(node, "type")?.text };
  const type = node.children.find((inner) => inner.type !== "modifiers");
  return { name: field(child(node, "variable_declarator"), "name"), type: `${type?.text}[]` };
}

function basesOf(node: Node): string[] {
  const lists = node.children.filter(({ type }) => /^(super|extends)_interfaces$/.test(type));
  const types = [field(node, "superclass")?.children.at(-1), ...lists.flatMap((it) => itemsOf(child(it, "type_list")))];
  return types.flatMap((type) => type?.text ?? []);
}

export const java: Grammar = {
  declares(node) {
    if (/^(field|constant)_declaration$/.test(node.type)) {
      const name = field(field(node, "declarator"), "name");
      return name && { name, kind: "value", type: field(node, "type")?.text };
    }
    const name = field(node, "name");
    const body = field(node, "body");
    if (!name) return undefined;
    if (TYPE.test(node.type)) return { name, kind: "type", body, bases: basesOf(node) };
    if (node.type === "enum_constant") return { name, kind: "type", body };
    if (!/^(method|constructor)_declaration$/.test(node.type)) return undefined;
    const parameters = itemsOf(field(node, "parameters")).map((given) => {
      const { name: own, type } = parameterOf(given);
      return {
        name: own?.text ?? "",
        type,
        rest: given.type === "spread_parameter" ? ("positional" as const) : undefined,
      };
    });
    const own = node.type === "method_declaration" ? name : { ...name, text: "constructor" };
    return { name: own, kind: "function", body, parameters, type: field(node, "type")?.text };
  },

  binds(node) {
    if (node.type === "local_variable_declaration") {
      const written = field(node, "type")?.text;
      return fields(node, "declarator").flatMap((declarator) => {
        const name = field(declarator, "name");
        return name ? { name, type: written === "var" ? undefined : written, value: field(declarator, "value") } : [];
      });
    }
    if (node.type === "lambda_expression") {
      const given = field(node, "parameters");
      return (given?.type === "identifier" ? [given] : itemsOf(given)).flatMap((name) =>
        name.type === "identifier" ? { name } : [],
      );
    }
    if (!/^((catch_)?formal_parameter|spread_parameter|enhanced_for_statement|resource)$/.test(node.type)) return [];
    const { name, type } = parameterOf(node);
    return name ? [{ name, type }] : [];
  },

  accesses(node) {
    const args = () => itemsOf(field(node, "arguments"));
    if (node.type === "method_invocation") {
      const name = field(node, "name");
      return name && { object: field(node, "object"), name, args: args() };
    }
    if (!/^(object_creation_expression|explicit_constructor_invocation)$/.test(node.type)) return member(node);
    const callee = withoutArguments(field(node, "type") ?? field(node, "constructor"));
    return callee && { ...(member(callee) ?? { name: callee }), args: args() };
  },

  refers: (node) => /^(type_)?identifier$/.test(node.type),
  unwraps(node) {
    if (node.type === "cast_expression") return withoutArguments(field(node, "type"));
    return node.type === "parenthesized_expression" ? itemsOf(node)[0] : undefined;
  },
  lambda: /^lambda_expression$/,
  childrenOf: (node) => (/^(package|import)_declaration$/.test(node.type) ? [] : node.children),
};
