import { createRequire } from "node:module";
import type * as TreeSitter from "@vscode/tree-sitter-wasm";
import type { Language } from "./language.ts";
import { DEEPEST, type Node, type Parsed, TooDeep } from "./tree.ts";

const GRAMMARS = ["python", "go", "rust", "java"] as const satisfies Language[];
const COMMENT = /^(line_|block_)?comment$/;

/** Recovery from errors can take quadratic time. The parser reports once in a hundred operations. */
const REPORTS_PER_CHARACTER = 0.2;

export async function loadGrammars(): Promise<Map<Language, (text: string) => Parsed>> {
  // The package is a script that finds its WebAssembly beside itself.
  const require = createRequire(import.meta.url);
  const { Parser, Language }: typeof TreeSitter = require("@vscode/tree-sitter-wasm");
  await Parser.init();
  const parsers = new Map<Language, (text: string) => Parsed>();
  for (const name of GRAMMARS) {
    const grammar = await Language.load(require.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${name}.wasm`));
    const parser = new Parser().setLanguage(grammar);
    parsers.set(name, (text) => parseWith(parser, text));
  }
  return parsers;
}

function parseWith(parser: TreeSitter.Parser, text: string): Parsed {
  let allowance = 100 + text.length * REPORTS_PER_CHARACTER;
  parser.reset();
  const tree = parser.parse(text, null, { progressCallback: () => --allowance < 0 });
  if (!tree) throw new TooDeep();
  const cursor = tree.walk();
  const { hasError } = tree.rootNode;
  const comments: Node[] = [];
  let errorAt: number | undefined;

  const build = (depth: number): Node => {
    if (depth > DEEPEST) throw new TooDeep();
    const { nodeType: type, startIndex: from, endIndex: to, currentFieldName } = cursor;
    const node: Node = {
      type,
      field: currentFieldName ?? undefined,
      text: text.slice(from, to),
      from,
      to,
      children: [],
    };
    if (hasError && (type === "ERROR" || cursor.nodeIsMissing)) errorAt ??= from;
    // These have a child for each escape, and none for the rest of their text.
    if (/^(string_content|format_specifier)$/.test(type) || COMMENT.test(type) || !cursor.gotoFirstChild()) return node;
    do {
      const inner = build(depth + 1);
      if (COMMENT.test(inner.type)) comments.push(inner);
      else if (inner.type !== "line_continuation") node.children.push(inner);
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
    return node;
  };
  try {
    const root = build(0);
    return { root, comments, errorAt: hasError ? (errorAt ?? 0) : undefined };
  } finally {
    // WebAssembly's memory is not collected.
    cursor.delete();
    tree.delete();
  }
}
