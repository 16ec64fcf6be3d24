import { readFile, stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { analyseDiff } from "../../action/codebase/analysis.ts";
import type { Answer, Question } from "../../action/codebase/answers.ts";
import * as answers from "../../action/codebase/deep-answers.ts";
import { changedSince, linesSince, snapshotAt } from "../../action/codebase/diffs.ts";
import { gitIn } from "../../action/codebase/git.ts";
import { asRanges, type Measured, readMeasured, unreachedIn } from "../../action/codebase/measured.ts";
import type { CodebaseIndex } from "../../action/codebase/model.ts";
import { type Snapshot, snapshotOfFolder } from "../../action/codebase/snapshot.ts";
import { decodeText } from "../../action/protocol/text.ts";
import { EXIT, WrongCall } from "./exit.ts";
import type { Output } from "./output.ts";

const LARGEST_LOG_BYTES = 20 * 1024 * 1024;

/** The questions of `legion index` that parse files when they are asked. */
export interface DeepOptions {
  callers?: string;
  diff?: string | true;
  trace?: string;
  coverage?: string;
  contracts?: string[] | true;
  limit?: number;
}

interface Asked {
  root: string;
  index: CodebaseIndex;
  files: string[];
  options: DeepOptions;
}

export async function answerDeeply({ root, index, files, options }: Asked, output: Output): Promise<number> {
  const snapshot = await snapshotOfFolder(root, index);
  const show = (result: object, text: string) => {
    output.result(result);
    if (!output.json) output.say(text);
    return EXIT.success;
  };
  if (options.trace !== undefined) {
    const log = await readLog(options.trace, output);
    const { frames, text } = await answers.traceAnswer(snapshot, log, { git: gitIn(root), revision: "HEAD" });
    return show({ frames }, frames.length > 0 ? text : "No stack frame in it is of this repository.");
  }

  let measured: Measured | undefined;
  if (options.coverage !== undefined) {
    await requireFile(options.coverage, "--coverage the report of a test run");
    const read = await readMeasured(index, options.coverage);
    if (read.problem) output.warn(`${options.coverage} was left out: it ${read.problem}.`);
    measured = read.measured;
  }
  if (options.diff !== undefined) {
    const { result, text } = await aboutDiff(root, snapshot, options.diff === true ? "HEAD" : options.diff, measured);
    return show(result, text);
  }
  const question: Question = { files, symbol: options.callers, limit: options.limit };
  const { text, ...result }: Answer = measured
    ? answers.coverageAnswer(snapshot, measured, question)
    : await (options.contracts ? answers.contractsAnswer : answers.callersAnswer)(snapshot, question);
  show(result, text);
  return files.length > 0 && result.unknown.length === files.length ? EXIT.failure : EXIT.success;
}

async function requireFile(path: string, remedy: string) {
  const found = await stat(path).catch(() => undefined);
  if (!found || found.isDirectory()) throw new WrongCall(`${path} is not a file. Give ${remedy}.`);
  return found;
}

async function readLog(path: string, output: Output): Promise<string> {
  const tooLarge = () =>
    new WrongCall("The log is larger than 20 MiB. Give --trace the part of it that has the trace.");
  if (path !== "-" && (await requireFile(path, "--trace a log, or - to pipe one in")).size > LARGEST_LOG_BYTES)
    throw tooLarge();
  const bytes = await (path === "-" ? buffer(process.stdin) : readFile(path));
  if (bytes.length > LARGEST_LOG_BYTES) throw tooLarge();
  const text = decodeText(bytes);
  if (text.includes("\0")) output.warn(`${path} is not all text, so frames in it may be missed.`);
  return text;
}

async function aboutDiff(root: string, after: Snapshot, revision: string, measured?: Measured) {
  const git = gitIn(root);
  const fork = await git(["merge-base", "--end-of-options", revision, "HEAD"]).catch(() => {
    throw new WrongCall(
      `${revision} is no commit that shares history with HEAD. Give --diff the branch that the work started from, and fetch it if this clone is shallow.`,
    );
  });
  const sha = String(fork).trim();
  const changed = await changedSince(git, sha);
  const before = await snapshotAt(git, sha, after);
  const report = await analyseDiff({ before, after, changed }, { symbols: true, contracts: true });
  const unreached: { path: string; lines: number[] }[] = [];
  for (const path of changed.filter((one) => measured?.has(one))) {
    const lines = measured ? unreachedIn(measured, path, await linesSince(git, sha, path)) : [];
    if (lines.length > 0) unreached.push({ path, lines });
  }
  const never = unreached.map(({ path, lines }) => `Changed, and never run: ${path}:${asRanges(lines)}`);
  const text =
    changed.length > 0 ? [...never, answers.impactText(report)].join("\n") : `Nothing differs from ${revision}.`;
  return { result: { ...report, ...(measured && { unreached }) }, text };
}
