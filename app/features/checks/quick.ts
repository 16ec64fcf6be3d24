import type { QuickCheck } from "../../../action/protocol/checks.ts";
import type { PullJob } from "./workflows/jobs.ts";

const MOST = 6;

/** The project's own programs come first on the worker's `PATH`, where these would download or install. */
const LAUNCHER = /^(?:npx|pnpm exec|uv run|poetry run|python3? -m) (?!-)/;
const PROGRAM = /^(?:ruff check|flake8|mypy|pyright|tsc|eslint|biome (?:check|ci|lint))(?: |$)/;
const SCRIPT = /^(?:npm run|pnpm(?: run)?|yarn(?: run)?) (?:lint|types|type-?check)$/;
/** Variables, pipes and the like need the rest of the job. */
const PLAIN = /^[\w ./=:,@*-]+$/;

/** The linters and type checkers among these jobs' steps, where they can be run on their own. */
export function quickChecksOf(jobs: Pick<PullJob, "steps">[]): QuickCheck[] {
  const found = jobs
    .flatMap(({ steps }) => steps)
    .flatMap(({ run = "", "working-directory": directory }) => {
      if (/\b(?:cd|pushd|if|for|set \+e)\s|\\\n/.test(run) || (directory && !PLAIN.test(directory))) return [];
      return run
        .split(/\n|&&/)
        .map((line) => line.trim().replace(LAUNCHER, ""))
        .filter((line) => PLAIN.test(line) && (PROGRAM.test(line) || SCRIPT.test(line)))
        .map((line) => ({ run: line, directory }));
    });
  return [...new Map(found.map((check) => [JSON.stringify(check), check])).values()].slice(0, MOST);
}
