import { stat } from "node:fs/promises";
import { join } from "node:path";
import type { Change, Checkout } from "../../proof/change.ts";
import type { Unreached } from "../../protocol/codebase.ts";
import { fields } from "../../workspace/git.ts";
import { foldersAbove, inside } from "../paths.ts";

/** Where the usual tools write by default, or where their manuals suggest. */
const REPORTS = [
  ...["coverage.json", "coverage.xml", "coverage.lcov", "lcov.info", "cobertura.xml"],
  ...["coverage.out", "cover.out", "coverage.txt", "coverage/lcov.info", "coverage/cobertura-coverage.xml"],
  ...["target/site/jacoco/jacoco.xml", "build/reports/jacoco/test/jacocoTestReport.xml"],
];
const MOST_FILES = 50;
/** A file's time is taken from a coarser clock. */
const SLACK_MS = 20;

interface Run {
  repository: Checkout;
  change: Change;
  /** The changed sources. */
  paths: string[];
  since: number;
}

/**
 * The changed lines that never ran, if the tests have just written a coverage report in a folder above them. An older
 * file is not read, so a report that the change brings along has no say.
 */
export async function unreachedBy({ repository, change, paths, since }: Run) {
  const { workspace, inHistory, sha } = repository;
  const written: string[] = [];
  for (const folder of new Set(paths.flatMap(foldersAbove))) {
    for (const report of REPORTS.map((name) => inside(folder, name))) {
      const found = await stat(join(workspace, report)).catch(() => undefined);
      if (found && found.ctimeMs >= since - SLACK_MS) written.push(report);
    }
  }
  if (written.length === 0) return undefined;

  const { asRanges, readMeasured, unreachedIn } = await import("../measured.ts");
  const index = { paths: fields(await inHistory(["ls-tree", "-r", "-z", "--name-only", sha])) };
  const unreached: Unreached = [];
  const problems: string[] = [];
  const reports = await Promise.all(written.map((report) => readMeasured(index, report, workspace)));
  for (const [at, { problem }] of reports.entries())
    if (problem) problems.push(`${written[at]} was left out: it ${problem}.`.slice(0, 1000));
  for (const path of paths.slice(0, MOST_FILES)) {
    const changed = await change.lines("head", path);
    const [first = [], ...others] = reports.flatMap(({ measured }) =>
      measured.has(path) ? [unreachedIn(measured, path, changed)] : [],
    );
    const lines = first.filter((line) => others.every((other) => other.includes(line)));
    if (lines[0]) unreached.push({ path, line: lines[0], lines: asRanges(lines).slice(0, 300) });
  }
  return { unreached, problems };
}
