import { type Companion, companionsOf, type Hotspot, hotspotsOf } from "./churn.ts";
import { isTest } from "./coverage.ts";
import type { CodebaseIndex } from "./model.ts";
import { type CoveringTest, dependantsOf, filesAt, type Reached, testsFor } from "./queries.ts";
import { count, shorten, some } from "./text.ts";

const REACH_DEPTH = 3;
const LISTED = 25;
const MOST_FINDINGS = { dependant: 8, test: 4, companion: 3, hotspot: 3 };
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

/** What changing these files reaches, and what the list overlooks. To judge a deletion, use the index from before it. */
export function impactOf(index: CodebaseIndex, listed: string[]): Impact {
  const { files } = filesAt(index, listed);
  const given = new Set(files);
  const dependants = dependantsOf(index, files, REACH_DEPTH).filter(({ path }) => !isTest(index, path));
  const tests = testsFor(index, files).filter(({ path }) => !given.has(path));
  const hotspots = hotspotsOf(index)
    .slice(0, HOT.rank)
    .filter(({ path, commits }) => given.has(path) && commits >= HOT.commits);

  const direct = [
    ...bounded(dependants.filter(({ depth }) => depth === 1).map(overlookedDependant)),
    ...bounded(tests.filter(({ depth }) => depth === 1).map(overlookedTest)),
  ];
  const companions = companionsOf(index, files).filter(
    ({ path, share, commits }) =>
      share >= FAITHFUL.share && commits >= FAITHFUL.commits && !direct.some((finding) => finding.path === path),
  );
  return {
    dependants: dependants.slice(0, LISTED),
    tests: tests.slice(0, LISTED),
    findings: [...direct, ...bounded(companions.map(overlookedCompanion)), ...bounded(hotspots.map(touchedHotspot))],
  };
}

/** The first few of one kind. The last of them says what was left out. */
function bounded(findings: ImpactFinding[]): ImpactFinding[] {
  const kept = findings.filter(({ kind }, position) => position < MOST_FINDINGS[kind]);
  const rest = findings.slice(kept.length).map(({ path }) => path);
  return kept.map((finding, position) => ({
    ...finding,
    title: shorten(finding.title, 200),
    body: finding.body + (rest.length > 0 && position === kept.length - 1 ? ` Likewise: ${some(rest, 5)}.` : ""),
  }));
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
