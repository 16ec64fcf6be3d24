import type { ImpactReport } from "../protocol/codebase.ts";
import { type Companion, companionsOf, type Hotspot, hotspotsOf } from "./churn.ts";
import { unique } from "./collections.ts";
import { isTest } from "./coverage.ts";
import type { CodebaseIndex } from "./model.ts";
import { type CoveringTest, dependantsOf, filesAt, type Reached, testsFor } from "./queries.ts";
import { count, shorten, some } from "./text.ts";

const REACH_DEPTH = 3;
const LISTED = 25;
const MOST_FINDINGS = { caller: 10, signature: 8, contract: 8, dependant: 8, test: 4, companion: 3, hotspot: 3 };
const HOT = { rank: 10, commits: 5 };
const FAITHFUL = { share: 0.6, commits: 3 };

export interface ImpactFinding {
  kind: keyof typeof MOST_FINDINGS;
  /** Never critical: the index sees that a file could break, and only a reader can say that it will. */
  severity: "warning" | "note";
  title: string;
  body: string;
  path: string;
}

export interface Impact {
  /** The nearest few. */
  dependants: Reached[];
  tests: CoveringTest[];
  findings: ImpactFinding[];
}

/** The code and the tests that lie within a few imports of these files, nearest first. */
export function reachOf(index: CodebaseIndex, files: string[]): Pick<Impact, "dependants" | "tests"> {
  return {
    dependants: dependantsOf(index, files, REACH_DEPTH).filter(({ path }) => !isTest(index, path)),
    tests: testsFor(index, files).filter(({ path }) => !files.includes(path)),
  };
}

/** What usually changes with these files, and which of them are hot. */
export function historyFindings(index: CodebaseIndex, files: string[], said: ImpactFinding[] = []): ImpactFinding[] {
  const hotspots = hotspotsOf(index)
    .slice(0, HOT.rank)
    .filter(({ path, commits }) => files.includes(path) && commits >= HOT.commits);
  const companions = companionsOf(index, files).filter(
    ({ path, share, commits }) =>
      share >= FAITHFUL.share && commits >= FAITHFUL.commits && !said.some((finding) => finding.path === path),
  );
  return bounded([...companions.map(overlookedCompanion), ...hotspots.map(touchedHotspot)]);
}

/** All that a change to these files could overlook, whatever it changes in them. */
export function impactOf(index: CodebaseIndex, listed: string[]): Impact {
  const { files } = filesAt(index, listed);
  const { dependants, tests } = reachOf(index, files);
  const direct = bounded([
    ...dependants.filter(({ depth }) => depth === 1).map(overlookedDependant),
    ...tests.filter(({ depth }) => depth === 1).map(overlookedTest),
  ]);
  return {
    dependants: dependants.slice(0, LISTED),
    tests: tests.slice(0, LISTED),
    findings: [...direct, ...historyFindings(index, files, direct)],
  };
}

/** For a plan or a change of which only the files are known. Importing one of them is no reason for a warning. */
export function impactOfFiles(index: CodebaseIndex, listed: string[]): ImpactReport {
  const { files } = filesAt(index, listed);
  const { dependants, tests } = reachOf(index, files);
  const paths = (all: { path: string }[]) => all.slice(0, LISTED).map(({ path }) => path);
  return { dependants: paths(dependants), tests: paths(tests), findings: historyFindings(index, files) };
}

export const describeImpact = ({ dependants, tests, findings, symbols = [] }: ImpactReport): string =>
  [
    ...findings.map(({ severity, title, body }) => `- ${severity}: ${title}. ${body}`),
    `Dependants, nearest first: ${dependants.join(", ") || "none found"}`,
    `Other tests that cover it: ${tests.join(", ") || "none found"}`,
    ...symbols.map(
      ({ name, path, change, callers, tests }) =>
        `${name} in ${path} (${change})\n    Used at: ${callers || "none found"}\n    Tests: ${tests || "none found"}`,
    ),
  ].join("\n");

/** `brief` stands for a finding for which there is no room. Without it, its path does. */
export type Draft = ImpactFinding & { brief?: string };

/** The first few of each kind. The last of them says what was left out. */
export function bounded(drafts: Draft[]): ImpactFinding[] {
  return unique(drafts.map(({ kind }) => kind)).flatMap((kind) => {
    const all = drafts.filter((draft) => draft.kind === kind);
    const kept = all.slice(0, MOST_FINDINGS[kind]);
    const rest = unique(all.slice(kept.length).map(({ path, brief }) => brief ?? path));
    const likewise = rest.length > 0 ? ` Likewise: ${shorten(some(rest, all[0]?.brief ? 20 : 5), 4000)}.` : "";
    return kept.map(({ brief: _, ...finding }, position) => ({
      ...finding,
      title: shorten(finding.title, 200),
      body: shorten(finding.body, 2000) + (position === kept.length - 1 ? likewise : ""),
    }));
  });
}

const overlookedDependant = ({ path, via, names }: Reached): ImpactFinding => ({
  kind: "dependant",
  severity: "warning",
  path,
  title: `${path} depends on ${via} and is not part of the change`,
  body: `It ${names.length > 0 ? `uses ${some(names, 6)} from` : "imports"} ${via}. Include it if what it relies on changes.`,
});

const overlookedTest = ({ path, covers }: CoveringTest): ImpactFinding => ({
  kind: "test",
  severity: "warning",
  path,
  title: `${path} tests ${covers} and is not part of the change`,
  body: "Run it, and update it if the behaviour that it checks changes.",
});

const overlookedCompanion = (companion: Companion): ImpactFinding => ({
  kind: "companion",
  severity: "note",
  path: companion.path,
  title: `${companion.path} usually changes with ${companion.with}`,
  body: `They changed together in ${count(companion.commits, "recent commit")}. See whether it needs to this time.`,
});

const touchedHotspot = ({ path, commits }: Hotspot): ImpactFinding => ({
  kind: "hotspot",
  severity: "note",
  path,
  title: `${path} is a hotspot`,
  body: `${count(commits, "recent commit")} changed it, so conflicts and regressions are likelier here.`,
});
