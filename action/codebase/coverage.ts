import { entry, once } from "./collections.ts";
import { needsOf } from "./graph.ts";
import { linked } from "./link.ts";
import type { CodebaseIndex } from "./model.ts";
import { folderOf, nameOf } from "./paths.ts";

/** In a tangled project every test reaches every file, so only the nearest indirect ones are kept. */
const NEAREST_TESTS = 25;
const TEST_NAME = /^(?:test[_-](.+?)|(.+?)(?:[._-](?:tests?|spec)|Tests?|Spec))\.\w+$/;
const OTHER_CODE = /\.(?:go|rs|rb|java|kt|scala|cs|php|swift|c|cc|cpp|exs?|dart|lua|sh)$/;

export function isTest(index: CodebaseIndex, path: string): boolean {
  const module = linked(index).modules.get(path);
  return module ? module.language.isTest(path, module.facts) : OTHER_CODE.test(path) && TEST_NAME.test(nameOf(path));
}

/** For each file, the tests that cover it and how many imports away each is, nearest first. */
export const coverageOf = once((index: CodebaseIndex) => {
  const coverage = new Map<string, Map<string, number>>();
  const tests = index.paths.filter((path) => isTest(index, path));
  for (const [path, { language, facts }] of linked(index).modules)
    if (language.keepsTestsInside && facts.hasTests) coverage.set(path, new Map([[path, 1]]));
  if (tests.length === 0) return coverage;
  for (const [path, test] of namesakes(index, tests)) entry(coverage, path, () => new Map()).set(test, 1);

  let frontier = new Map(tests.map((test) => [test, [test]]));
  for (let distance = 1; frontier.size > 0; distance++) {
    const next = new Map<string, string[]>();
    for (const [from, arriving] of frontier) {
      for (const path of needsOf(index, from).keys()) {
        const covering = entry(coverage, path, () => new Map());
        for (const test of arriving) {
          if (distance > 1 && covering.size >= NEAREST_TESTS) break;
          if (test === path || (distance > 1 && covering.has(test))) continue;
          covering.set(test, distance);
          entry(next, path, () => []).push(test);
        }
      }
    }
    frontier = next;
  }
  return coverage;
});

/** Pairs `cart.go` with `cart_test.go`: the one beside it, or else the only file of that name. */
function namesakes(index: CodebaseIndex, tests: string[]): [path: string, test: string][] {
  const byName = new Map<string, string[]>();
  for (const path of index.paths) entry(byName, nameOf(path), () => []).push(path);
  return tests.flatMap((test): [string, string][] => {
    const [, after, before] = TEST_NAME.exec(nameOf(test)) ?? [];
    const candidates = byName.get(`${after ?? before}${test.slice(test.lastIndexOf("."))}`) ?? [];
    const path = candidates.length === 1 ? candidates[0] : candidates.find((it) => folderOf(it) === folderOf(test));
    return path ? [[path, test]] : [];
  });
}
