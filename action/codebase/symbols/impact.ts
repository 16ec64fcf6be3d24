import type { ImpactReport } from "../../protocol/codebase.ts";
import { unique } from "../collections.ts";
import { isTest } from "../coverage.ts";
import { bounded, type Draft, historyFindings, type ImpactFinding, reachOf } from "../impact.ts";
import { filesAt } from "../queries.ts";
import { outlineIn, type Snapshot } from "../snapshot.ts";
import { count, shorten, some } from "../text.ts";
import {
  type Caller,
  callersLeftBehind,
  changedSymbols,
  type Diff,
  importsOfDeleted,
  type SymbolChange,
  usesOfRemoved,
} from "./changes.ts";
import { ownerOf } from "./outline.ts";
import { type Found, findSymbols, MOST_SEARCHED, siteOf, testsOf, type Use, usesOf } from "./uses.ts";

const MOST = { checked: 200, listed: 25, sites: 12, briefly: 4, callers: 8, files: 25 };

type Touched = Found & { change: string };

const PROBLEMS: Record<NonNullable<Caller["problem"]>, string> = {
  arguments: "The arguments no longer fit",
  keyword: "A keyword no longer names a parameter",
  order: "The arguments now land in other parameters",
  async: "It is now asynchronous, and is not awaited",
  types: "The types have changed",
};

/** One for each file first, so that a long list names as many files as it can. */
function sitesOf(uses: Use[], most = MOST.sites): string {
  const isFirst = (use: Use) => uses.find(({ path }) => path === use.path) === use;
  const ordered = [...uses.filter(isFirst), ...uses.filter((use) => !isFirst(use))];
  return some(unique(ordered.map((use) => siteOf(use) + (use.certainty === "sure" ? "" : " (by name)"))), most);
}

function finding(kind: ImpactFinding["kind"], uses: Use[], title: string, body: string): Draft[] {
  const [first] = uses;
  if (!first) return [];
  const brief = `${first.reference.chain.at(-1)} at ${sitesOf(uses, MOST.briefly)}`;
  return [{ kind, severity: kind === "caller" ? "warning" : "note", path: first.path, title, body, brief }];
}

function aboutSignature(diff: Diff, change: SymbolChange): ImpactFinding[] {
  const { path, symbol, before } = change;
  const callers = callersLeftBehind(diff, change);
  const broken = callers.filter(({ problem }) => problem);
  const others = callers.filter(({ problem }) => !problem);
  const old = before.find(({ signature }) => !change.after.some((now) => now.signature === signature)) ?? before[0];
  const what = `In ${path}, \`${old?.signature}\` is now \`${symbol.signature}\`.`;
  const problems = Object.entries(PROBLEMS).flatMap(([problem, words]) => {
    const those = broken.filter((caller) => caller.problem === problem);
    return those.length > 0 ? `${words} at ${sitesOf(those)}.` : [];
  });
  const files = some(unique(broken.map((caller) => caller.path)), 3);
  const unedited = `These calls are as they were, and may be right so: ${sitesOf(others)}.`;
  return [
    ...finding(
      "caller",
      broken,
      `${symbol.name} has a new signature, and is still called the old way in ${files}`,
      [what, ...problems].join(" "),
    ),
    ...finding("signature", others, `${symbol.name} has a new signature`, `${what} ${unedited}`),
  ];
}

function aboutRemoval(diff: Diff, change: SymbolChange): ImpactFinding[] {
  const uses = usesOfRemoved(diff, change);
  const files = some(unique(uses.map(({ path }) => path)), 3);
  const title = `${change.symbol.name} is gone from ${change.path}, and is still used in ${files}`;
  return finding("caller", uses, title, `It is named at ${sitesOf(uses)}.`);
}

/** What a diff's symbols reach. It warns only of code that the change has left behind. */
export function impactOfDiff(diff: Diff): ImpactReport {
  const { after, changed } = diff;
  const all = changedSymbols(diff).filter(({ change }) => change !== "added");
  const gone = new Set(
    all.flatMap(({ change, path, symbol }) => (change === "removed" ? `${path} ${symbol.name}` : [])),
  );
  const risky = all.filter(
    ({ change, path, symbol }) => change !== "body" && !gone.has(`${path} ${ownerOf(symbol.name)}`),
  );
  const findings = [
    ...importsOfDeleted(diff).map(
      ({ path, deleted }): ImpactFinding => ({
        kind: "dependant",
        severity: "warning",
        path,
        title: `${path} depends on ${deleted}, which the change deletes`,
        body: "Its import leads nowhere now.",
      }),
    ),
    ...risky
      .slice(0, MOST.checked)
      .flatMap((it) => (it.change === "removed" ? aboutRemoval : aboutSignature)(diff, it)),
  ];
  const unparsed = changed.filter((path) => outlineIn(after, path)?.parses === false);
  const unchecked = [
    ...(unparsed.length > 0 ? [`the symbols of ${some(unparsed, 5)}, which the parser could not read`] : []),
    ...(risky.length > MOST.checked ? [`the callers of ${count(risky.length - MOST.checked, "more symbol")}`] : []),
  ];
  const touched = all.filter(
    ({ change, path, symbol }) => change !== "removed" && !symbol.forTests && !isTest(after.index, path),
  );
  const byFile = changed.filter((path) => !outlineIn(after, path)?.parses);
  return report(after, { files: changed, byFile, touched, findings, unchecked });
}

export interface Planned {
  files: string[];
  /** The symbols whose bodies it will change. */
  symbols?: string[];
  /** Those that it will remove, rename, or give a signature that today's calls do not fit. */
  breaks?: string[];
}

/** A plan has no code yet, so it is warned only of what it says it breaks, and only for a use that is sure. */
export function impactOfPlan(snapshot: Snapshot, { files: listed, symbols = [], breaks = [] }: Planned): ImpactReport {
  const { files } = filesAt(snapshot.index, listed);
  const named = unique([...breaks, ...symbols]).slice(0, MOST.checked);
  const found = new Map(named.map((name) => [name, findSymbols(snapshot, name, files)]));
  const touched = [...found].flatMap(([name, all]) =>
    all.map((one) => ({ ...one, change: breaks.includes(name) ? "signature" : "body" })),
  );
  const findings = breaks.flatMap((name) => {
    // Where the name could mean several, which of them breaks is a guess.
    const meant = found.get(name) ?? [];
    return meant.flatMap((one) => {
      const outside = usesOf(snapshot, one).uses.filter(({ path }) => !files.includes(path));
      const sure = outside.filter(({ certainty }) => certainty === "sure" && meant.length === 1);
      const others = outside.filter((use) => !sure.includes(use));
      const where = some(unique(sure.map(({ path }) => path)), 3);
      const { name: own } = one.symbol;
      return [
        ...finding(
          "caller",
          sure,
          `The plan breaks ${own}, and leaves out ${where}`,
          `It is used at ${sitesOf(sure)}.`,
        ),
        ...finding("signature", others, `${own} may have more callers`, `Look at ${sitesOf(others)}.`),
      ];
    });
  });
  const unknown = named.filter((name) => found.get(name)?.length === 0);
  const unchecked = unknown.length > 0 ? [`${some(unknown, 5)}, which the plan's files do not declare`] : [];
  const byFile = files.filter((file) => !touched.some(({ path }) => path === file));
  return report(snapshot, { files, byFile, touched, findings, unchecked });
}

interface Parts {
  files: string[];
  /** Those of them of which nothing finer is known. */
  byFile: string[];
  touched: Touched[];
  findings: ImpactFinding[];
  unchecked: string[];
}

function report(snapshot: Snapshot, { files, byFile, touched, findings, unchecked }: Parts): ImpactReport {
  const reached = touched.slice(0, MOST.listed).map((one) => {
    const { uses, complete } = usesOf(snapshot, one);
    if (!complete) unchecked.push(`the uses of ${one.symbol.name} beyond ${MOST_SEARCHED} files`);
    const callers = uses.filter(({ inTest, certainty }) => !inTest && certainty !== "possible");
    return { ...one, callers, tests: testsOf(snapshot, one) };
  });
  if (touched.length > reached.length)
    unchecked.push(`who calls ${count(touched.length - reached.length, "more symbol")}`);
  const coarse = reachOf(snapshot.index, byFile);
  const outside = (uses: { path: string }[]) =>
    unique(uses.map(({ path }) => path))
      .filter((path) => !files.includes(path))
      .slice(0, MOST.files);
  const leftOut = unchecked.length > 0 ? [shorten(`${some(unchecked, 5)}.`, 1000)] : [];
  return {
    dependants: outside([...reached.flatMap(({ callers }) => callers), ...coarse.dependants]),
    tests: outside([...reached.flatMap(({ tests }) => tests), ...coarse.tests]),
    findings: [
      ...bounded(findings).sort((a, b) => Number(b.severity === "warning") - Number(a.severity === "warning")),
      ...historyFindings(snapshot.index, files),
      ...leftOut.map((body) => ({
        kind: "unchecked",
        severity: "note" as const,
        path: files[0] ?? "",
        title: "Not analysed",
        body,
      })),
    ],
    symbols: reached.map(({ path, symbol, change, callers, tests }) => ({
      path,
      name: symbol.name,
      change,
      callers: sitesOf(callers, MOST.callers),
      tests: sitesOf(tests, MOST.callers / 2),
    })),
  };
}
