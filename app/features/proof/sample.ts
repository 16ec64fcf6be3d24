import { posix } from "node:path";
import type { Suite } from "../../../action/protocol/proof.ts";
import type { Config } from "../../engine/config.ts";
import { foldersAbove } from "./integrity/paths.ts";
import { planProof } from "./plan.ts";

const MOST_SUITES = 12;

const MOST_FILES = 20;

const MANIFEST = /(^|\/)(package\.json|pyproject\.toml|setup\.py|go\.mod|Cargo\.toml)$/;

/** Tests here are data, or need an installation or a service of their own. */
const APART = /(^|\/)(examples?|docs?|(__)?fixtures?(__)?|testdata|templates?|vendor|node_modules|e2e|benchmarks?)\//;

/** At most `most` of the items, from all over the list. */
const spread = <T>(items: T[], most: number) =>
  items.filter((_, index) => index % Math.ceil(items.length / most) === 0);

/** Some test files of each package, with the commands that `tdd` would give them. `found` counts them all. */
export function sampleTests(paths: string[], { tdd }: Config): { suites: Suite[]; found: number } {
  const suitesOf = (files: string[]) =>
    planProof(
      files.map((path) => ({ path, status: "changed", onlyMoved: false })),
      tdd,
    ).brief.suites;
  const all = suitesOf(paths).flatMap(({ tests }) => tests);
  // The default command says nothing about a project that has no tests yet.
  if (all.length === 0 && tdd.command !== "pytest")
    return { suites: [{ command: tdd.command, prepare: tdd.prepare, tests: [] }], found: 0 };

  const packages = new Set(paths.filter((path) => MANIFEST.test(path)).map(posix.dirname));
  const ordinary = all.filter((path) => !APART.test(path));
  const byPackage = new Map<string | undefined, string[]>();
  for (const path of ordinary.length > 0 ? ordinary : all) {
    const folder = foldersAbove(path).find((above) => packages.has(above));
    const files = byPackage.get(folder) ?? [];
    byPackage.set(folder, files);
    files.push(path);
  }
  const suites = spread([...byPackage.values()].flatMap(suitesOf), MOST_SUITES);
  return { suites: suites.map((suite) => ({ ...suite, tests: spread(suite.tests, MOST_FILES) })), found: all.length };
}
