import { parseDocument } from "yaml";
import { z } from "zod";

export const Mapping = z.record(z.string(), z.unknown());
export const Names = z.union([z.string().transform((name) => [name]), z.array(z.coerce.string())]);

const Step = z.object({
  run: z.coerce.string().optional(),
  uses: z.string().optional(),
  "working-directory": z.string().optional(),
});

const Defaults = z
  .object({ run: Step.pick({ "working-directory": true }) })
  .optional()
  .catch(undefined);

const Job = z.object({
  defaults: Defaults,
  name: z.coerce.string().optional(),
  uses: z.string().optional(),
  if: z.unknown().optional(),
  needs: Names.catch([]),
  strategy: z.object({ matrix: z.unknown().optional() }).catch({}),
  "continue-on-error": z.unknown().optional(),
  steps: z.array(Step).catch([]),
  permissions: z.unknown().optional(),
  with: Mapping.catch({}),
  secrets: z.union([z.literal("inherit"), Mapping]).catch({}),
});
export type Job = z.infer<typeof Job>;

const WorkflowFile = z.object({
  defaults: Defaults,
  "run-name": z.string().catch(""),
  on: z.union([
    z.union([z.string(), z.array(z.string())]).transform((names) => Object.fromEntries([names].flat().map(bare))),
    z.record(z.string(), Mapping.catch({})),
  ]),
  permissions: z.unknown().optional(),
  jobs: z.record(z.string(), Job),
});

/** Each script is given the folder that it runs in. */
const Workflow = WorkflowFile.transform((workflow) => {
  for (const job of Object.values(workflow.jobs))
    job.steps = job.steps.map((step) =>
      step.run ? { ...workflow.defaults?.run, ...job.defaults?.run, ...step } : step,
    );
  return workflow;
});
export type Workflow = z.infer<typeof Workflow>;

function bare(event: string): [string, Record<string, unknown>] {
  return [event, {}];
}

export function isWorkflowPath(path: string): boolean {
  return /^\.github\/workflows\/[^/]+\.ya?ml$/.test(path);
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
