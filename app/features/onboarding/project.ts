import { isWorkflowPath } from "../checks/workflows/file.ts";
import { ciJobs, inputsOf } from "./ci-steps.ts";
import { compiledToolchains } from "./compiled-projects.ts";
import { nodeToolchain } from "./node-project.ts";
import { PYTHON_MANIFEST, pythonToolchain } from "./python-project.ts";
import type { Project, Toolchain } from "./toolchain.ts";

export type { Toolchain };

/** What is known of a repository, whether from GitHub or from a folder. */
export interface Survey {
  paths: string[];
  /** The text of each path that `isTelling`. */
  files: Record<string, string>;
  /** The checks that passed on each of its latest merged pull requests. */
  reported: FoundCheck[];
  /** A checkout may not know it. */
  defaultBranch?: string;
}

export interface FoundCheck {
  name: string;
  app: string;
}

const TELLING = /^(package\.json|pnpm-(lock|workspace)\.yaml|(yarn|poetry)\.lock|tox\.ini|\.nvmrc|\.node-version)$/;

export function isTelling(path: string): boolean {
  return TELLING.test(path) || PYTHON_MANIFEST.test(path) || isWorkflowPath(path);
}

/** Those at the repository's root, Python first. */
export function toolchainsOf({ paths, files }: Survey): Toolchain[] {
  const jobs = ciJobs(Object.entries(files).flatMap(([path, text]) => (isWorkflowPath(path) ? text : [])));
  const project = { paths, files, jobs };
  const [first, ...others] = [pythonToolchain(project), nodeToolchain(project), ...compiledToolchains(project)].flatMap(
    (toolchain): Toolchain[] => (toolchain ? [toolchain] : []),
  );
  return first ? [{ ...first, setup: [...submodules(project), ...first.setup] }, ...others] : [];
}

/** Only where the project's CI fetches them too: others may be private, or of no use to the tests. */
function submodules({ paths, jobs }: Project): string[] {
  const fetched =
    inputsOf(jobs, "actions/checkout", "submodules").some((value) => value !== "false") ||
    jobs.some(({ commands }) => commands.some((one) => one.startsWith("git submodule update")));
  return fetched && paths.includes(".gitmodules") ? ["git submodule update --init --recursive"] : [];
}
