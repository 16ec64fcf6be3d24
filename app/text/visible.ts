import type { Nodes, Root, Table } from "mdast";
import { withoutInvisible } from "./characters.ts";
import { applyEdits, type Edit, nodesOf, parseMarkdown, spanOf } from "./markdown.ts";
import { hiddenHtmlEdits, imageLabel } from "./visible-html.ts";

const MAX_PASSES = 4;
const INVISIBLE_ENTITY =
  /&(?:#x([\da-f]{1,6})|#(\d{1,7})|zwn?j|lrm|rlm|shy|ZeroWidthSpace|NoBreak|Negative\w{1,20}|Invisible\w{1,9});/gi;

const destination = (url: string): string => url.replace(/[\s<>]/g, encodeURIComponent).replace(/[()]/g, "\\$&");
const label = (alt: string | null | undefined): string => imageLabel(alt ?? "").replace(/[[\]\\]/g, "\\$&");

function withoutInvisibleEntities(text: string): string {
  return text.replace(INVISIBLE_ENTITY, (entity, hex?: string, decimal?: string) => {
    const point = hex ? Number.parseInt(hex, 16) : Number(decimal ?? 0);
    return point > 0x10ffff || withoutInvisible(String.fromCodePoint(point)) ? entity : "";
  });
}

/** A row's cells beyond those of the header are not rendered. */
function surplusCells({ children: rows }: Table): Edit[] {
  const width = rows[0]?.children.length ?? 0;
  return rows.flatMap((row) => {
    const surplus = row.children[width];
    return surplus ? [{ start: spanOf(surplus).start, end: spanOf(row).end, text: "|" }] : [];
  });
}

function hiddenIn(node: Nodes, source: string): Edit[] {
  const span = spanOf(node);
  const written = source.slice(span.start, span.end);
  const becomes = (text: string): Edit[] => (text === written ? [] : [{ ...span, text }]);
  switch (node.type) {
    case "text":
      return becomes(withoutInvisibleEntities(written));
    case "link": {
      const last = node.children.at(-1);
      if (!last) return becomes("");
      return node.title ? [{ start: spanOf(last).end, end: span.end, text: `](${destination(node.url)})` }] : [];
    }
    case "image":
      return becomes(`![${label(node.alt)}](${destination(node.url)})`);
    case "imageReference":
      return imageLabel(node.alt ?? "") === node.alt ? [] : becomes(`![${label(node.alt)}][${node.identifier}]`);
    case "definition":
      return node.title ? becomes(`[${node.label}]: ${destination(node.url)}`) : [];
    case "code":
      // Of the words after an opening fence, only the language has any effect.
      return node.meta ? becomes(written.replace(/^([`~]+[ \t]*\S+)[^\r\n]*/, "$1")) : [];
    case "table":
      return surplusCells(node);
    default:
      return [];
  }
}

/** Definitions that nothing refers to, or that an earlier one of the same name overrides. */
function unusedDefinitions(nodes: Nodes[]): Edit[] {
  const key = (node: { type: string; identifier: string }) => `${node.type.startsWith("footnote")} ${node.identifier}`;
  const wanted = new Set(
    nodes.flatMap((node) => ("identifier" in node && /Reference/.test(node.type) ? key(node) : [])),
  );
  return nodes
    .filter((node) => (node.type === "definition" || node.type === "footnoteDefinition") && !wanted.delete(key(node)))
    .map((node) => ({ ...spanOf(node), text: "" }));
}

function cutHidden(source: string, tree: Root): string {
  const nodes = nodesOf(tree);
  const html = nodes
    .filter((node) => node.type === "html")
    .map(spanOf)
    .map((span) => ({ ...span, text: source.slice(span.start, span.end) }));
  // With all else blanked out, an element can be followed from one piece of HTML to the next.
  const htmlAlone = applyEdits(source, html, (text) => " ".repeat(text.length));
  const edits = [...unusedDefinitions(nodes), ...hiddenHtmlEdits(htmlAlone)];
  return applyEdits(source, [...edits, ...nodes.flatMap((node) => hiddenIn(node, source))]);
}

/** For text too tangled to parse: cuts whatever might be hidden, even from code, and leaves no markup that hides. */
function cutSuspect(source: string): string {
  return withoutInvisibleEntities(applyEdits(source, hiddenHtmlEdits(source)))
    .replace(/\[[^[\]]{1,999}\]:.*(?:\r?\n.+)*/g, "")
    .replace(/!\[[^\]]*\]?/g, "[image]")
    .replace(/\]\(\s*([^\s)]*)[^)]*\)?/g, "]($1)")
    .replace(/<(?=[!?])/g, "&lt;");
}

/** What a reader of the rendered text could see, as Markdown and otherwise as written. */
export function visibleText(markdown: string): string {
  // Invisible characters go after the first parse, which has to read the text as the renderer does.
  let text = markdown.replace(/^\ufeff+/, "");
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const tree = parseMarkdown(text);
    if (!tree) break;
    // A cut can join its two sides into something newly hidden, hence another pass.
    const next = withoutInvisible(cutHidden(text, tree));
    if (next === text) return text.replace(/^(?:[ \t]*\r?\n)+/, "").trimEnd();
    text = next;
  }
  return cutSuspect(withoutInvisible(text)).trim();
}
