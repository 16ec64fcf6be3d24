import type { Node } from "../../protocol/syntax/tree.ts";

export interface Parameter {
  name: string;
  type?: string;
  optional?: boolean;
  /** It takes all further arguments of that kind. */
  rest?: "positional" | "keyword";
  keywordOnly?: boolean;
}

export interface Declaration {
  /** Its `text` is the name. */
  name: Node;
  /** An `extension` only adds members to a type, as Rust's `impl` does. */
  kind: "function" | "type" | "value" | "extension";
  /** For a method that is written outside its type. */
  owner?: string;
  /** Without the receiver. */
  parameters?: Parameter[];
  /** The name under which a function knows the object that it was called on. */
  self?: string;
  /** When it is called on its type, the first argument is the receiver. */
  takesReceiver?: boolean;
  /** As written: what a function returns, or what a value is. */
  type?: string;
  value?: Node;
  bases?: string[];
  body?: Node;
}

/** A use of a name: `name`, `object.name`, or a call of either. */
export interface Access {
  object?: Node;
  name: Node;
  args?: Node[];
}

export interface Binding {
  name: Node;
  type?: string;
  value?: Node;
}

/** How one language's tree shows declarations, variables and uses. */
export interface Grammar {
  /** `marks` are the decorators or attributes before the node. */
  declares(node: Node, where: { inType: boolean; marks: string }): Declaration | undefined;
  /** The local variables that the node introduces. */
  binds(node: Node): Binding[];
  accesses(node: Node): Access | undefined;
  /** Whether a leaf is a name that refers to something. */
  refers(node: Node): boolean;
  /** The part of an expression that has the type of the whole, such as what is in parentheses. */
  unwraps(node: Node): Node | undefined;
  /** The types of functions that have no name. */
  lambda: RegExp;
  /** An argument's keyword, or `*` if it stands for any number of arguments. */
  keywordOf?(argument: Node): string | undefined;
  /** The children to walk, where they are not the node's own. */
  childrenOf?(node: Node): Node[];
}

export const fields = (node: Node | undefined, name: string): Node[] =>
  node?.children.filter((inner) => inner.field === name) ?? [];

/** The entries of a bracketed list. */
export const itemsOf = (node: Node | undefined): Node[] =>
  node?.children.filter(({ type }) => !/^[()[\]{},<>|]$/.test(type)) ?? [];

/** A call of whatever `callee` names, where `member` reads `object.name`. */
export function callOf(callee: Node | undefined, args: Node[], member: (node: Node) => Access | undefined) {
  if (!callee) return undefined;
  const access = callee.children.length === 0 ? { name: callee } : member(callee);
  return access && { ...access, args };
}

export function memberOf(object: Node | undefined, name: Node | undefined): Access | undefined {
  return name && { object, name };
}
