import type { Edit } from "./markdown.ts";

const MAX_LABEL = 40;
const MARKUP = /<!--|<\?|<!\[CDATA\[|<![a-z]|<(\/?)([a-z][a-z\d-]*)(?=[\s/>]|$)/gi;
const ATTRIBUTE = /([^\s/>=]+)(?:\s*=\s*(?:"([^"]*)"?|'([^']*)'?|([^\s>]*)))?|>/g;
const CLOSERS: Record<string, string> = { "<!--": "-->", "<?": "?>", "<![CDATA[": "]]>" };
const UNSHOWN = new Set(
  "script style template noscript noembed noframes iframe object svg math title rp video audio".split(" "),
);
const VOID = new Set("img br hr source input meta link wbr".split(" "));
const HIDING_STYLE = /display\s*:\s*none|visibility\s*:\s*hidden|(?:font-size|opacity)\s*:\s*0(?![.\d])/i;

/** Alt text shows only when the image does not, so no more than a label's worth is kept. */
export const imageLabel = (alt: string): string => (alt.length > MAX_LABEL ? "image" : alt);

function readTag(html: string, from: number): { attributes: Map<string, string>; end: number } {
  const attributes = new Map<string, string>();
  const pattern = new RegExp(ATTRIBUTE);
  pattern.lastIndex = from;
  for (let match = pattern.exec(html); match; match = pattern.exec(html)) {
    if (match[1] === undefined) return { attributes, end: pattern.lastIndex };
    attributes.set(match[1].toLowerCase(), match[2] ?? match[3] ?? match[4] ?? "");
  }
  return { attributes, end: html.length };
}

function shownAttributes(name: string, attributes: Map<string, string>): string {
  const key = name === "img" ? "src" : "href";
  const address = name === "img" || name === "a" ? attributes.get(key) : undefined;
  const alt = name === "img" ? attributes.get("alt") : undefined;
  const shownAddress = address && /^[^\s"<>]+$/.test(address) ? ` ${key}="${address}"` : "";
  return shownAddress + (alt ? ` alt="${imageLabel(alt).replace(/["<>]/g, "")}"` : "");
}

/** Cuts comments, hidden elements and attributes. As in a browser, whatever is left open hides all that follows. */
export function hiddenHtmlEdits(html: string): Edit[] {
  const edits: Edit[] = [];
  const pattern = new RegExp(MARKUP);
  let hidden: { name: string; start: number; depth: number } | undefined;
  for (let match = pattern.exec(html); match; match = pattern.exec(html)) {
    const start = match.index;
    const name = match[2]?.toLowerCase();
    if (!name) {
      const closer = CLOSERS[match[0]] ?? ">";
      const at = html.indexOf(closer, start + 2);
      pattern.lastIndex = at < 0 ? html.length : at + closer.length;
      edits.push({ start, end: pattern.lastIndex, text: "" });
      continue;
    }
    const { attributes, end } = readTag(html, pattern.lastIndex);
    pattern.lastIndex = end;
    const closing = match[1] === "/";
    const hides = UNSHOWN.has(name) || attributes.has("hidden") || HIDING_STYLE.test(attributes.get("style") ?? "");
    if (hidden) {
      if (name === hidden.name) hidden.depth += closing ? -1 : 1;
      if (hidden.depth > 0) continue;
      edits.push({ start: hidden.start, end, text: "" });
      hidden = undefined;
    } else if (hides && (closing || VOID.has(name))) edits.push({ start, end, text: "" });
    else if (hides) hidden = { name, start, depth: 1 };
    else if (attributes.size > 0) edits.push({ start, end, text: `${match[0]}${shownAttributes(name, attributes)}>` });
  }
  return hidden ? [...edits, { start: hidden.start, end: html.length, text: "" }] : edits;
}
