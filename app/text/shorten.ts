import { openFence } from "./markdown.ts";

const head = (text: string, length: number): string =>
  text.slice(0, Math.max(0, length)).replace(/[\ud800-\udbff]$/, "");

/** Plain text of at most `max` UTF-16 units, ending in an ellipsis if any was cut. */
export function clip(text: string, max: number): string {
  if (text.length <= max) return text;
  return max < 1 ? "" : `${head(text, max - 1).trimEnd()}…`;
}

function cutAtBreak(text: string, length: number): string {
  const kept = head(text, length);
  const breaks = ["\n", " "].map((separator) => kept.lastIndexOf(separator));
  const at = breaks.find((index) => index > Math.max(length / 2, length - 500));
  return kept.slice(0, at).trimEnd();
}

/** The same length, with the lines of fenced blocks blanked out. */
function blankFences(markdown: string): string {
  let fence: string | undefined;
  const lines = markdown.split("\n").map((line) => {
    const wasOpen = fence !== undefined;
    if (fence === undefined) fence = openFence(line);
    else if (line.includes(fence.trim())) fence = openFence(`${fence}\n${line}`);
    return wasOpen || fence ? " ".repeat(line.length) : line;
  });
  return lines.join("\n");
}

/** Half a code span would expose what the span kept inert, and half a tag or comment would swallow the notice. */
function closeOff(markdown: string): string {
  let end = markdown.length;
  let details = 0;
  let open: { closer: string; at: number } | undefined;
  const tokens = /\\[^`]|\\(?=`)|`+|\n[ \t]*\n|<!--|-->|<\/?details\b|<\/?[a-z][^<>\n]*$/gi;
  const prose = blankFences(markdown);
  for (const { 0: token, index: at } of prose.matchAll(tokens)) {
    if (open) {
      if (token === open.closer || (token.startsWith("\n") && open.closer !== "-->")) open = undefined;
    } else if (token === "<!--") open = { closer: "-->", at };
    else if (token.startsWith("`")) open = prose[at - 1] === "\\" ? undefined : { closer: token, at };
    else if (token.startsWith("<") && !prose.includes(">", at)) end = Math.min(end, at);
    else if (/^<\/?details/i.test(token)) details = Math.max(0, details + (token[1] === "/" ? -1 : 1));
  }
  const kept = markdown.slice(0, Math.min(end, open?.at ?? end)).trimEnd();
  const fence = openFence(kept);
  return kept + (fence ? `\n${fence}` : "") + "\n\n</details>".repeat(details);
}

/** Markdown of at most `max` UTF-16 units that says so when it was cut, and links to the whole. */
export function shorten(markdown: string, max: number, wholeUrl?: string): string {
  if (markdown.length <= max) return markdown;
  const target = wholeUrl?.replace(/[()]/g, "\\$&").replace(/[\s<>]/g, encodeURIComponent);
  const notices = [...(target ? [`_Shortened. [Read the whole text](${target})._`] : []), "_Shortened._"];
  const notice = notices.find((candidate) => candidate.length <= max);
  if (!notice) return clip("Shortened.", max);
  const room = max - notice.length - 2;
  for (let length = room; length > 0; ) {
    const kept = closeOff(cutAtBreak(markdown, length));
    if (kept.length <= room) return kept ? `${kept}\n\n${notice}` : notice;
    length -= Math.max(Math.min(kept.length - room, Math.ceil(length / 4)), 16);
  }
  return notice;
}

export const FEEDBACK_CHARACTERS = 80_000;

export const FEEDBACK_ITEMS = 500;

export function roomFor(items: unknown[]): number {
  return Math.min(Math.max(Math.floor(FEEDBACK_CHARACTERS / items.length), 200), 8000);
}
