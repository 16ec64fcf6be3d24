import { oneLine } from "../text/characters.ts";
import { inertPlain } from "../text/inert.ts";
import { clip } from "../text/shorten.ts";
import { paragraphs } from "../text/words.ts";
import { closingLine, type LinkedIssue } from "./pull-body.ts";
import { MAX_TITLE } from "./pull-title.ts";

const WIDTH = 72;
const MAX_BODY = 8000;

function wrapLine(line: string): string {
  if (line.length <= WIDTH || /^(?: {4}|\t)/.test(line)) return line;
  const lead = /^ *(?:(?:[-*+]|\d+[.)]) )?/.exec(line)?.[0] ?? "";
  const [first, ...words] = line.slice(lead.length).trim().split(/ +/);
  const lines: string[] = [];
  let current = lead + first;
  for (const word of words) {
    if (current.length + 1 + word.length <= WIDTH) current += ` ${word}`;
    else {
      lines.push(current);
      current = " ".repeat(lead.length) + word;
    }
  }
  return [...lines, current].join("\n");
}

/** Wrapping can bring a trailer's name to the start of a line, so the text is made inert again after it. */
const bodyOf = (text: string): string =>
  inertPlain(clip(inertPlain(text), MAX_BODY).split("\n").map(wrapLine).join("\n"));

export function squashMessage(options: {
  title: string;
  pull: number;
  summary: string;
  issue: LinkedIssue;
  approvers: readonly string[];
}): { title: string; message: string } {
  const { pull, summary, issue, approvers } = options;
  const suffix = ` (#${pull})`;
  const title = inertPlain(oneLine(options.title));
  const subject = title.endsWith(suffix) ? title.slice(0, -suffix.length) : title;
  const names = new Set(approvers.map((name) => inertPlain(oneLine(name).replace(/^@/, ""))).filter(Boolean));
  const approvals = [...names].map((name) => `Approved-by: ${name}`);
  const [closing, ...trailers] = issue.service === "github" ? [closingLine(issue)] : ["", `Ticket: ${issue.url}`];
  return {
    title: clip(subject, MAX_TITLE - suffix.length) + suffix,
    message: paragraphs(bodyOf(summary), closing, [...trailers, ...approvals].join("\n")),
  };
}

/** The summary's first sentence is the subject if it fits; otherwise `fallback` is, and the summary is the body. */
export function commitMessage({ summary, fallback }: { summary: string; fallback: string }): string {
  const text = inertPlain(summary).replace(/^#+ +/, "");
  const sentence = /^.*?(?:[.!?](?= +\p{Lu})|$)/mu.exec(text)?.[0] ?? "";
  const subject = oneLine(sentence).replace(/(?<!\.)\.$/, "");
  if (subject && subject.length <= WIDTH && !/^(?:[-*+] |```)/.test(subject))
    return paragraphs(inertPlain(subject), bodyOf(text.slice(sentence.length)));
  return paragraphs(clip(inertPlain(oneLine(fallback)), WIDTH), bodyOf(text));
}
