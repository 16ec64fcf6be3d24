import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import { oneLine, printable } from "../text/characters.ts";
import { clip } from "../text/shorten.ts";

export type LineError = { line: number; message: string };
export type Path = readonly PropertyKey[];

/** A value with the line it was written on, which for a mapping's entry is the line of its key. */
export type Located = { line: number } & (
  | { kind: "scalar"; value: unknown }
  | { kind: "list"; items: Located[] }
  | { kind: "map"; entries: Map<string, Located> }
);

const MAX_BYTES = 256 * 1024;
const MAX_VALUES = 20_000;
const MAX_DEPTH = 50;
const TOO_DEEP = "The values here are nested too deeply, or an alias contains itself. Write them out plainly.";
const SYNTAX: Partial<Record<YAMLError["code"], string>> = {
  TAB_AS_INDENT: "This line is indented with a tab, which YAML does not allow. Use spaces.",
  MULTIPLE_DOCS: "A second YAML document starts here. Remove the `---` and keep everything in one document.",
  RESOURCE_EXHAUSTION: TOO_DEEP,
  BLOCK_AS_IMPLICIT_KEY: "This is not valid YAML. Check the indentation, and quote any value that contains `: `.",
  TAG_RESOLVE_FAILED: "YAML reads a value that starts with `!` as a tag. Put the value in quotes.",
};

/** What comes with text that is copied from a page, and which YAML's own errors do not name. */
const PASTED: [RegExp, string][] = [
  [/^ *[\u00a0\u2000-\u200b\u3000]/m, "This line is indented with an unusual space. Retype it."],
  [
    /^ *(?:-|(?:- )?[\w-]+:)[\u00a0\u2000-\u200b\u3000]/m,
    "The space after the `:` or `-` here is an unusual one. Retype it.",
  ],
  [/^```/m, "This line is a Markdown fence. Remove it, and its twin."],
];

export const quoted = (text: string): string => `\`${clip(oneLine(printable(text)).replaceAll("`", "'"), 60)}\``;

class Malformed extends Error {
  readonly line: number;
  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

/** Expands aliases and merge keys, within a budget. */
function locate(root: unknown, lines: LineCounter): Located {
  const anchors = new Map<string, Located | undefined>();
  let values = 0;
  const lineOf = (node: unknown) => lines.linePos((isNode(node) && node.range?.[0]) || 0).line || 1;

  function spend(line: number, depth: number): void {
    if (depth > MAX_DEPTH) throw new Malformed(line, TOO_DEEP);
    if (++values > MAX_VALUES)
      throw new Malformed(line, `With its aliases expanded, the file has over ${MAX_VALUES} values. Use fewer.`);
  }

  function copy(node: Located, line: number, depth: number): Located {
    spend(line, depth);
    if (node.kind === "scalar") return { ...node };
    if (node.kind === "list") return { ...node, items: node.items.map((item) => copy(item, line, depth + 1)) };
    return { ...node, entries: new Map([...node.entries].map(([key, item]) => [key, copy(item, line, depth + 1)])) };
  }

  function entriesOf(map: YAMLMap, depth: number): Map<string, Located> {
    const own = new Map<string, Located>();
    const merged = new Map<string, Located>();
    for (const pair of map.items) {
      const line = lineOf(pair.key);
      const keyNode = read(pair.key, line, depth + 1);
      if (keyNode.kind !== "scalar") throw new Malformed(line, "A key must be plain text. Put this one in quotes.");
      const key = String(keyNode.value);
      const earlier = own.get(key);
      if (key === "__proto__") throw new Malformed(line, "`__proto__` cannot be a key. Choose another name.");
      if (earlier)
        throw new Malformed(line, `Duplicate key ${quoted(key)}: it is already set on line ${earlier.line}. Keep one.`);
      const value = read(pair.value, line, depth + 1);
      if (key !== "<<") own.set(key, value);
      else
        for (const source of value.kind === "list" ? value.items : [value]) {
          if (source.kind !== "map") throw new Malformed(line, "`<<` merges mappings only. Give it the alias of one.");
          for (const [name, item] of source.entries) if (!merged.has(name)) merged.set(name, item);
        }
    }
    return new Map([...merged, ...own]);
  }

  function read(node: unknown, line: number, depth: number): Located {
    spend(line, depth);
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (target) return { ...copy(target, line, depth), line };
      const unknown = `The alias ${quoted(`*${node.source}`)} has no anchor above it. If it is text, put it in quotes.`;
      throw new Malformed(line, anchors.has(node.source) ? TOO_DEEP : unknown);
    }
    const anchor = isNode(node) ? node.anchor : undefined;
    if (anchor) anchors.set(anchor, undefined);
    let located: Located = { line, kind: "scalar", value: isScalar(node) ? node.value : null };
    if (isMap(node)) located = { line, kind: "map", entries: entriesOf(node, depth) };
    if (isSeq(node)) located = { line, kind: "list", items: node.items.map((it) => read(it, lineOf(it), depth + 1)) };
    if (anchor) anchors.set(anchor, located);
    return located;
  }

  return read(root, lineOf(root), 0);
}

export function parseYaml(text: string): Located | LineError {
  if (Buffer.byteLength(text) > MAX_BYTES) return { line: 1, message: "The file is larger than 256 KB. Shorten it." };
  const lineCounter = new LineCounter();
  const source = text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  try {
    // Some editors end a file with a separator, which starts no second document that anyone meant.
    const document = parseDocument(source.replace(/\n---\s*$/, "\n"), {
      lineCounter,
      prettyErrors: false,
      uniqueKeys: false,
      schema: "core",
      resolveKnownTags: false,
    });
    // Later errors are mostly echoes of the first.
    const error = document.errors[0] ?? document.warnings.find((warning) => warning.code === "TAG_RESOLVE_FAILED");
    if (!error) return locate(document.contents, lineCounter);
    const lineAt = (offset: number) => lineCounter.linePos(offset).line || 1;
    for (const [pattern, message] of PASTED) {
      const found = pattern.exec(source);
      if (found) return { line: lineAt(found.index), message };
    }
    const message = SYNTAX[error.code] ?? `This is not valid YAML: ${clip(oneLine(error.message), 200)}.`;
    return { line: lineAt(Math.min(error.pos[0], source.trimEnd().length)), message };
  } catch (error) {
    if (error instanceof Malformed) return { line: error.line, message: error.message };
    if (error instanceof RangeError) return { line: 1, message: TOO_DEEP };
    throw error;
  }
}

export function plainValue(node: Located): unknown {
  if (node.kind === "scalar") return node.value;
  if (node.kind === "list") return node.items.map(plainValue);
  return Object.fromEntries([...node.entries].map(([key, item]) => [key, plainValue(item)]));
}

function childOf(node: Located, key: PropertyKey): Located | undefined {
  if (node.kind === "map") return node.entries.get(String(key));
  return node.kind === "list" && typeof key === "number" ? node.items[key] : undefined;
}

/** The nodes along a path, the deepest first. A schema may reshape a value, so parts that are not there are passed. */
export function trail(root: Located, path: Path): [Located, ...Located[]] {
  const nodes: [Located, ...Located[]] = [root];
  for (const key of path) {
    const [node] = nodes;
    const [only] = node.kind === "map" && node.entries.size === 1 ? node.entries.values() : [];
    const child = childOf(node, key);
    const grandchild = only && childOf(only, key);
    if (child) nodes.unshift(child);
    else if (grandchild) nodes.unshift(grandchild, only);
  }
  return nodes;
}
