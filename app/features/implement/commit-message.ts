import { oneLine } from "../../text/characters.ts";
import { inertPlain } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { bullets, paragraphs } from "../../text/words.ts";
import { closingLine, type LinkedIssue } from "./pull-body.ts";
import { type Convention, commitSubject, type Issue, MAX_TITLE } from "./pull-title.ts";

const WIDTH = 72;
const MAX_BODY = 20_000;
/** Commit linters refuse a longer line. One that holds a link is let through, and would be ruined by a break. */
const OVERLONG = /^(?!.*https?:\/\/).{101,}$/gm;
const IDENTITY = /^([^<>]{1,200}) <([^\s<>@]{1,200}@[^\s<>@]{1,200})>$/;

/** A commit on the branch that is not Legion's. `author` reads `Name <address>`. */
export interface Contribution {
  author: string;
  message: string;
}

export interface CommitWords {
  /** The first of these that fits is the subject. After them come the summary's first sentence and the titles. */
  subjects?: (string | undefined)[];
  summary?: string;
  /** The pull request's. */
  title?: string;
  /** For a commit that is not part of the change itself. */
  type?: "docs" | "chore";
}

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
  inertPlain(clip(inertPlain(text), MAX_BODY).split("\n").map(wrapLine).join("\n").replace(OVERLONG, broken));

const broken = (line: string): string => line.replace(/.{90}(?=.)/gu, "$&\n");

/** One trailer for each address. Git takes any text for an author, so only what reads as one is passed on. */
function trailers(name: string, identities: (string | undefined)[]): string[] {
  const found = identities.flatMap((identity) => {
    const [, who, address] = IDENTITY.exec(oneLine(identity ?? "")) ?? [];
    return who && address ? [[address.toLowerCase(), `${name}: ${inertPlain(who)} <${address}>`] as const] : [];
  });
  return [...new Map(found).values()];
}

function named(trailer: string, { message }: Contribution): (string | undefined)[] {
  return Array.from(message.matchAll(new RegExp(`^${trailer}:(.*)$`, "gim")), ([, identity]) => identity);
}

export function squashMessage(options: {
  title: string;
  pull: number;
  summary: string;
  issue: LinkedIssue;
  approvers: readonly string[];
  contributions?: Contribution[];
  signOff?: string;
}): { title: string; message: string } {
  const { pull, summary, issue, approvers, contributions = [], signOff } = options;
  const suffix = ` (#${pull})`;
  const title = inertPlain(oneLine(options.title));
  const subject = title.endsWith(suffix) ? title.slice(0, -suffix.length) : title;
  const names = new Set(approvers.map((name) => inertPlain(oneLine(name).replace(/^@/, ""))).filter(Boolean));
  const approvals = [...names].map((name) => `Approved-by: ${name}`);
  const authors = contributions.flatMap((one) => [one.author, ...named("Co-authored-by", one)]);
  const signers = [...contributions.flatMap((one) => named("Signed-off-by", one)), signOff];
  const credits = [...trailers("Co-authored-by", authors), ...trailers("Signed-off-by", signers)];
  // The implementer's summary may not know of these.
  const pushed = [...new Set(contributions.map(({ message }) => message.split("\n", 1).join()))];
  const others = pushed.length > 0 && bodyOf(`Also in this change:\n${bullets(pushed)}`);
  const closes = issue.key === `#${pull}` ? "" : closingLine(issue);
  const [closing, ...ticket] = issue.service === "github" ? [closes] : ["", `Ticket: ${issue.url}`];
  return {
    title: clip(subject, MAX_TITLE - suffix.length) + suffix,
    message: paragraphs(bodyOf(summary), others, closing, [...ticket, ...approvals, ...credits].join("\n")),
  };
}

export function commitMessage(options: CommitWords & { issue: Issue; convention: Convention; signOff?: string }) {
  const { subjects = [], summary = "", title, type, issue, convention, signOff } = options;
  const text = inertPlain(summary).replace(/^#+ +(?:summary\s*\n)?/i, "");
  const sentence = /^(?![-*+] |```).*?(?:[.!?](?= +\p{Lu})|$)/mu.exec(text.split("\n", 1).join())?.[0] ?? "";
  const styled = (given: string) => commitSubject({ ...convention, issue, text: given, title, type });
  const candidates = [...subjects, sentence, title, issue.title].filter((given): given is string =>
    Boolean(given?.trim()),
  );
  const chosen = candidates.find((given) => styled(given).length <= WIDTH) ?? title ?? issue.title;
  const repeats = sentence && styled(sentence) === styled(chosen);
  return paragraphs(
    clip(styled(chosen), WIDTH),
    bodyOf(repeats ? text.slice(sentence.length) : text),
    trailers("Signed-off-by", [signOff]).join(),
  );
}
