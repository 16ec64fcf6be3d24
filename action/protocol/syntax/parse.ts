import { type Language, languageOf } from "./language.ts";
import { parseScript } from "./script.ts";
import { type Node, type Parsed, TooDeep } from "./tree.ts";
import { loadGrammars } from "./tree-sitter.ts";

export interface Source extends Omit<Parsed, "errorAt"> {
  /** The file does not parse, and the tree may lack any part of it. */
  error?: { line: number };
  lineOf(node: Pick<Node, "from">): number;
}

let loading: Promise<void> | undefined;
let grammars: Map<Language, (text: string) => Parsed> | undefined;

/** Must have finished before `parse` is given anything but a script. */
export function loadParsers(): Promise<void> {
  loading ??= loadGrammars().then((loaded) => {
    grammars = loaded;
  });
  return loading;
}

/** Oxc for JavaScript and TypeScript, and tree-sitter for Python, Go, Rust and Java. */
export function parse(path: string, text: string): Source {
  const { root, comments, errorAt } = parseAs(path, text);
  const breaks = Array.from(text.matchAll(/\n/g), ({ index }) => index);
  const lineOf = ({ from }: Pick<Node, "from">) => {
    let [low, high] = [0, breaks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((breaks[middle] ?? 0) < from) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  };
  return { root, comments, lineOf, error: errorAt === undefined ? undefined : { line: lineOf({ from: errorAt }) } };
}

function parseAs(path: string, text: string): Parsed {
  const language = languageOf(path);
  const parser = language === "script" ? (all: string) => parseScript(path, all) : language && grammars?.get(language);
  if (!parser) throw new Error(`No parser is loaded for ${path}.`);
  try {
    return parser(text);
  } catch (error) {
    if (!(error instanceof TooDeep)) throw error;
    return { root: { type: "ERROR", text, from: 0, to: text.length, children: [] }, comments: [], errorAt: 0 };
  }
}
