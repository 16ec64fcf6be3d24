import { evaluate, fillIn, hasPlaceholder, PARTIAL, resolve, type Scope, truthOf, UNKNOWN } from "./expression.ts";
import { isWorkflowPath, type Job, Mapping, readWorkflow, type Workflow } from "./file.ts";
import { expandMatrix } from "./matrix.ts";
import { type PullSetting, type Trigger, triggersOf } from "./triggers.ts";

export const PYTHON_CHECKS = ["ruff", "pyright", "pytest"];

const MOST_NESTING = 4;
const LONGEST_NAME = 100;
const STATUS_CALL = /\b(always|success|failure|cancelled)\s*\(/i;

/** One check that a workflow puts on a pull request for one event, supposing that all its jobs pass. */
export interface PullJob {
  file: string;
  /** The job's key in `file`. The jobs of a called workflow have their caller's. */
  id: string;
  /** Its own key, in whichever workflow defines it. */
  innerId: string;
  /** The keys of all the jobs that it waits for, directly or not. */
  after: string[];
  event: string;
  /** As Actions shows it. What only a run can tell is left as a placeholder. */
  name: string;
  /** The name without those of its callers. */
  ownName: string;
  /** The name in `file`, which is what a skipped job shows. */
  written: string;
  /** False where it is skipped, and undefined where that depends on the run, for the reason in `doubt`. */
  runs: boolean | undefined;
  doubt?: string;
  paths?: string[];
  mayFail: boolean;
  /** The workflow in another repository that names and defines it. */
  remote?: string;
  steps: Job["steps"];
}

type Found = Omit<PullJob, "file" | "event" | "paths">;
type Files = Record<string, string>;

/** `files` holds the text of each workflow, by path. */
export function pullJobs(files: Files, setting: PullSetting = {}): PullJob[] {
  return Object.entries(files).flatMap(([file, text]) => {
    const workflow = isWorkflowPath(file) ? readWorkflow(text) : undefined;
    const ofTrigger = (given: Workflow, { event, github, doubt, paths }: Trigger) =>
      jobsOf(given, { files, scope: { github, inputs: {} }, depth: 0 }).map((job) => ({
        ...within({ runs: doubt ? undefined : true, doubt }, job),
        ...{ file, event, paths },
      }));
    return workflow ? triggersOf(workflow, setting).flatMap((trigger) => ofTrigger(workflow, trigger)) : [];
  });
}

interface Reading {
  files: Files;
  scope: Scope;
  depth: number;
}

type Chance = Pick<PullJob, "runs" | "doubt">;

function both(one: boolean | undefined, other: boolean | undefined): boolean | undefined {
  return one === false || other === false ? false : one && other;
}

function within(outer: Chance, job: Found): Found {
  return { ...job, runs: both(outer.runs, job.runs), doubt: outer.doubt ?? job.doubt };
}

function jobsOf({ jobs }: Workflow, reading: Reading): Found[] {
  const settled = new Map<string, Chance & { after: string[] }>();
  for (let before = -1; before < settled.size; ) {
    before = settled.size;
    for (const [id, job] of Object.entries(jobs)) {
      if (settled.has(id) || !job.needs.every((need) => settled.has(need))) continue;
      const after = [...new Set(job.needs.flatMap((need) => [need, ...(settled.get(need)?.after ?? [])]))];
      const earlier = new Map(after.map((need) => [need, settled.get(need)?.runs]));
      settled.set(id, { after, ...chanceOf(job, earlier, reading.scope) });
    }
  }
  return Object.entries(jobs).flatMap(([id, job]) => {
    const found = settled.get(id);
    if (!found) return [];
    return checksOf(id, job, reading).map((check) => ({
      ...within(found, check),
      id,
      written: job.name ?? id,
      after: found.after,
    }));
  });
}

/** A job is skipped along with any before it, unless its condition asks how they ended. */
function chanceOf(job: Job, earlier: Map<string, boolean | undefined>, scope: Scope): Chance {
  const success = [...earlier.values()].reduce(both, true);
  const resultOf = (ran?: boolean) => (ran === undefined ? UNKNOWN : ran ? "success" : "skipped");
  const needs = Object.fromEntries(job.needs.map((id) => [id, { ...PARTIAL, result: resultOf(earlier.get(id)) }]));
  const status = { always: true, cancelled: false, failure: false, success: success ?? UNKNOWN };
  const text = String(job.if ?? true).trim();
  const own = truthOf((hasPlaceholder(text) ? resolve : evaluate)(text, { ...scope, needs, status }));
  const runs = STATUS_CALL.test(text) ? own : both(success, own);
  if (runs !== undefined) return { runs };
  return { runs, doubt: own === undefined ? "its `if` depends on the run" : "it needs a job that may be skipped" };
}

function checksOf(id: string, job: Job, reading: Reading): Found[] {
  const { matrix } = job.strategy;
  const rows = matrix === undefined ? [{ values: {}, shown: [] }] : expandMatrix(resolve(matrix, reading.scope));
  return (rows ?? [{ values: UNKNOWN, shown: [UNKNOWN] }]).flatMap(({ values, shown }) => {
    const scope = { ...reading.scope, matrix: values };
    const written = job.name ?? id;
    const listed = shown.some((value) => typeof value === "symbol") ? `\${{ matrix }}` : shown.join(", ");
    const suffix = shown.length === 0 || /\$\{\{[^}]*\bmatrix\b/.test(written) ? "" : ` (${listed})`;
    const whole = (fillIn(written, scope).trim() || id) + suffix;
    const name = whole.length > LONGEST_NAME && suffix ? `${whole.slice(0, LONGEST_NAME - 3)}...` : whole;
    const steps = job.steps.map((step) => (step.run ? { ...step, run: fillIn(step.run, scope) } : step));
    const mayFail = resolve(job["continue-on-error"], scope) === true;
    const own: Found = { id, innerId: id, written, after: [], name, ownName: name, runs: true, mayFail, steps };
    if (!job.uses) return [own];
    return calledBy(job, own, { ...reading, scope }).map((inner) => ({ ...inner, name: `${name} / ${inner.name}` }));
  });
}

function calledBy({ uses = "", with: given }: Job, caller: Found, { files, scope, depth }: Reading): Found[] {
  const named = (name: string) => ({ ...caller, innerId: name, name, ownName: name });
  if (uses.includes("/python-checks.yml@")) return PYTHON_CHECKS.map(named);
  if (!/^[.$]\//.test(uses)) return [{ ...named(`\${{ job }}`), remote: uses }];
  const called = depth < MOST_NESTING ? readWorkflow(files[uses.slice(2)] ?? "") : undefined;
  if (!called?.on.workflow_call) return [];
  const declared = Object.entries(Mapping.catch({}).parse(called.on.workflow_call.inputs));
  const defaults = declared.map(([name, input]) => [name, Mapping.catch({}).parse(input).default ?? ""]);
  const inputs = resolve({ ...Object.fromEntries(defaults), ...given }, scope);
  return jobsOf(called, { files, scope: { github: scope.github, inputs }, depth: depth + 1 });
}
