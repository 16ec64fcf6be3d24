import { languageOf } from "./language.ts";
import { parse } from "./parse.ts";
import type { Node } from "./tree.ts";

/** Comments that a compiler or an interpreter obeys. */
const DIRECTIVE = /^(\/\/(go:|\s*\+build|export |line )|#!|#.*coding[:=]|\/\/\/\s*<reference|\/[*/]+\s*@jsx)/;

const isDocstring = ({ type, children }: Node) =>
  type === "expression_statement" &&
  children.length === 1 &&
  children[0]?.type === "string" &&
  !children[0].children.some((part) => part.type === "interpolation");

/** Nesting is kept, since in Python the same tokens at another indentation are another program. */
function codeOf(node: Node): string {
  if (node.children.length === 0) return /^(module|source_file|program)$/i.test(node.type) ? "()" : node.text;
  return `(${node.children.flatMap((inner) => (isDocstring(inner) ? [] : codeOf(inner))).join("\0")})`;
}

/** Whether two versions of a file differ only in comments, docstrings and layout. False if either does not parse. */
export function sameCode(path: string, before: string, after: string): boolean {
  if (!languageOf(path)) return before === after;
  const [old, now] = [before, after].map((text) => {
    const { root, comments, error } = parse(path, text);
    // With cgo, a comment is C.
    const obeyed = /^import "C"/m.test(text) ? comments : comments.filter((comment) => DIRECTIVE.test(comment.text));
    return error ? undefined : [codeOf(root), ...obeyed.map((comment) => comment.text)].join("\0");
  });
  return old !== undefined && old === now;
}
