import { LRUCache } from "lru-cache";
import type { Nodes } from "mdast";
import { parseMarkdown } from "../text/markdown.ts";
import { clip } from "../text/shorten.ts";
import { type Content, type Html, html, link } from "./html.ts";

/** Builds the page's own elements from the syntax tree. HTML in the source is shown as text, and no image loads. */
export function markdown(source: string): Html {
  const tree = parseMarkdown(source);
  return html`<div class="prose">${tree ? render(tree) : html`<p>${source}</p>`}</div>`;
}

/** The first line, whole, with no block around it. */
export const firstLine = (source: string): Html => gistOf(source.trimStart().split("\n", 1).join());

const LONGEST_GIST = 600;

/** An overview shows the same reasons again and again, and parsing is most of what a row costs. */
const gists = new LRUCache<string, Html>({ max: 5000, memoMethod: (source) => gistOf(source) });

/** For a row in a list: the first paragraph with no block around it, and the start of a list or a log that follows. */
export const gist = (source: string): Html => gists.memo(clip(source.trimStart(), LONGEST_GIST));

function gistOf(source: string): Html {
  const [first, next] = parseMarkdown(source)?.children ?? [];
  if (first?.type !== "paragraph" && first?.type !== "heading") return html`${source.split("\n", 1)}`;
  const inline = (node: Nodes | undefined) => node && "children" in node && node.children.map(render);
  const more =
    next?.type === "list"
      ? html` ${inline(next.children[0]?.children[0])}${next.children.length > 1 && " …"}`
      : next?.type === "code" && html` <samp>${clip(next.value.replace(/\s+/g, " "), 200)}</samp>`;
  return html`${inline(first)}${more}`;
}

function render(node: Nodes): Content {
  const inner = "children" in node ? node.children.map(render) : "value" in node && node.value;
  switch (node.type) {
    case "paragraph":
      return html`<p>${inner}</p>`;
    case "heading":
      return html`<p><strong>${inner}</strong></p>`;
    case "strong":
      return html`<strong>${inner}</strong>`;
    case "emphasis":
      return html`<em>${inner}</em>`;
    case "delete":
      return html`<del>${inner}</del>`;
    case "inlineCode":
      return html`<code>${inner}</code>`;
    case "code":
      return html`<pre>${inner}</pre>`;
    case "blockquote":
      return html`<blockquote>${inner}</blockquote>`;
    case "list":
      return node.ordered ? html`<ol start="${node.start ?? 1}">${inner}</ol>` : html`<ul>${inner}</ul>`;
    case "listItem":
      return html`<li>${inner}</li>`;
    case "table":
      return html`<table>${inner}</table>`;
    case "tableRow":
      return html`<tr>${inner}</tr>`;
    case "tableCell":
      return html`<td>${inner}</td>`;
    case "break":
      return html`<br>`;
    case "link":
      return link(node.url, inner);
    case "image":
      return link(node.url, node.alt || "image");
    default:
      return inner;
  }
}
