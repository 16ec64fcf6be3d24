import type { Nodes } from "mdast";
import { parseMarkdown } from "../text/markdown.ts";

/** Markdown as a terminal should show it: the words, with a line for each block. */
export function plainText(markdown: string): string {
  const root = parseMarkdown(markdown);
  return (root ? textOf(root) : markdown).trim();
}

function textOf(node: Nodes): string {
  if (node.type === "break") return "\n";
  // What only looks like a tag, such as List<int>, is part of the sentence.
  if (node.type === "html") return node.value.replace(/<!--.*?-->|<\/?(?:details|summary|sub|sup|br|b|code)>/gs, "");
  if ("value" in node) return node.value;
  if (!("children" in node)) return "";
  const parts = node.children.map(textOf).filter(Boolean);
  switch (node.type) {
    case "root":
    case "blockquote":
    case "list":
    case "table":
      return parts.join("\n");
    case "listItem":
      return `- ${parts.join("\n").replaceAll("\n", "\n  ")}`;
    case "tableRow":
      return parts.join("  ");
    default:
      return parts.join("");
  }
}
