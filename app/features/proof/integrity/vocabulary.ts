import type { Language } from "../../../../action/protocol/syntax/language.ts";
import { field, type Node } from "../../../../action/protocol/syntax/tree.ts";

// Each grammar has its own names and shapes for calls, blocks and literals. The rules are written for one.

const NAMES: Record<string, string> = {
  ArgList: "argument_list arguments",
  ArrayExpression: "list",
  ArrowFunction: "ArrowFunctionExpression",
  AssertStatement: "assert_statement",
  AssignStatement: "assignment",
  BinaryExpression:
    "binary_operator comparison_operator boolean_operator binary_expression LogicalExpression TSAsExpression TSSatisfiesExpression",
  Block: "block BlockStatement",
  Boolean: "true false boolean_literal",
  CallExpression: "call call_expression method_invocation macro_invocation",
  CatchClause: "catch_clause",
  ClassDefinition: "class_definition",
  DecoratedStatement: "decorated_definition",
  Decorator: "decorator",
  ExpressionStatement: "expression_statement",
  ForStatement: "for_statement ForOfStatement ForInStatement",
  FunctionDeclaration: "function_declaration function_item method_declaration",
  FunctionDefinition: "function_definition",
  IfStatement: "if_statement if_expression",
  ImportStatement: "import_statement import_from_statement",
  LambdaExpression: "lambda func_literal closure_expression lambda_expression",
  MemberExpression: "attribute selector_expression field_expression field_access",
  None: "none nil null_literal",
  Number: "integer float int_literal float_literal integer_literal decimal_integer_literal",
  ParenthesizedExpression: "parenthesized_expression",
  ReturnStatement: "return_statement return_expression",
  Spread: "...",
  String: "string interpreted_string_literal raw_string_literal string_literal",
  TemplateString: "TemplateLiteral",
  TryStatement: "try_statement",
  TupleExpression: "tuple",
  UpdateStatement: "augmented_assignment",
  VariableName: "identifier Identifier JSXIdentifier JSXOpeningFragment",
  WhileStatement: "while_statement",
  WithStatement: "with_statement",
};
const NAME_OF = new Map(Object.entries(NAMES).flatMap(([name, own]) => own.split(" ").map((one) => [one, name])));

/** Their parts stand in their parent. */
const FLATTENED =
  /^(keyword_argument|(else|elif|except|finally)_clause|statement_list|VariableDeclarator|SpreadElement|ChainExpression)$/;

/** Rewrites the tree in place. */
export function inCommonWords(node: Node, language: Language): Node {
  const own = node.type;
  node.type = NAME_OF.get(own) ?? own;
  if (node.type === "String" && !node.children.some(({ type }) => type === "interpolation")) node.children = [];
  const parts: Node[] = [];
  for (const inner of node.children) {
    if (own === "ObjectExpression" && inner.type === "SpreadElement") inner.type = "Property";
    const flattened = FLATTENED.test(inner.type);
    inCommonWords(inner, language);
    if (inner.type === "ChainExpression") parts.push(...inner.children.map((one) => ({ ...one, field: inner.field })));
    else if (flattened) parts.push(...inner.children);
    else parts.push(inner);
  }
  node.children = parts;
  if (language === "script") shapeScript(node);
  else if (language === "python") shapePython(node);
  else if (own === "macro_invocation" || own === "method_invocation") shapeCall(node);
  const [only] = node.children;
  if (node.type === "ExpressionStatement" && only && /^(Assign|Update|Return)Statement$/.test(only.type))
    Object.assign(node, { type: only.type, children: only.children });
  return node;
}

function group(type: string, children: Node[], within: Node): Node {
  const [from, to] = [children[0]?.from ?? within.to, children.at(-1)?.to ?? within.to];
  return { type, from, to, text: within.text.slice(from - within.from, to - within.from), children };
}

const token = (text: string, { from }: Node): Node => ({ type: text, text, from, to: from, children: [] });

function argList(given: Node[], call: Node): Node {
  const list = group("ArgList", given, call);
  const parts = given.flatMap((one, at) => (at > 0 ? [token(",", one), one] : [one]));
  return { ...list, children: [token("(", list), ...parts, token(")", list)] };
}

function shapeScript(node: Node): void {
  if (node.type === "VariableName" && node.field === "id") node.type = "VariableDefinition";
  else if (node.type === "VariableName" && node.field === "key") node.type = "PropertyName";
  else if (node.type === "ThisExpression") Object.assign(node, { type: "this", children: [] });
  else if (node.type === "Literal") node.type = /^["']/.test(node.text) ? "String" : "Number";
  const callee = node.type === "CallExpression" && field(node, "callee");
  if (callee) {
    const given = node.children.filter((one) => one.field === "arguments" || one.field === "argument");
    node.children = [callee, argList(given, node)];
  } else node.children = node.children.filter(({ type }) => type !== "(" && type !== ")");
}

function shapePython(node: Node): void {
  if (node.type === "Block") node.type = "Body";
  else if (node.type === "VariableName" && node.field === "attribute") node.type = "PropertyName";
  node.children = node.children.filter(({ type }, at, all) => type !== ":" || all[at + 1]?.type !== "Body");
  const [first, second] = node.children;
  if (node.type === "Decorator" && first && second?.type === "CallExpression")
    node.children = [first, ...second.children];
}

/** Java's `a.b(c)` has no node for `a.b`, and the arguments of a Rust macro are only tokens. */
function shapeCall(node: Node): void {
  const [name, list] = [node.children.slice(0, -1).filter(({ type }) => type !== "!"), node.children.at(-1)];
  const callee = name.length > 1 ? group("MemberExpression", name, node) : name[0];
  if (!callee || !list) return;
  const runs: Node[][] = [[]];
  for (const part of list.children.slice(1, -1)) {
    if (part.type === ",") runs.push([]);
    else runs.at(-1)?.push(part);
  }
  const given = runs.flatMap((run) => (run.length > 1 ? [group("Tokens", run, node)] : run));
  node.children = [callee, argList(given, node)];
}
