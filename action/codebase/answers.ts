import { companionsOf, hotspotsOf } from "./churn.ts";
import { impactOf } from "./impact.ts";
import { linked } from "./link.ts";
import type { CodebaseIndex } from "./model.ts";
import { nameOf } from "./paths.ts";
import { apiOf, dependantsOf, dependenciesOf, filesAt, type Reached, testsFor, usersOf } from "./queries.ts";
import { count, shorten, some } from "./text.ts";

export const DEFAULT_LIMIT = 30;
export const ANSWER_CHARACTERS = 8000;
const MEMBERS_SHOWN = 20;

export interface Question {
  files?: string[];
  symbol?: string;
  depth?: number;
  limit?: number;
}

export interface Answer {
  /** Ranked, and cut to the limit. */
  results: unknown[];
  total: number;
  /** The paths in the question that the repository does not have. */
  unknown: string[];
  /** The same, bounded to fit a prompt. */
  text: string;
}

type Ask = (index: CodebaseIndex, question: Question) => Answer;

function query<T>(
  find: (index: CodebaseIndex, question: Question & { files: string[] }) => T[],
  describe: (result: T) => string,
): Ask {
  return (index, question) => {
    const { files, unknown } = filesAt(index, question.files ?? []);
    const all = unknown.length > 0 && files.length === 0 ? [] : find(index, { ...question, files });
    return answerOf(all, describe, { unknown, remarks: caveats(index, files, unknown), limit: question.limit });
  };
}

/** `remarks` come before the results. */
export function answerOf<T>(
  all: T[],
  describe: (result: T) => string,
  { unknown = [], remarks = [], limit = DEFAULT_LIMIT }: { unknown?: string[]; remarks?: string[]; limit?: number },
): Answer {
  const results = all.slice(0, limit);
  const lines = [...remarks];
  let room = ANSWER_CHARACTERS - lines.join("\n").length - 100;
  let shown = 0;
  for (const line of results.map((result) => shorten(describe(result), ANSWER_CHARACTERS / 4))) {
    room -= line.length + 1;
    if (room < 0) break;
    lines.push(line);
    shown++;
  }
  if (all.length === 0) lines.push("Nothing found.");
  if (shown < all.length) lines.push(`… and ${all.length - shown} more, ranked lower.`);
  return { results, total: all.length, unknown, text: lines.join("\n") };
}

/** An empty answer must not pass for "nothing depends on it" when the index could not know. */
function caveats(index: CodebaseIndex, files: string[], unknown: string[]): string[] {
  const lines = unknown.slice(0, 5).map((path) => {
    const alike = index.paths.filter((other) => nameOf(other) === nameOf(path));
    return `${path} is not in the index.${alike.length > 0 ? ` Did you mean ${some(alike, 3)}?` : ""}`;
  });
  const unread = files.filter((path) => !index.sources.get(path)?.facts || !linked(index).modules.has(path));
  if (unread.length > 0) lines.push(`Not parsed, so known mostly by history: ${some(unread, 3)}.`);
  return lines.map((line) => shorten(line, 400));
}

const describeReached = ({ path, depth, via, names }: Reached): string =>
  `${path} (${depth === 1 ? "directly" : `${depth} steps`}, by ${via}${names.length > 0 ? `: ${some(names, 6)}` : ""})`;

export const QUERIES = {
  dependants: query((index, { files, depth }) => dependantsOf(index, files, depth), describeReached),
  dependencies: query((index, { files, depth }) => dependenciesOf(index, files, depth), describeReached),
  tests: query(
    (index, { files }) => testsFor(index, files),
    ({ path, covers, depth }) => {
      if (depth === 0) return `${path} (is a test)`;
      return `${path} (${depth === null ? "often changes with" : depth === 1 ? "tests" : "indirectly reaches"} ${covers})`;
    },
  ),
  api: query(
    (index, { files }) => files.flatMap((file) => apiOf(index, file)),
    ({ name, path, line, signature = name, members = [], users }) =>
      [
        `${signature.includes(name) ? "" : `${name}: `}${signature}  [${path}${line ? `:${line}` : ""}, ${count(users, "user")}]`,
        ...members.slice(0, MEMBERS_SHOWN),
        ...(members.length > MEMBERS_SHOWN ? [`… and ${members.length - MEMBERS_SHOWN} more`] : []),
      ].join("\n    "),
  ),
  users: query(
    (index, { symbol = "", files }) =>
      files.length > 0 ? files.flatMap((file) => usersOf(index, { symbol, file })) : usersOf(index, { symbol }),
    ({ path, definedIn }) => `${path} (from ${definedIn})`,
  ),
  hotspots: query(hotspotsOf, ({ path, commits }) => `${path} (${count(commits, "commit")})`),
  companions: query(
    (index, { files }) => companionsOf(index, files),
    (found) =>
      `${found.path} (${count(found.commits, "commit")}, ${Math.round(found.share * 100)}% of those to ${found.with})`,
  ),
  impact: query(
    (index, { files }) => impactOf(index, files).findings,
    ({ severity, title, body }) => `${severity}: ${title}. ${body}`,
  ),
} satisfies Record<string, Ask>;

export type QueryName = keyof typeof QUERIES;
