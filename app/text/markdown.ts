import { LRUCache } from "lru-cache";
import type { Nodes, Root } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";

export type Span = { start: number; end: number };
export type Edit = Span & { text: string };

const MAX_LENGTH = 150_000;
const MAX_LINES = 4000;
const MAX_MARKS = 12_000;
const MAX_PAIRINGS = 2_000_000;
const MAX_INDENT = 100;
const BLANK = /^[ \t]*$/;
const COMMENT_END = /-->/;
const MARKS = /[*~[\]<`|@&\\]|(?<![a-z\d])_|_(?![a-z\d])|www\.|:\/\//gi;

const SYNTAX = [gfm()];
// Bare URLs are left as text: finding them in the tree makes nodes that have no position.
const TREE_EXTENSIONS = gfmFromMarkdown().map((extension) => ({ ...extension, transforms: [] }));

/** Leaves out fenced code, which is cheap to parse. After a fence that may not be one, every line counts. */
function outsideFences(lines: string[]): string[] {
  const outside: string[] = [];
  let fence: string | undefined;
  let htmlEnd: RegExp | undefined;
  for (const [index, line] of lines.entries()) {
    if (fence) {
      if (/^ {0,3}(`+|~+)[ \t]*$/.exec(line)?.[1]?.startsWith(fence)) fence = undefined;
      continue;
    }
    outside.push(line);
    if (/^\s*(?:```|~~~|<\?|<!(?!--)|<(?:pre|script|style|textarea))/i.test(line)) {
      fence = htmlEnd ? undefined : /^(?:`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[0];
      if (!fence) return outside.concat(lines.slice(index + 1));
    }
    // A comment may stand inside other HTML, so what follows one is in doubt until a blank line too.
    if (/^\s*<!--/.test(line)) htmlEnd = COMMENT_END;
    else if (/^\s*</.test(line)) htmlEnd ??= BLANK;
    if (htmlEnd?.test(line)) htmlEnd = htmlEnd === COMMENT_END ? BLANK : undefined;
  }
  return outside;
}

/** The parser's time grows with the square of a paragraph's punctuation, and its stack with the nesting. */
function isAffordable(markdown: string): boolean {
  const lines = markdown.split(/\r\n?|\n/);
  if (markdown.length > MAX_LENGTH || lines.length > MAX_LINES) return false;
  let total = 0;
  let inParagraph = 0;
  let pairings = 0;
  for (const line of outsideFences(lines)) {
    if (/^[ \t]*$|^[-*+] +\S/.test(line)) inParagraph = 0;
    const containers = /^(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t]|\[\^[^\]\s]{1,999}\]:)*/.exec(line)?.[0] ?? "";
    if (containers.length > MAX_INDENT) return false;
    const marks = line.match(MARKS)?.length ?? 0;
    inParagraph += marks;
    pairings += marks * inParagraph;
    total += marks + containers.replace(/[\s\d]/g, "").length * 4;
  }
  return total <= MAX_MARKS && pairings <= MAX_PAIRINGS;
}

/** Each pass over a task reads the same texts again. Sized in characters, of which a tree may take 200 bytes each. */
const trees = new LRUCache<string, Root>({ max: 500, maxSize: 200_000, sizeCalculation: (_, text) => text.length + 1 });

/**
 * Undefined for a text so tangled that parsing it would stall the App: callers then take their strictest course.
 * The tree is shared between callers, who must not change it.
 */
export function parseMarkdown(markdown: string): Root | undefined {
  const known = trees.get(markdown);
  if (known || !isAffordable(markdown)) return known;
  const tree = fromMarkdown(markdown, { extensions: SYNTAX, mdastExtensions: TREE_EXTENSIONS });
  trees.set(markdown, tree);
  return tree;
}

export const spanOf = (node: Nodes): Span => ({
  start: node.position?.start.offset ?? 0,
  end: node.position?.end.offset ?? 0,
});

/** The node and everything beneath it, in source order. */
export function nodesOf(node: Nodes, found: Nodes[] = []): Nodes[] {
  found.push(node);
  if ("children" in node) for (const child of node.children) nodesOf(child, found);
  return found;
}

export const isCode = (node: Nodes): boolean => node.type === "code" || node.type === "inlineCode";

/** An edit that begins inside an earlier one is dropped. `between` rewrites what no edit covers. */
export function applyEdits(source: string, edits: Edit[], between = (text: string) => text): string {
  let result = "";
  let at = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (edit.start < at) continue;
    result += between(source.slice(at, edit.start)) + edit.text;
    at = edit.end;
  }
  return result + between(source.slice(at));
}

/** The fence that would close the code block still open at the end, indented as its opener is. */
export function openFence(markdown: string): string | undefined {
  let open: { indent: string; fence: string } | undefined;
  for (const line of markdown.split("\n")) {
    const [, lead = "", fence, rest = ""] = /^( *(?:(?:[-*+]|\d{1,9}[.)]) +)?)(`{3,}|~{3,})(.*)/s.exec(line) ?? [];
    if (!fence) continue;
    if (!open) {
      if (fence.startsWith("~") || !rest.includes("`")) open = { indent: " ".repeat(lead.length), fence };
    } else if (fence.startsWith(open.fence) && !(lead + rest).trim() && lead.length < open.indent.length + 4) {
      open = undefined;
    }
  }
  return open && open.indent + open.fence;
}

/** The text with every box of its task lists empty. */
export function withoutTicks(text: string): string {
  const tree = /\[x\]/i.test(text) ? parseMarkdown(text) : undefined;
  const ticked = (tree ? nodesOf(tree) : []).filter((node) => node.type === "listItem" && node.checked);
  return ticked.reduce(
    (all, node) => all.slice(0, spanOf(node).start) + all.slice(spanOf(node).start).replace(/\[x\]/i, "[ ]"),
    text,
  );
}
