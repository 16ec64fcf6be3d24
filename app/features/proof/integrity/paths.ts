import { posix } from "node:path";
import { languageOf } from "../../../../action/protocol/syntax/language.ts";

const TEST_NAMES = [
  /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/,
  /[._-](test|spec)\.[cm]?[jt]sx?$/,
  /(^|\/)__tests__\/[^/]*\.[cm]?[jt]sx?$/,
  /(^|\/)test[_-][^/]*\.(sh|rb)$|[._-]test\.sh$|\.bats$|(^|\/)tests?\/test[_-][^/]*\.[cm]?js$/,
  /_test\.(go|rb|exs|dart)$|_spec\.rb$|Tests?\.(java|kt|cs|php|swift)$/,
];
const TEST_SUPPORT = /(^|\/)(tests?|e2e|testdata|__(tests|mocks|snapshots|fixtures)__)\/|(^|\/)conftest\.py$/;

/** In the order in which the tools prefer them, where one folder has several. */
export const SETTINGS_NAMES = [
  /^\.ruff\.toml$/,
  /^(ruff\.toml|\.?pytest\.toml|pyrightconfig\.json|\.coveragerc|\.?mypy\.ini|\.flake8)$/,
  /^(\.?pytest\.ini|[tj]sconfig(\..+)?\.json|biome\.jsonc?|\.eslintignore)$/,
  /^(eslint|jest|vitest|playwright)\.config\.([cm]?[jt]s|json)$/,
  /^(vite\.config\.[cm]?[jt]s|\.(eslint|mocha|nyc|c8)rc(\.(c?js|jsonc?|ya?ml))?)$/,
  /^(pyproject\.toml|package\.json)$/,
  /^tox\.ini$/,
  /^setup\.cfg$/,
];

export { languageOf };

/** Named so that a test runner collects it. */
export const isTestFile = (path: string): boolean => TEST_NAMES.some((name) => name.test(path));

/** A test, or one of its helpers, fixtures or snapshots. */
export const belongsToTests = (path: string): boolean => isTestFile(path) || TEST_SUPPORT.test(path);

export const isSettingsFile = (path: string): boolean => SETTINGS_NAMES.some((name) => name.test(posix.basename(path)));

export const isIgnoreFile = (path: string): boolean => /(^|\/)\.(git)?ignore$/.test(path);

/** Python runs these as it starts, or finds them in place of the tool itself. */
export function runsBeforeTests(path: string): boolean {
  return /(^|\/)(site|user)customize(\.py|\/__init__\.py)$|^(src\/)?(_?pytest|unittest|ruff|pyright|mypy|coverage)(\.py|\/__(init|main)__\.py)$/.test(
    path,
  );
}

/** The folder of a path, then each one above it. The last is ".". */
export function foldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === "." || folder === path ? ["."] : [folder, ...foldersAbove(folder)];
}

/** Words without which a changed line of ordinary source cannot matter to any rule. */
const TELLING =
  /noqa|ignore|disable|pragma|nosec|no_type_check|@ts-|pyright|mypy|eslint|pytest|unittest|_exit|process\.(exit|env)|expect|assert\.|JEST|VITEST|nolint|SuppressWarnings|#!?\[allow|cfg!?\(.*test|testing\.Testing/i;

/** Whether the analysis needs this file's text. `patch` is absent where GitHub gives none. */
export function bearsOnChecks({ path, patch }: { path: string; patch?: string }): boolean {
  if (isSettingsFile(path) || isIgnoreFile(path) || runsBeforeTests(path) || isTestFile(path)) return true;
  if (path.endsWith(".pth")) return patch !== undefined;
  if (!languageOf(path)) return false;
  if (belongsToTests(path) || patch === undefined) return true;
  // Rust keeps tests beside the code, where any line can change one.
  if (path.endsWith(".rs") && patch !== "") return true;
  return patch.split("\n").some((line) => /^[+-]/.test(line) && TELLING.test(line));
}
