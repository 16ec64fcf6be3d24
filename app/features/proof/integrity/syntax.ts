import type { TreeCursor } from "@lezer/common";
import { parser as javascript } from "@lezer/javascript";
import { parser as python } from "@lezer/python";
import { languageOf } from "./paths.ts";

export interface Node {
  type: string;
  text: string;
  from: number;
  children: Node[];
}

export interface Source {
  root: Node;
  /** Comments are here, and not in the tree. */
  comments: Node[];
  lineOf(node: Node): number;
}

const typescript = javascript.configure({ dialect: "ts" });
const withMarkup = javascript.configure({ dialect: "ts jsx" });

/** Never fails on bad syntax: what does not parse is missing from the tree, and so counts as removed. */
export function parse(path: string, text: string): Source {
  const script = /\.[cm]?ts$/.test(path) ? typescript : withMarkup;
  const comments: Node[] = [];
  const build = (cursor: TreeCursor): Node => {
    const node: Node = { type: cursor.name, text: text.slice(cursor.from, cursor.to), from: cursor.from, children: [] };
    if (!cursor.firstChild()) return node;
    do (cursor.name.endsWith("Comment") ? comments : node.children).push(build(cursor));
    while (cursor.nextSibling());
    cursor.parent();
    return node;
  };
  const root = build((languageOf(path) === "python" ? python : script).parse(text).cursor());
  const breaks = Array.from(text.matchAll(/\n/g), ({ index }) => index);
  return { root, comments, lineOf: ({ from }) => breaks.findLastIndex((index) => index < from) + 2 };
}

export function descendants(node: Node, found: Node[] = []): Node[] {
  found.push(node);
  for (const inner of node.children) descendants(inner, found);
  return found;
}

export const child = (node: Node | undefined, type: string) => node?.children.find((inner) => inner.type === type);

/** A list's or a call's items, without the punctuation. */
export const items = (node: Node | undefined): Node[] =>
  node?.children.filter(({ type }) => !/^[,;()[\]{}]$/.test(type)) ?? [];

export const isString = ({ type }: Node): boolean => /^(Format|Template)?String$/.test(type);

export const isLiteral = (node: Node): boolean =>
  isString(node) || /^(Number|Boolean|BooleanLiteral|None|null)$/.test(node.type);

export const unquoted = (text: string): string => text.replace(/^[a-z]{0,2}(["'`])(.*)\1$/is, "$2");

/** The text as no formatter would change it. */
export function normalised(node: Node): string {
  if (isString(node)) return JSON.stringify(unquoted(node.text));
  if (node.children.length === 0) return node.text;
  if (node.type === "ParenthesizedExpression") return items(node).map(normalised).join("");
  const kept = node.children.filter(({ type }, at, all) => type !== ";" && !(type === "," && at === all.length - 2));
  const parts = kept.map(normalised);
  const joinsWords = (part: string, at: number) => /^\w\w/.test(`${parts[at - 1]?.at(-1) ?? ""}${part[0] ?? ""}`);
  return parts.map((part, at) => (joinsWords(part, at) ? ` ${part}` : part)).join("");
}

/** `it.skip.each` for `it.skip.each([1])("name")`. */
export function dottedName(node: Node | undefined): string {
  if (!node) return "";
  if (/^(CallExpression|TaggedTemplateExpression)$/.test(node.type)) return dottedName(node.children[0]);
  if (node.type !== "MemberExpression") return node.children.length === 0 ? node.text : "";
  return `${dottedName(node.children[0])}.${unquoted(items(node).at(-1)?.text ?? "")}`;
}

export const argumentsOf = (call: Node | undefined): Node[] => items(child(call, "ArgList"));
