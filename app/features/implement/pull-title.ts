import { oneLine } from "../../text/characters.ts";
import { inertPlain } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";

export const MAX_TITLE = 256;
const TYPES = "feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert";
const CONVENTIONAL = new RegExp(String.raw`^(${TYPES})(\([^()]{1,60}\))?(!)?: +`, "i");
const TICKET = /^(\[)?(?:[A-Z][A-Z\d]{0,9}-\d+|#\d+)(\]:?|:| -)? +/;
const SQUASH_RESIDUE = / \(#\d+\)$/;
const AUTOMATIC =
  /^(?:Merge (?:pull request|branch|remote)|Revert "|Initial commit$|Bump \S+ from |\w+\(deps(?:-dev)?\))/i;
const TYPE_HINTS = [
  {
    type: "fix",
    label: /\b(?:bug|fix|defect|regression)\b/i,
    title: /^(?:fix|correct|repair|prevent)|\b(?:bug|crash(?:es)?|fails|broken)\b/i,
  },
  { type: "docs", label: /\b(?:docs?|documentation)\b/i, title: /^document\b|\breadme\b/i },
  { type: "perf", label: /\bperf(?:ormance)?\b/i, title: /^(?:speed up|optimi[sz]e)\b/i },
  { type: "refactor", label: /\brefactor/i, title: /^(?:refactor|rename|extract|simplify)\b/i },
  { type: "test", label: /\btest(?:s|ing)?\b/i, title: /^(?:test|add (?:\w+ )?tests)\b/i },
  { type: "chore", label: /\b(?:chore|dependencies|maintenance)\b/i, title: /^(?:bump|upgrade)\b/i },
  { type: "feat", label: /\b(?:feature|enhancement)\b/i, title: /^/ },
];

/** What a subject may start with, in any convention: an emoji, `[area]`, `area:` or `type(scope):`. */
const PREFIX =
  /^(?:(?:\p{Extended_Pictographic}\ufe0f?|:\w+:|\[[^\]]{1,40}\]:?|[\w./-]{1,40}(?:\([^()]{1,60}\))?!?:) +)+/u;

export const prefixOf = (title: string): string => PREFIX.exec(title)?.[0] ?? "";

/** How a repository words its commits. */
export interface Convention {
  recentTitles: readonly string[];
  /** It has a linter for Conventional Commits, which outranks its history. */
  linted?: boolean;
}

export type Issue = { key: string; title: string; labels: readonly string[] };
type Title = {
  ticket?: { open: string; close: string };
  type?: string;
  scope?: string;
  bang?: string;
  subject: string;
};

function readTitle(title: string): Title {
  const found = TICKET.exec(title);
  // "UTF-8 names are kept" starts with a word, not a ticket.
  const ticket = found && !/^(?:UTF|SHA|ISO|RFC|CVE|PEP|HTTP)-/.test(title) ? found : undefined;
  const rest = title.slice(ticket?.[0].length ?? 0);
  const [prefix = "", type, scope, bang] = CONVENTIONAL.exec(rest) ?? [];
  return {
    ticket: ticket && { open: ticket[1] ?? "", close: ticket[2] ?? "" },
    type: type?.toLowerCase(),
    scope,
    bang,
    subject: rest.slice(prefix.length).replace(SQUASH_RESIDUE, ""),
  };
}

const most = <T>(items: T[], test: (item: T) => unknown): boolean => items.filter(test).length * 2 > items.length;

function typeOf(issue: Issue, subject: string): string {
  const byLabel = TYPE_HINTS.find((hint) => issue.labels.some((label) => hint.label.test(label)));
  return (byLabel ?? TYPE_HINTS.find((hint) => hint.title.test(subject)))?.type ?? "feat";
}

/** Changes only an ordinary first word: `API`, `iOS` and `parse_args` are names. */
function recased(subject: string, lower: boolean): string {
  if (!/^\p{L}\p{Ll}*(?:-\p{Ll}+)*(?:[ ,:]|$)/u.test(subject)) return subject;
  return subject.replace(/^./u, (first) => (lower ? first.toLowerCase() : first.toUpperCase()));
}

const recentOf = ({ recentTitles }: Convention): Title[] =>
  recentTitles.filter((title) => title.trim() && !AUTOMATIC.test(title)).map(readTitle);
const cleaned = (text = ""): string => inertPlain(oneLine(text.slice(0, 4 * MAX_TITLE))).replace(/(?<!\.)\.$/, "");

/** A title in the manner of most of the repository's recent commit subjects. An `exact` one is only made harmless. */
export function pullTitle(options: Convention & { issue: Issue; proposed?: string; exact?: boolean }): string {
  const { issue, proposed } = options;
  if (options.exact && cleaned(proposed)) return clip(cleaned(proposed), MAX_TITLE);
  const given = [proposed, issue.title].map((text) => readTitle(cleaned(text)));
  return styled(given.find((title) => title.subject) ?? readTitle(`Work on ${issue.key}`), options);
}

/** A commit's subject in the same manner. What it lacks, it takes from the pull request's `title`. */
export function commitSubject(options: Convention & { issue: Issue; text: string; title?: string; type?: string }) {
  const own = readTitle(cleaned(options.text));
  const pull = readTitle(cleaned(options.title));
  const recent = recentOf(options);
  // A prefix that cannot be worked out, such as an area or an emoji.
  const borrows = most(recent, ({ subject }) => prefixOf(subject)) && !prefixOf(own.subject);
  const peers = recent.map(({ subject }) => subject.slice(prefixOf(subject).length));
  const lower = most(peers, (rest) => /^\p{Ll}/u.test(rest));
  const subject = borrows ? prefixOf(pull.subject) + recased(own.subject, lower) : own.subject;
  const type = options.type ?? own.type ?? pull.type;
  const linted = options.linted || pull.type !== undefined;
  const isTyped = linted || recent.length > 0 || own.type;
  return styled(
    { ...own, subject, type: isTyped ? type : undefined, scope: own.scope ?? pull.scope },
    { ...options, linted },
  );
}

function styled(own: Title, options: Convention & { issue: Issue }): string {
  const { issue, linted } = options;
  const recent = recentOf(options);
  const conventional = recent.filter((title) => title.type);
  // With no history to go by, a type that the author chose is kept.
  const isConventional = linted || (recent.length > 0 ? most(recent, (title) => title.type) : own.type !== undefined);

  let prefix = "";
  const tickets = recent.flatMap((title) => title.ticket ?? []);
  const form = tickets.find((ticket) => most(tickets, (other) => other.close === ticket.close)) ?? tickets[0];
  if (form && most(recent, (title) => title.ticket)) prefix = `${form.open}${issue.key}${form.close} `;
  if (isConventional) {
    const scope =
      conventional.length === 0 || conventional.some((title) => title.scope) ? scopeOf(own, issue, conventional) : "";
    prefix += `${own.type ?? typeOf(issue, own.subject)}${scope}${own.bang ?? ""}: `;
  }
  const peers = (isConventional ? conventional : recent).filter((title) => /^\p{L}\p{Ll}/u.test(title.subject));
  const lower = most(peers, (title) => /^\p{Ll}/u.test(title.subject));
  // With no example to go by, a linter wants lower case.
  const subject = peers.length > 0 || linted ? recased(own.subject, lower || peers.length === 0) : own.subject;
  // commitlint takes a name such as `API` for a capitalised sentence, unless it is quoted.
  const shown = linted && (lower || peers.length === 0) ? subject.replace(/^\p{Lu}[\w.-]*/u, "`$&`") : subject;
  // A type such as `fix:` and a subject that starts with a reference would together close that issue.
  return clip(inertPlain(prefix + shown), MAX_TITLE);
}

/** The author's scope, or else one in use that the issue names. A scope is never made up. */
function scopeOf(own: Title, issue: Issue, recent: Title[]): string {
  const words = new Set(
    [own.subject, ...issue.labels]
      .join(" ")
      .toLowerCase()
      .split(/[^\w-]+/),
  );
  return own.scope ?? recent.find(({ scope }) => scope && words.has(scope.slice(1, -1).toLowerCase()))?.scope ?? "";
}
