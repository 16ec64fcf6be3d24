import type { ImpactReport } from "../protocol/codebase.ts";
import { ANSWER_CHARACTERS, type Answer, answerOf, type Question } from "./answers.ts";
import type { Git } from "./git.ts";
import { describeImpact } from "./impact.ts";
import { asRanges, type Measured, testsThatRan, unreachedIn } from "./measured.ts";
import { filesAt } from "./queries.ts";
import type { Snapshot } from "./snapshot.ts";
import { findSymbols, MOST_SEARCHED, siteOf, usesOf } from "./symbols/uses.ts";
import { count, shorten, some } from "./text.ts";
import { describeFrame, explainFrames, locateFrames } from "./traces/locate.ts";

// The questions for which files are parsed when they are asked.

const CERTAINTY = { sure: "", likely: ", by its name", possible: ", possibly" };

function symbolsAsked(snapshot: Snapshot, { symbol = "", files: given = [] }: Question) {
  const { files, unknown } = filesAt(snapshot.index, given);
  const found = findSymbols(snapshot, symbol, given.length > 0 ? files : undefined);
  return { found, unknown, remarks: found.length > 0 ? [] : [`Nothing by the name ${symbol} is declared there.`] };
}

export function callersAnswer(snapshot: Snapshot, question: Question): Answer {
  const { found, unknown, remarks } = symbolsAsked(snapshot, question);
  const all = found.slice(0, 10).flatMap((one) => {
    const { uses, complete } = usesOf(snapshot, one);
    if (!complete) remarks.push(`Only ${MOST_SEARCHED} of the files that mention ${one.symbol.name} were searched.`);
    return uses.map(({ path, reference: { line, within }, certainty, inTest }) => ({
      ...{ path, line, within, certainty, inTest },
      ...{ symbol: one.symbol.name, definedIn: one.path },
    }));
  });
  const describe = ({ path, line, within, symbol, definedIn, certainty }: (typeof all)[number]) =>
    `${siteOf({ path, reference: { line, within } })} (${symbol} of ${definedIn}${CERTAINTY[certainty]})`;
  return answerOf(all, describe, { unknown, remarks, limit: question.limit });
}

export async function traceAnswer(snapshot: Snapshot, log: string, { git, revision }: { git: Git; revision: string }) {
  const frames = await explainFrames(snapshot, locateFrames(snapshot, log), git, revision);
  return { frames, text: answerOf(frames, describeFrame, { limit: frames.length }).text };
}

/** For each file, or for one symbol: the lines that never ran, and the tests that ran the others. */
export function coverageAnswer(snapshot: Snapshot, measured: Measured, question: Question): Answer {
  const { files, unknown } = filesAt(snapshot.index, question.files ?? []);
  const asked = question.symbol === undefined ? undefined : symbolsAsked(snapshot, question);
  const paths = question.files?.length ? files : [...measured.keys()];
  const places = asked?.found ?? paths.map((path) => ({ path, symbol: undefined }));
  const absent = places.filter(({ path }) => !measured.has(path)).map(({ path }) => path);
  const all = places.flatMap(({ path, symbol }) => {
    const { line: first = 0, last = Infinity } = symbol ?? {};
    const lines = new Set([...(measured.get(path)?.keys() ?? [])].filter((line) => first <= line && line <= last));
    const tests = testsThatRan(measured, path, { first, last }).map(({ test }) => test);
    const unreached = unreachedIn(measured, path, lines);
    return measured.has(path) ? { path, symbol: symbol?.name, lines: lines.size, unreached, tests } : [];
  });
  const describe = ({ path, symbol, lines, unreached, tests }: (typeof all)[number]) =>
    [
      `${path}${symbol ? ` ${symbol}` : ""}: ${lines - unreached.length} of ${count(lines, "line")} ran`,
      ...(unreached.length > 0 ? [`Never run: ${shorten(asRanges(unreached), 400)}`] : []),
      ...(tests.length > 0 ? [`Run by ${some(tests, 10)}`] : []),
    ].join("\n    ");
  const remarks = [...(asked?.remarks ?? []), ...(absent.length > 0 ? [`Not in the report: ${some(absent, 5)}.`] : [])];
  all.sort((a, b) => b.unreached.length - a.unreached.length);
  return answerOf(all, describe, { unknown, remarks, limit: question.limit });
}

export async function contractsAnswer(snapshot: Snapshot, question: Question): Promise<Answer> {
  const { bothSides, contractsOf } = await import("./contracts/impact.ts");
  const { files, unknown } = filesAt(snapshot.index, question.files ?? []);
  const { linked, warnings } = contractsOf(snapshot, files);
  const all = files.length === 0 && unknown.length > 0 ? [] : linked;
  const describe = (one: (typeof all)[number]) => `${one.operation} (${one.contract}). ${bothSides(one)}`;
  return answerOf(all, describe, { unknown, remarks: warnings.slice(0, 5), limit: question.limit });
}

export const impactText = (report: ImpactReport): string => shorten(describeImpact(report), ANSWER_CHARACTERS);
