import { CALLER_FILE } from "../../github/workflow-runs.ts";

export const CALLER_PATH = `.github/workflows/${CALLER_FILE}`;
export const CHECKS_PATH = ".github/workflows/legion-checks.yml";

/** Calls Legion's reusable ruff, pyright and pytest jobs. */
export function pythonChecksWorkflow(source: string): string {
  const [repository, ref] = source.split("@");
  return `# Reports the checks ruff, pyright and pytest on each pull request.
name: Checks

on:
  pull_request:
  merge_group:

permissions: {}

jobs:
  checks:
    uses: ${repository}/.github/workflows/python-checks.yml@${ref}
    permissions:
      contents: read
`;
}
