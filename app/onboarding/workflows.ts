import picomatch from "picomatch";
import { parseDocument } from "yaml";
import { z } from "zod";
import { CALLER_FILE } from "../github/workflow-runs.ts";
import { WORKFLOW } from "./project.ts";

export const CALLER_PATH = `.github/workflows/${CALLER_FILE}`;
export const PYTHON_CHECKS = ["ruff", "pyright", "pytest"];

const ALWAYS = /^(\$\{\{)?\s*(always\(\)|!\s*cancelled\(\))\s*(\}\})?$/;

const Mapping = z.record(z.string(), z.unknown());
const Names = z.union([z.string().transform((name) => [name]), z.array(z.coerce.string())]);

const Job = z.object({
  name: z.coerce.string().optional(),
  uses: z.string().optional(),
  if: z.unknown().optional(),
  needs: Names.catch([]),
  permissions: z.unknown().optional(),
  with: Mapping.catch({}),
  secrets: z.union([z.literal("inherit"), Mapping]).catch({}),
});

const Workflow = z.object({
  "run-name": z.string().catch(""),
  on: z.union([
    z.union([z.string(), z.array(z.string())]).transform((names) => Object.fromEntries([names].flat().map(bare))),
    z.record(z.string(), Mapping.catch({})),
  ]),
  permissions: z.unknown().optional(),
  jobs: z.record(z.string(), Job),
});
export type Workflow = z.infer<typeof Workflow>;

function bare(event: string): [string, Record<string, unknown>] {
  return [event, {}];
}

/** Undefined for what GitHub could not run either. */
export function readWorkflow(text: string): Workflow | undefined {
  const document = parseDocument(text);
  try {
    return document.errors.length > 0 ? undefined : Workflow.safeParse(document.toJS()).data;
  } catch {
    // An alias that leads nowhere is found only here.
    return undefined;
  }
}

/** The checks that every pull request gets. One that may be skipped could never be relied on to pass. */
export function declaredChecks(files: Record<string, string>, base?: string): string[] {
  const workflows = Object.entries(files).flatMap(([path, text]) => (WORKFLOW.test(path) && readWorkflow(text)) || []);
  const sure = workflows.filter((workflow) => runsForEveryPull(workflow, base));
  return [...new Set(sure.flatMap((workflow) => checksOf(workflow, files)))];
}

function runsForEveryPull({ on: { pull_request, push } }: Workflow, base: string | undefined): boolean {
  if (push && Object.keys(push).length === 0) return true;
  if (!pull_request || "paths" in pull_request || "paths-ignore" in pull_request) return false;
  if (base !== undefined && !takesBranch(pull_request, base)) return false;
  return [pull_request.types ?? "synchronize"].flat().includes("synchronize");
}

function takesBranch(filters: Record<string, unknown>, branch: string): boolean {
  const fits = (pattern: string) => pattern !== "" && picomatch.isMatch(branch, pattern, { dot: true });
  if (Names.safeParse(filters["branches-ignore"]).data?.some(fits)) return false;
  // The last pattern that fits decides, and one that begins with `!` excludes.
  const last = (Names.safeParse(filters.branches).data ?? ["**"]).findLast((name) => fits(name.replace(/^!/, "")));
  return last !== undefined && !last.startsWith("!");
}

/** A job is skipped along with any that it needs, unless its condition says otherwise. */
function jobsThatAlwaysRun(jobs: Workflow["jobs"]): Set<string> {
  const sure = new Set<string>();
  for (let before = -1; before < sure.size; ) {
    before = sure.size;
    for (const [id, job] of Object.entries(jobs)) {
      if (job.if === undefined ? job.needs.every((need) => sure.has(need)) : ALWAYS.test(String(job.if))) sure.add(id);
    }
  }
  return sure;
}

function checksOf({ jobs }: Workflow, files: Record<string, string>): string[] {
  const sure = jobsThatAlwaysRun(jobs);
  return Object.entries(jobs).flatMap(([id, job]) => {
    if (!sure.has(id)) return [];
    if (job.uses?.includes("/python-checks.yml@")) return PYTHON_CHECKS;
    if (job.uses) {
      const called = readWorkflow(files[job.uses.replace(/^\.\//, "")] ?? "");
      return called ? checksOf(called, {}) : [];
    }
    const name = withoutMatrix(job.name ?? id);
    return name.includes("${{") ? [] : [name];
  });
}

/** A required name stands for every job of its matrix. */
export function withoutMatrix(name: string): string {
  return name.replace(/ \(.*\)$/s, "");
}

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
