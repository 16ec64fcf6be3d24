import type { Nodes } from "mdast";
import { parseMarkdown } from "../text/markdown.ts";
import { type Content, type Html, html, link } from "./html.ts";

/** Builds the page's own elements from the syntax tree. HTML in the source is shown as text, and no image loads. */
export function markdown(source: string): Html {
  const tree = parseMarkdown(source);
  return html`<div class="prose">${tree ? render(tree) : html`<p>${source}</p>`}</div>`;
}

/** The first paragraph, with no block around it. */
export function firstLine(source: string): Html {
  const line = source.trimStart().split("\n", 1).join();
  const [first] = parseMarkdown(line)?.children ?? [];
  return html`${first?.type === "paragraph" || first?.type === "heading" ? first.children.map(render) : line}`;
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
