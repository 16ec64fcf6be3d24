import { oneLine, printable } from "./characters.ts";
import { applyEdits, type Edit, isCode, nodesOf, parseMarkdown, spanOf } from "./markdown.ts";

/** A zero-width space: people read straight past it, while GitHub's and Linear's patterns stop at it. */
const BREAK = "\u200b";
const MENTION = /(?<![a-z\d])@(?=[^\s\u200b])/gi;
const CLOSING_WORD = "(?<![a-z])(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|complet(?:e[sd]?|ing))";
const ISSUE = String.raw`(?:[\w.-]{1,100}/[\w.\\-]{1,100})?#\d|https?://\S{1,250}?/(?:issues?|pull)/`;
const CLOSING = new RegExp(String.raw`${CLOSING_WORD}(?=(?:[\s:*_~[(<>\\]|&\w{1,8};)+(?:${ISSUE}))`, "gi");
const TICKET = String.raw`(?!(?:utf|sha|iso|rfc|cve|pep)-)[a-z][a-z\d]{0,9}-\d`;
const CLOSING_TICKET = new RegExp(String.raw`${CLOSING_WORD}(?=[\s:*_~[(]+${TICKET})`, "gi");
const CLOSING_LINK = new RegExp(String.raw`${CLOSING_WORD}(?=[\s:*_~]+\[)`, "gi");
const TRAILER =
  /^([ \t]*(?:[a-z-]{1,40}-by|on-behalf-of|skip-checks|request-checks|change-id|legion-[a-z-]{1,40}))(?:[ \t]*:)+/gim;
const SKIP_CI = /\[+\s?((?:skip|no)[ _-](?:ci|actions|azp|azurepipelines)|(?:ci|actions|azp)[ _-]skip)\s?\]+/gi;
const MAX_PASSES = 4;

const breakWord = (word: string): string => word.slice(0, 1) + BREAK + word.slice(1);
/** Legion finds its markers in a comment's source, where a code block is no shelter. */
const withoutMarkers = (text: string): string => text.replace(/<!--(?=\s*\/?legion)/gi, breakWord);

function backticksAround(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

/** Idempotent, and for text outside code only. */
function inertProse(text: string): string {
  return (
    text
      .replace(/<(https?:\/\/[^\s<>]+)>/g, "$1")
      .replace(/https?:\/\/[^\s<>()]+/g, (url) => url.replaceAll("/@", "/%40"))
      .replace(/&(?=#\w+;|(?:commat|num|sol|colon);)/g, `&${BREAK}`)
      .replace(/\\.|<(?![\s\d=])|`/gs, (found) => (found === "`" ? "\\`" : found.endsWith("<") ? "&lt;" : found))
      .replace(/!(?=\[)/g, `!${BREAK}`)
      .replace(MENTION, `@${BREAK}`)
      .replace(CLOSING, breakWord)
      .replace(CLOSING_TICKET, breakWord)
      .replace(CLOSING_LINK, breakWord)
      .replace(/(?<![a-z\d])\/(?=legion(?![a-z\d]))/gi, `/${BREAK}`)
      // Linear turns a profile's address into a mention.
      .replace(/(?<=linear\.app\/[\w-]{1,100}\/)profiles/gi, breakWord)
  );
}

function closed(block: string): string {
  const fence = /^(?:`{3,}|~{3,})/.exec(block)?.[0];
  if (!fence || new RegExp(`\\n {0,3}${fence[0]}{${fence.length},}[ \\t]*$`).test(block)) return block;
  return `${block}\n${fence}`;
}

function inertPass(source: string): string | undefined {
  const tree = parseMarkdown(source);
  if (!tree) return undefined;
  const kept = nodesOf(tree).flatMap((node): Edit[] => {
    const span = spanOf(node);
    const text = source.slice(span.start, span.end);
    if (isCode(node)) {
      const isLast = node.type === "code" && node === tree.children.at(-1);
      return [{ ...span, text: withoutMarkers(isLast ? closed(text) : text) }];
    }
    // A definition shows nothing, and would turn Legion's own bracketed words into links.
    return node.type === "definition" ? [{ start: span.start, end: span.start, text: "\\" }] : [];
  });
  return applyEdits(source, kept, inertProse);
}

/** Escaping can change what parses as code, so the text is safe only once a pass finds nothing to do. */
function settle(source: string): string | undefined {
  let text = source;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const next = inertPass(text);
    if (next === undefined || next === text) return next;
    text = next;
  }
  return undefined;
}

/** Untrusted Markdown that keeps its formatting and can do nothing else. Put it between blank lines. */
export function inertBlock(markdown: string): string {
  // Leading space would make it code here, but a continuation of whatever list the caller puts before it.
  const text = printable(markdown).trim();
  return settle(text) ?? fenced(text);
}

/** Untrusted text on one line, for a table cell, a list item or a heading. */
export function inertLine(text: string): string {
  // A table splits its cells before it reads code spans, so pipes are escaped inside those too.
  const line = oneLine(printable(text)).replace(/\\+\|?|\|/g, (run) => (/^(?:\\\\)*\|$/.test(run) ? `\\${run}` : run));
  const lead = "x ";
  return (settle(lead + line)?.slice(lead.length) ?? inertProse(line))
    .replace(/^(?:>|#{1,6}(?= |$)|[-+*](?= |$)|~(?=~~)|[-*_=](?=[-*_= ]*$)|\[(?=[ xX]\]|[^\]]*\]:))/, "\\$&")
    .replace(/^(\d{1,9})(?=[.)](?: |$))/, "$1\\")
    .replace(/\\$/, "\\ ");
}

export function code(text: string): string {
  const content = withoutMarkers(printable(text).replaceAll("\n", " ")) || " ";
  const ticks = backticksAround(content, 1);
  const padding = content.startsWith("`") || content.endsWith("`") ? " " : "";
  return ticks + padding + content + padding + ticks;
}

export function fenced(text: string, language = ""): string {
  const content = withoutMarkers(printable(text)).trimEnd();
  const fence = backticksAround(content, 3);
  return `${fence}${language.replace(/[^\w+#.-]/g, "")}\n${content}\n${fence}`;
}

/** Untrusted text for a commit message or a title, where there is no Markdown to escape with. */
export function inertPlain(text: string): string {
  return withoutMarkers(printable(text))
    .replace(/\[+/g, (run) => run.slice(0, 8))
    .replace(SKIP_CI, "($1)")
    .replaceAll("***NO_CI***", "NO_CI")
    .replace(TRAILER, "$1")
    .replace(MENTION, `@${BREAK}`)
    .replace(new RegExp(`${CLOSING.source}:?`, "gi"), "$& issue")
    .replace(CLOSING_TICKET, breakWord)
    .trim();
}
