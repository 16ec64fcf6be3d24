import type { Nodes, Root } from "mdast";
import { withoutInvisible } from "../../text/characters.ts";
import { nodesOf, parseMarkdown, spanOf } from "../../text/markdown.ts";

export type ParsedCommand = {
  name: string;
  argument: string;
  /** The part of the argument that stands on the command's own line. */
  sameLine: string;
};

/** The name given to a command in a comment too tangled to parse, where it may as well be a quotation. */
export const UNREADABLE = "?";

const COMMAND = /^([^\S\n]*[*_]{0,3}\\?)\/legion(?=[*_]{0,3}\\?[.!?:,]*(?:\s|$))/gim;
const NAME = /^[*_]{0,3}:?[^\S\n]*[*_]{0,3}([\p{L}\p{N}]+(?:(?:\\?[-_]|['’/])[\p{L}\p{N}]+)*)/u;
const AFTER_NAME = /^[*_]{0,3}(?:(?:\\?[.!…。])+(?=[\s*_]|$)|\\?[:,;]|[^\S\n]+\\?[-–—](?=\s))?[*_]{0,3}/;
const MAIL_QUOTE = new RegExp(
  [
    String.raw`^(?:On|Le|Am|El|Il|Em|Op) [^\n]{1,200}(?:\n[^\n]{0,200}?)?(?:wrote|écrit|escribió|scritto|escreveu) ?:[ \t]*$`,
    String.raw`^(?:Am|Op) [^\n]{1,100} (?:schrieb|schreef) [^\n]{1,200}:[ \t]*$`,
    String.raw`^\\?-{2,20} ?(?:Original Message|Forwarded message) ?-{2,}`,
    String.raw`^(?:_{10,}\n+)?\**From:[^\n]+\n\**(?:Sent|Date):`,
  ].join("|"),
  "im",
);
const SIGNATURE =
  /^(?:\\?--|Sent (?:from (?:my|Outlook|Mail|Yahoo|Gmail)|with Proton)\b.{0,40}|Get Outlook for .{1,80})[ \t]*$/im;
const QUOTES = ['""', "''", "“”", "‘’", "„“", "«»", "””"];
const QUOTING_TAG = /<(\/?)(?:blockquote|pre|code|tt|kbd|samp|del|s|strike|a|q|table|details)(?=[\s>])/gi;

const before = (text: string, pattern: RegExp): string => text.slice(0, pattern.exec(text)?.index);

function asTyped(body: string): string {
  // A zero-width space after the slash is how Legion disarms a command that it repeats, so that one still separates.
  const spaced = body.replace(/(?<=\/)\u200b(?=legion)|(?<=\/legion)\u200b+(?=\w)/gi, " ");
  return withoutInvisible(spaced)
    .replace(/\r\n?/g, "\n")
    .replace(/^(?:&nbsp;|&#x20;|&#32;)+/gm, " ");
}

function unquoted(text: string): string {
  const inner = text.slice(1, -1);
  const pair = QUOTES.find((quotes) => text.length > 1 && quotes === `${text[0]}${text.at(-1)}`);
  // In `"a" is not "b"` the outer quotes belong to different phrases.
  const isTwoPhrases = pair && new RegExp(`^[^${pair[0]}]*[^\\s${pair[0]}]${pair[1]}\\s`).test(inner);
  return pair && !isTwoPhrases ? inner.trim() : text;
}

function textsOf(node: Nodes): Nodes[] {
  if (node.type === "text") return [node];
  const isSpoken = ["root", "paragraph", "strong", "emphasis"].includes(node.type);
  // A line above a signature's dashes parses as an underlined heading.
  const isUnderlined = node.type === "heading" && node.position?.start.line !== node.position?.end.line;
  return (isSpoken || isUnderlined) && "children" in node ? node.children.flatMap(textsOf) : [];
}

/** Tells whether an offset lies in the writer's own words, rather than in something quoted, shown or struck out. */
function ownWords(tree: Root): (offset: number) => boolean {
  const texts = new Set(textsOf(tree));
  let depth = 0;
  const spans = nodesOf(tree).flatMap((node) => {
    if (node.type === "html" && !node.value.startsWith("<!--"))
      for (const [, closing] of node.value.matchAll(QUOTING_TAG)) depth = Math.max(0, depth + (closing ? -1 : 1));
    return depth === 0 && texts.has(node) ? [spanOf(node)] : [];
  });
  return (offset) => spans.some(({ start, end }) => start <= offset && offset < end);
}

function readCommand(following: string, lead: string): ParsedCommand {
  const word = NAME.exec(following);
  const rest = before(following.slice(word?.[0].length ?? 0).replace(AFTER_NAME, ""), SIGNATURE);
  const [first = "", ...others] = rest.split("\n");
  let line = first.trim().replace(/\\$/, "");
  const emphasis = lead.replace(/[^*_]/g, "");
  if (emphasis && line.endsWith(emphasis) && line.indexOf(emphasis) === line.length - emphasis.length)
    line = line.slice(0, -emphasis.length);
  const quotedReply = others.findLastIndex((other) => other.trim() !== "" && !other.startsWith(">")) + 1;
  const argument = [line, ...others.slice(0, quotedReply)].join("\n").trim();
  return {
    name: word?.[1]?.replaceAll("\\", "").toLowerCase() ?? "help",
    argument: unquoted(argument),
    sameLine: unquoted(line.trim()),
  };
}

/** A comment without the e-mail that it quotes, and without its signature. */
export function ownText(body: string): string {
  return before(before(asTyped(body), MAIL_QUOTE), SIGNATURE).trim();
}

/** Whether a global pattern occurs in the writer's own words, or as a bare link. */
export function mentions(body: string, pattern: RegExp): boolean {
  const text = ownText(body);
  const found = [...text.matchAll(pattern)];
  const tree = found.length > 0 && parseMarkdown(text);
  if (!tree) return false;
  const inLists = nodesOf(tree).flatMap((node) => (node.type === "listItem" ? node.children.flatMap(textsOf) : []));
  const links = tree.children.flatMap((node) => (node.type === "paragraph" ? node.children : []));
  const spans = [...inLists, ...links.filter(({ type }) => type === "link")].map(spanOf);
  const isOwn = ownWords(tree);
  return found.some(({ index }) => isOwn(index) || spans.some(({ start, end }) => start <= index && index < end));
}

/** The first command that a comment gives. One that it only mentions does not count. */
export function parseCommand(body: string): ParsedCommand | undefined {
  const text = before(asTyped(body), MAIL_QUOTE);
  const candidates = [...text.matchAll(COMMAND)];
  const [first] = candidates;
  if (!first) return undefined;
  // What follows a command's paragraph cannot change its meaning, so a tangled paste below need not be parsed.
  const paragraphEnd = text.indexOf("\n\n", first.index);
  const tree = parseMarkdown(text) ?? (paragraphEnd < 0 ? undefined : parseMarkdown(text.slice(0, paragraphEnd)));
  if (!tree) return { name: UNREADABLE, argument: "", sameLine: "" };
  const isOwn = ownWords(tree);
  const given = candidates.find((match) => isOwn(match.index + match[0].length - 1));
  return given && readCommand(text.slice(given.index + given[0].length), given[1] ?? "");
}
