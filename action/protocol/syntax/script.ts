import { parseSync, visitorKeys } from "oxc-parser";
import { nestsTooDeeply } from "./nesting.ts";
import { DEEPEST, type Node, type Parsed, TooDeep } from "./tree.ts";

/** What lies between the nodes of an ESTree: keywords, punctuation and operators. */
const TOKEN =
  /[\w$]+|\.\.\.|\?\.|=>|[=!]==?|(?:\*\*|&&|\|\||\?\?|<<|>>>?|[-+*/%&|^<>])=|\+\+|--|\*\*|&&|\|\||\?\?|<<|>>>?|\S/g;

interface Estree {
  type: string;
  start: number;
  end: number;
  [key: string]: unknown;
}

/** Oxc's own tree. The caller has seen to it that the text does not nest too deeply. */
export function parseEstree(path: string, text: string) {
  // React projects often keep JSX in .js files.
  const lang = /\.[cm]?jsx?$/.test(path) ? "jsx" : undefined;
  return parseSync(path, text, { lang, sourceType: "unambiguous", preserveParens: false });
}

export function parseScript(path: string, text: string): Parsed {
  if (nestsTooDeeply(Buffer.from(text), text)) throw new TooDeep();
  const { program, errors, comments } = parseEstree(path, text);
  const leaf = (type: string, from: number, to: number): Node => ({
    type,
    field: undefined,
    text: text.slice(from, to),
    from,
    to,
    children: [],
  });
  let bare = "";
  for (const { start, end } of comments) bare += text.slice(bare.length, start) + " ".repeat(end - start);
  bare += text.slice(bare.length);

  const addTokens = ({ children }: Node, from: number, to: number) => {
    if (from >= to) return;
    for (const { 0: token, index } of bare.slice(from, to).matchAll(TOKEN))
      children.push(leaf(token, from + index, from + index + token.length));
  };
  const build = (given: Estree, field: string | undefined, depth: number): Node => {
    if (depth > DEEPEST) throw new TooDeep();
    const node = leaf(given.type, given.start, given.end);
    node.field = field;
    const parts: [Estree, string][] = [];
    for (const key of visitorKeys[given.type] ?? [])
      for (const part of [given[key]].flat()) if (part) parts.push([part as Estree, key]);
    if (parts.length === 0 && /Identifier|Literal|Element$|Text$/.test(given.type)) return node;
    let at = given.start;
    // Of the two nodes that a shorthand such as `{ a = 1 }` has in one place, the longer stays.
    for (const [part, key] of parts.sort(([one], [other]) => one.start - other.start || other.end - one.end)) {
      if (part.start < at && node.children.length > 0) continue;
      addTokens(node, at, part.start);
      node.children.push(build(part, key, depth + 1));
      at = part.end;
    }
    addTokens(node, at, given.end);
    return node;
  };
  const [error] = errors;
  return {
    root: build(program as unknown as Estree, undefined, 0),
    comments: comments.map(({ start, end }) => leaf("comment", start, end)),
    errorAt: error && (error.labels[0]?.start ?? 0),
  };
}
