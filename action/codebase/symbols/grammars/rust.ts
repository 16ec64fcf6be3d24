import { descendants, field, type Node } from "../../../protocol/syntax/tree.ts";
import { type Access, type Binding, callOf, type Grammar, itemsOf, memberOf } from "../grammar.ts";

const WORD = /^(identifier|self|super|crate)$/;
/** These give what they are called on, as far as its methods go. */
const PASSES_ON = /^(unwrap|expect|clone|as_ref|as_mut|borrow|borrow_mut)$/;

function member(node: Node): Access | undefined {
  if (node.type === "field_expression") return memberOf(field(node, "value"), field(node, "field"));
  return /^scoped_(type_)?identifier$/.test(node.type) ? memberOf(field(node, "path"), field(node, "name")) : undefined;
}

const namesIn = (pattern: Node | undefined): Binding[] =>
  (pattern ? descendants(pattern) : [])
    .filter(({ type, text }) => /^(shorthand_field_)?identifier$/.test(type) && /^[a-z_]/.test(text))
    .map((name) => ({ name }));

const joinedAs = (type: string, children: Node[]): Node => ({
  type,
  text: children.map(({ text }) => text).join(""),
  from: children[0]?.from ?? 0,
  to: children.at(-1)?.to ?? 0,
  children,
});

/** A macro's arguments are only tokens, and most calls in tests stand in one. This finds the paths and the calls. */
function folded(tokens: Node[]): Node[] {
  const nodes: Node[] = [];
  for (const token of tokens) {
    const [before, last] = [nodes.at(-2), nodes.at(-1)];
    if (WORD.test(token.type) && before && last && /^(\.|::)$/.test(last.text)) {
      const isPath = last.text === "::";
      const object = { ...before, field: isPath ? "path" : "value" };
      const name = { ...token, field: isPath ? "name" : "field" };
      nodes.splice(-2, 2, joinedAs(isPath ? "scoped_identifier" : "field_expression", [object, last, name]));
    } else if (
      token.text.startsWith("(") &&
      token.type === "token_tree" &&
      /identifier|field_e/.test(last?.type ?? "")
    ) {
      const groups: Node[][] = [[]];
      for (const part of token.children.slice(1, -1)) part.text === "," ? groups.push([]) : groups.at(-1)?.push(part);
      const args = groups.filter((group) => group.length > 0).map((group) => joinedAs("tokens", group));
      const list = { ...token, type: "arguments", field: "arguments", children: args };
      nodes.push(joinedAs("call_expression", [...nodes.splice(-1).map((it) => ({ ...it, field: "function" })), list]));
    } else nodes.push(token);
  }
  return nodes;
}

export const rust: Grammar = {
  declares(node, { inType }) {
    const body = field(node, "body");
    const type = field(node, "type");
    if (node.type === "impl_item") {
      const name = type && descendants(field(type, "name") ?? type).find((it) => it.type === "type_identifier");
      const trait = field(node, "trait");
      return name && { name, kind: "extension", body, bases: trait && [trait.text] };
    }
    const name = field(node, "name");
    if (!name) return undefined;
    if (/^(struct|enum|union|trait)_item$/.test(node.type)) return { name, kind: "type", body };
    if (/^((const|static|type)_item|macro_definition)$/.test(node.type))
      return { name, kind: "value", type: type?.text };
    if (inType && /^(field_declaration|enum_variant)$/.test(node.type))
      return { name, kind: "value", type: type?.text };
    if (!/^function_(signature_)?item$/.test(node.type)) return undefined;
    const all = itemsOf(field(node, "parameters")).filter((it) => it.type !== "attribute_item");
    const given = all.filter((it) => it.type !== "self_parameter" && field(it, "pattern")?.text !== "self");
    return {
      name,
      kind: "function",
      body,
      takesReceiver: given.length < all.length,
      parameters: given.map((it) => ({ name: field(it, "pattern")?.text ?? "", type: field(it, "type")?.text })),
      type: field(node, "return_type")?.text,
    };
  },

  binds(node) {
    if (node.type === "closure_parameters")
      return node.children.flatMap((it) => (field(it, "type") ? [] : namesIn(it)));
    if (node.type === "match_pattern") return namesIn(node.children[0]);
    if (!/^(parameter|let_declaration|let_condition|for_expression)$/.test(node.type)) return [];
    const name = field(node, "pattern");
    if (name?.type !== "identifier" || node.type === "for_expression") return namesIn(name);
    return [{ name, type: field(node, "type")?.text, value: field(node, "value") }];
  },

  accesses(node) {
    if (node.type !== "call_expression") return member(node);
    const callee = field(node, "function");
    const plain = callee?.type === "generic_function" ? field(callee, "function") : callee;
    return callOf(plain, itemsOf(field(node, "arguments")), member);
  },

  refers: (node) => /^(type_)?identifier$/.test(node.type),
  unwraps(node) {
    const callee = node.type === "call_expression" ? field(node, "function") : undefined;
    if (PASSES_ON.test(field(callee, "field")?.text ?? "")) return field(callee, "value");
    if (node.type === "struct_expression") return field(node, "name");
    if (/^(try|await)_expression$|^generic_type/.test(node.type)) return node.children[0];
    return /^(reference|parenthesized)_expression$/.test(node.type) ? itemsOf(node).at(-1) : undefined;
  },
  lambda: /^closure_expression$/,
  // Among bare tokens, a comma may belong to a closure or to a type.
  keywordOf: (node) =>
    node.type === "tokens" && node.children.some(({ text }) => /^[|<$]/.test(text)) ? "*" : undefined,
  childrenOf: (node) => (node.type === "token_tree" || node.type === "tokens" ? folded(node.children) : node.children),
};
