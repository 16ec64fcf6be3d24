import { inertBlock, inertLine } from "../../text/inert.ts";
import { applyEdits, isCode, nodesOf, openFence, parseMarkdown, spanOf } from "../../text/markdown.ts";
import { clip, shorten } from "../../text/shorten.ts";
import { capitalised, paragraphs } from "../../text/words.ts";
import type { Service } from "../../trackers/tracker.ts";
import type { Brief } from "./brief.ts";

export type LinkedIssue = { key: string; url: string; service: Service };
type Section = { heading: string; name: string; text: string };

/** Where GitHub looks for a repository's default template. */
export const TEMPLATE_PATHS = /^(?:\.github\/|docs\/)?pull_request_template(?:\.(?:md|txt))?$/i;

const MAX_BODY = 60_000;
const MAX_PART = 20_000;
const DESCRIPTION = [
  /^(?:(?:pr|pull request|change|brief|short) )?(?:description|summary|overview)\b|^describe\b/,
  /^what(?:$| and why| does| did| changed| has changed| s changed| this| is this| is the (?:change|purpose))/,
  /^(?:proposed )?changes(?: made| proposed)?$|^(?:purpose|about|details|context|motivation)\b/,
];
const RELATED = /^(?:(?:related|linked) (?:issues?|tickets?)|issues?|tickets?)\b/;
const TICKED = /^([ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+[> \t]*)+\[)[xX](?=\])/gm;
const DANGLING =
  /^(?:[-*] )?[*_]*(?:(?:this (?:pr|pull request) )?(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|relate[sd] to|refs?)\/?)+[:*_ ]*(?:# ?(?:\([^)]*\)|<[^>]*>|\[[^\]]*\]|\{[^}]*\}|[a-z_?.-]*|0+|123|1234)|\(issue[^)]*\))?[. ]*$/i;

const nameOf = (heading: string): string =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
export const modelText = (text: string): string => shorten(inertBlock(text), MAX_PART);

export const closingLine = (issue: LinkedIssue): string => `Closes ${issue.key.replace(/^(?=\d+$)/, "#")}`;

const ticketLink = (issue: LinkedIssue): string =>
  issue.service === "github"
    ? closingLine(issue)
    : `${capitalised(issue.service)} ticket: [${issue.key}](${issue.url})`;

function withoutPlaceholders(template: string): string {
  const source = template
    .replace(/^\ufeff/, "")
    .replace(/\r\n?/g, "\n")
    .replace(/^---\n(?:\w+:.*\n)+---\n/, "");
  const tree = parseMarkdown(source);
  const code = (tree ? nodesOf(tree) : []).filter(isCode).map(spanOf);
  const kept = code.map((span) => ({ ...span, text: source.slice(span.start, span.end) }));
  const text = applyEdits(source, kept, (prose) => prose.replace(/<!--.*?(?:-->|$)/gs, ""))
    .split("\n")
    .filter((line) => line.length > 200 || !DANGLING.test(line.trim()))
    .map((line) => (line.trim() ? line : ""))
    .join("\n")
    .replace(/\n{3,}/g, "\n\n");
  return [text, openFence(text) ?? ""].join("\n");
}

/** The first section has no heading, and holds whatever stands above the others. */
function sectionsOf(template: string): Section[] {
  const headings = (parseMarkdown(template)?.children ?? [])
    .filter(
      (node) =>
        node.type === "heading" ||
        (node.type === "paragraph" && node.children.length === 1 && node.children[0]?.type === "strong"),
    )
    .map(spanOf);
  return [{ start: 0, end: 0 }, ...headings].map(({ start, end }, index) => {
    const heading = template.slice(start, end);
    const text = template.slice(end, headings[index]?.start).replace(/^\n+/, "").trimEnd();
    return { heading, name: nameOf(heading), text };
  });
}

/** The repository's template, filled in. No box is ticked, since Legion cannot vouch for what a box claims. */
export function pullBody(options: {
  issue: LinkedIssue;
  summary: string;
  criteria: readonly string[];
  brief?: Brief;
  template?: string;
  /** Text for the template's other headings, by heading. */
  sections?: Record<string, string>;
}): string {
  const { issue, criteria, brief } = options;
  const sections = sectionsOf(withoutPlaceholders(shorten(options.template ?? "", MAX_BODY)));
  const answers = Object.entries(options.sections ?? {}).filter(([, text]) => text.trim());
  const written = new Map(answers.map(([heading, text]) => [nameOf(heading), text]));
  const unasked = answers
    .filter(
      ([heading, text]) => text !== options.summary && !sections.some(({ name }) => name && name === nameOf(heading)),
    )
    .flatMap(([heading, text]) => [`## ${inertLine(clip(heading.replace(/^#+ */, ""), 200))}`, modelText(text)]);
  const description =
    DESCRIPTION.flatMap((pattern) => sections.filter(({ name }) => pattern.test(name)))[0] ?? sections[0];
  const criteriaHome = sections.find(({ name }) => name.includes("acceptance criteria"));
  const linkHome = sections.find(({ name }) => RELATED.test(name));
  const bare = criteria.map((text) => `- ${inertLine(clip(text, 2000))}`).join("\n");
  const list = shorten(brief?.criteria ?? bare, MAX_PART, issue.url);
  const link = ticketLink(issue);

  const render = (linkInPlace: boolean) => {
    const filled = sections.flatMap((section) => {
      const answer = section.name ? (written.get(section.name) ?? "") : "";
      const own = [...new Set([section === description ? options.summary : "", answer])].map(modelText);
      const added = [section === criteriaHome ? list : "", section === linkHome && linkInPlace ? link : ""];
      return [section.heading, ...own, ...added, section.text];
    });
    const extra = list && !criteriaHome ? ["## Acceptance criteria", list] : [];
    return paragraphs(...filled, ...unasked, ...extra, brief?.rest).replace(TICKED, "$1 ");
  };

  const inPlace = linkHome && render(true);
  if (inPlace && inPlace.length <= MAX_BODY) return inPlace;
  return paragraphs(shorten(render(false), MAX_BODY - link.length - 2), link);
}
