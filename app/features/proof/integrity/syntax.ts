import { LRUCache } from "lru-cache";
import { languageOf } from "../../../../action/protocol/syntax/language.ts";
import { parse as parseAsWritten, type Source } from "../../../../action/protocol/syntax/parse.ts";
import { child, descendants, type Node } from "../../../../action/protocol/syntax/tree.ts";
import { inCommonWords } from "./vocabulary.ts";

export { child, descendants, type Node, type Source };

/** Several rules read each file, and in a backtest one commit's new text is the next one's old. */
const parsed = new LRUCache<string, Source>({ maxSize: 1_500_000, sizeCalculation: (_source, key) => key.length });

export function parse(path: string, text: string): Source {
  const key = `${path}\0${text}`;
  const known = parsed.get(key);
  if (known) return known;
  const source = parseAsWritten(path, text);
  inCommonWords(source.root, languageOf(path) ?? "script");
  parsed.set(key, source);
  return source;
}

/** A list's or a call's items, without the punctuation. */
export const items = (node: Node | undefined): Node[] =>
  node?.children.filter(({ type }) => !/^[,;()[\]{}]$/.test(type)) ?? [];

export const isString = ({ type }: Node): boolean => /^(Template)?String$/.test(type);

export const isLiteral = (node: Node): boolean => isString(node) || /^(Number|Boolean|None)$/.test(node.type);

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
  if (node.type === "scoped_identifier") return node.text;
  if (node.type !== "MemberExpression") return node.children.length === 0 ? node.text : "";
  return `${dottedName(node.children[0])}.${unquoted(items(node).at(-1)?.text ?? "")}`;
}

export const argumentsOf = (call: Node | undefined): Node[] => items(child(call, "ArgList"));
