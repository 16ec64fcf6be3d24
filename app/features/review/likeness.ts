import type { Finding } from "../../../action/protocol/review.ts";

// Whether two findings are about one defect, judged by place and wording. A wrong merge hides no words: each is shown.

const NEAR_LINES = 6;
const DRIFT_LINES = 40;
const READ_CHARACTERS = 1200;

/** Common defects, which reviewers name in words that have nothing else in common. */
const KINDS = Object.values({
  query:
    /sql.?inject|(?:concatenat|interpolat|unescaped|unsaniti|f-string|formatt).{0,60}(?:sql|query)|(?:sql|query).{0,60}(?:concatenat|interpolat|unescaped|unsaniti|f-string|formatt|inject)|parameteri[sz]/,
  shell: /(?:command|shell).inject|shell=true|arbitrary (?:command|code)/,
  markup: /\bxss\b|cross-site script|(?:unescaped|inject).{0,30}html|html.{0,30}(?:escap|inject)/,
  traversal: /traversal|\.\.\/|outside (?:of )?the \w* ?(?:directory|folder|root)/,
  secret:
    /hard.?coded.{0,20}(?:secret|password|key|token|credential)|(?:secret|password|token|credential).{0,30}(?:logged|leak|expos|plain)/,
  access: /authori[sz]|authenticat|permission|access control|\bidor\b/,
  absent: /\b(?:null|none|nil|undefined|nonetype)\b/,
  bounds:
    /off.by.one|out.of.(?:bounds|range)|indexerror|past the end|one too (?:many|few|far)|(?:last|final|first) (?:item|element|entry|row|page).{0,30}(?:skip|drop|miss|omit|never)|(?:skip|drop|miss|omit)\w* the (?:last|final|first)/,
  zero: /divi\w+ by (?:zero|0)|zero.?division/,
  empty: /\bempty\b/,
  race: /\brace\b|thread.?safe|concurren|toctou|not atomic/,
  leak: /(?:never|not|n't) (?:closed|released|freed)|unclosed|left open|(?:resource|memory|handle|descriptor|connection)s? (?:is |are )?leak|leaks? (?:an? |the )?(?:file|handle|connection|socket)/,
  slow: /quadratic|o\(n(?:\^2|²|\*n)|n\+1|nested loop|(?:query|request|call) (?:per|for each)/,
  swallowed: /swallow|bare except|(?:error|exception)s? (?:is |are )?(?:silently )?ignored/,
  untested: /untested|(?:no|missing|lacks?(?: a)?|without(?: a)?) tests?\b/,
});

const FILLER = new Set(
  `the and are was for with that this from into when will would could should can may not has have but its any all than
  then there which while because also only does use used using instead here line code function method value make
  wrong incorrect missing bad possible potential bug issue problem`.split(/\s+/),
);

export interface Profile {
  path: string;
  line: number | undefined;
  heading: string;
  title: Set<string>;
  words: Set<string>;
  /** What the title names in backticks. */
  names: Set<string>;
  kinds: Set<RegExp>;
}

function wordsOf(text: string): Set<string> {
  const words = text.match(/\p{L}{3,}|\d+/gu) ?? [];
  const stem = (word: string) => word.replace(/(?<=.{3})(?:ions?|ing|ed|es|s|e|ly)$/, "").slice(0, 7);
  return new Set(words.filter((word) => !FILLER.has(word)).map(stem));
}

export function profileOf(finding: Finding): Profile {
  const heading = finding.title.slice(0, READ_CHARACTERS).toLowerCase();
  const body = finding.body.slice(0, READ_CHARACTERS).toLowerCase();
  const kindsIn = (text: string) => KINDS.filter((kind) => kind.test(text));
  const stated = kindsIn(heading);
  return {
    path: finding.path ?? "",
    line: finding.line ?? undefined,
    heading,
    title: wordsOf(heading),
    words: wordsOf(`${heading} ${body}`),
    names: new Set((heading.match(/`[^`]+`/g) ?? []).flatMap((name) => name.match(/\w+/g) ?? [])),
    kinds: new Set(stated.length > 0 ? stated : kindsIn(body)),
  };
}

/** The cosine of two sets. */
function overlap<T>(one: Set<T>, other: Set<T>): number {
  let shared = 0;
  for (const item of one) if (other.has(item)) shared++;
  return shared && shared / Math.sqrt(one.size * other.size);
}

function differ<T>(one: Set<T>, other: Set<T>): boolean {
  return one.size > 0 && other.size > 0 && overlap(one, other) === 0;
}

/**
 * Above zero for one defect, and higher for a better match. `later` allows for lines that have moved, and `settled`
 * asks for nearly the same words, so that no new defect shelters under one that was overruled.
 */
export function likeness(one: Profile, other: Profile, across: "reviewers" | "later" | "settled"): number {
  if (one.path !== other.path) return 0;
  const distance = one.line === undefined || other.line === undefined ? NEAR_LINES : Math.abs(one.line - other.line);
  const sameHeading = one.heading === other.heading;
  const reach = across === "reviewers" ? NEAR_LINES : DRIFT_LINES;
  if (distance > reach && !(sameHeading && across === "later")) return 0;

  const [title, words] = [overlap(one.title, other.title), overlap(one.words, other.words)];
  const score = title + words + 1 / (2 + distance);
  if (across === "settled") return sameHeading && words >= 0.6 ? score : 0;
  if (sameHeading) return score + 1;
  if (differ(one.names, other.names) || differ(one.kinds, other.kinds)) return 0;
  const alike = (title > 0 && words >= 0.5) || words >= 0.6 || (title >= 0.5 && words >= 0.35);
  const ofAKind = distance <= NEAR_LINES && overlap(one.kinds, other.kinds) > 0 && words > 0;
  return alike || ofAKind ? score : 0;
}

/** Pairs each item with at most one candidate, and each candidate with at most one item, best matches first. */
export function pairUp<A, B>(items: A[], candidates: B[], score: (item: A, candidate: B) => number): Map<A, B> {
  const matches = items.flatMap((item) => {
    const fitting: { item: A; candidate: B; fit: number }[] = [];
    for (const candidate of candidates) {
      const fit = score(item, candidate);
      if (fit > 0) fitting.push({ item, candidate, fit });
    }
    return fitting.sort((one, other) => other.fit - one.fit).slice(0, 10);
  });
  const pairs = new Map<A, B>();
  const taken = new Set<B>();
  for (const { item, candidate } of matches.sort((one, other) => other.fit - one.fit)) {
    if (pairs.has(item) || taken.has(candidate)) continue;
    pairs.set(item, candidate);
    taken.add(candidate);
  }
  return pairs;
}
