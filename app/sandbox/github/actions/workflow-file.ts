import { createHash } from "node:crypto";
import { parseDocument } from "yaml";
import { z } from "zod";
import { Refusal } from "../replies.ts";
import type { Repo, Run } from "../state.ts";

export const InputValue = z.union([z.string(), z.number(), z.boolean()]).transform(String);

const Input = z.object({ required: z.boolean().optional(), default: InputValue.optional() });
const Trigger = z.object({ inputs: z.record(z.string(), Input.nullable()).nullish() }).nullable();
const Concurrency = z.union([
  z.string().transform((group) => ({ group, "cancel-in-progress": false, queue: undefined })),
  z.object({ group: z.string(), "cancel-in-progress": z.unknown().optional(), queue: z.string().optional() }),
]);
const Job = z.object({ name: z.string().optional(), uses: z.string().optional(), concurrency: Concurrency.optional() });

const WorkflowFile = z.object({
  name: z.string().optional(),
  "run-name": z.string().optional(),
  on: z.union([
    z.union([z.string(), z.array(z.string())]).transform((names) => ({
      workflow_dispatch: [names].flat().includes("workflow_dispatch") ? null : undefined,
    })),
    z.object({ workflow_dispatch: Trigger.optional() }),
  ]),
  concurrency: Concurrency.optional(),
  jobs: z.record(z.string(), Job).default({}),
});
export type WorkflowFile = z.infer<typeof WorkflowFile>;

export function parseWorkflow(text: string): WorkflowFile | undefined {
  const document = parseDocument(text);
  return document.errors.length > 0 ? undefined : WorkflowFile.safeParse(document.toJS()).data;
}

/** The inputs with their defaults, or the 422 that GitHub gives. */
export function resolveInputs(file: WorkflowFile, given: Record<string, string>): Record<string, string> {
  const declared = file.on.workflow_dispatch?.inputs ?? {};
  const unexpected = Object.keys(given).filter((name) => !Object.hasOwn(declared, name));
  if (unexpected.length > 0) throw new Refusal(422, `Unexpected inputs provided: ${JSON.stringify(unexpected)}`);
  if (Object.keys(given).length > 25 || JSON.stringify(given).length > 65_535)
    throw new Refusal(422, "inputs are too large.");
  const entries = Object.entries(declared).map(([name, input]) => {
    const value = given[name] ?? input?.default;
    if (input?.required && !value) throw new Refusal(422, `Required input '${name}' not provided`);
    return [name, value ?? ""];
  });
  return Object.fromEntries(entries);
}

/** Fills in expressions made of context names, quoted text and `||`. Any other is left empty. */
export function interpolate(template: string, context: Map<string, string>): string {
  const evaluate = (term: string) =>
    /^'(.*)'$/.exec(term)?.[1] ?? context.get(term.replace("github.event.inputs", "inputs"));
  return template.replace(
    /\$\{\{(.*?)\}\}/gs,
    (_, expression: string) =>
      expression
        .split("||")
        .map((term) => evaluate(term.trim()))
        .find(Boolean) ?? "",
  );
}

/** The workflow whose code a job runs: the caller's `uses`, with its ref spelled out. */
export function calledWorkflow(repo: Repo, run: Run): { ref: string; sha: string } {
  const uses = run.dispatch?.uses ?? `./${run.workflow.path}`;
  if (/^[.$]\//.test(uses))
    return { ref: `${repo.fullName}${uses.slice(1)}@refs/heads/${run.branch}`, sha: run.checkout };
  const [path, version = ""] = uses.split("@");
  if (/^[0-9a-f]{40}$/.test(version)) return { ref: uses, sha: version };
  // The other repository is not here, so a name like v1 is taken for a tag, and the sha is made up from the name.
  const full = version.startsWith("refs/") ? version : `refs/${/^v?\d/.test(version) ? "tags" : "heads"}/${version}`;
  return { ref: `${path}@${full}`, sha: createHash("sha1").update(uses).digest("hex") };
}
