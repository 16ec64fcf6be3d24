import { fromMarkdown } from "mdast-util-from-markdown";
import { visit } from "unist-util-visit";

function convertHtml(html: string): string {
  return html
    .replace(/<!--.*?-->/gs, "")
    .replace(/<\/?(?:sub|sup|b|strong|i|em)>/gi, "")
    .replace(/<\/?code>/gi, "`")
    .replace(/\s*<details(?:\s[^>]*)?>(?:\s*<summary>(.*?)<\/summary>)?\s*/gis, (_, summary?: string) => {
      return `\n\n+++ ${summary?.replace(/\s+/g, " ").trim() || "Details"}\n\n`;
    })
    .replace(/\s*<\/details>\s*/gi, "\n\n+++\n\n")
    .replace(/\n+$/, "")
    .replace(/^\n+/, "\n");
}

/**
 * Linear shows HTML as text. This turns `<details>` into its `+++` sections, and drops comments and
 * styling tags. Only what Markdown reads as HTML changes, so code and escaped text stay as they are.
 */
export function toLinearMarkdown(markdown: string): string {
  let result = "";
  let copied = 0;
  visit(fromMarkdown(markdown), "html", ({ position }) => {
    const [start, end] = [position?.start.offset, position?.end.offset];
    if (start === undefined || end === undefined) return;
    result += markdown.slice(copied, start);
    const converted = convertHtml(markdown.slice(start, end));
    result += result.endsWith("\n\n") ? converted.replace(/^\n/, "") : converted;
    copied = end;
  });
  return (result + markdown.slice(copied)).replace(/^\n+/, "").trimEnd();
}
