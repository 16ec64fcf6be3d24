import { z } from "zod";
import { splitEntry, stepNamed } from "../pipeline/stages.ts";
import type { Step } from "../pipeline/step.ts";
import { STEPS } from "../pipeline/steps/index.ts";
import type { PipelineEntry } from "./schema.ts";
import { nearest } from "./suggest.ts";

/** Reports unknown steps, wrong options, and an order in which the steps could not work. */
export function checkPipeline(pipeline: PipelineEntry[], context: z.RefinementCtx): void {
  const steps = pipeline.map((entry) => stepNamed(splitEntry(entry).name));
  for (const [index, entry] of pipeline.entries()) {
    const report = (message: string, ...path: PropertyKey[]) =>
      context.addIssue({ code: "custom", path: ["pipeline", index, ...path], message });
    const { name, given } = splitEntry(entry);
    const step = steps[index];
    const nested = typeof entry !== "string" && !("step" in entry);
    if (nested && Object.keys(entry).length > 1) {
      report(`Indent the options under \`${name}:\`, or write \`step: ${name}\` beside them.`);
    } else if (!step) {
      const names = STEPS.map((known) => known.name);
      report(`There is no step \`${name}\`.${nearest(name, names)}`);
    } else {
      const around = { before: steps.slice(0, index), after: steps.slice(index + 1) };
      for (const issue of optionIssues(step, given)) {
        const path = ["pipeline", index, ...(nested ? [name] : []), ...issue.path];
        context.addIssue({ ...issue, message: issue.message || undefined, path });
      }
      const problem = orderProblem(step, around) ?? returnProblem(given, around.before);
      // A misspelt step would make its neighbours look wrong too.
      if (problem && steps.every(Boolean)) report(problem);
    }
  }
}

function optionIssues(step: Step, given: unknown): z.core.$ZodIssue[] {
  const known = step.options instanceof z.ZodObject ? Object.keys(step.options.shape) : [];
  return (step.options.safeParse(given, { reportInput: true }).error?.issues ?? []).flatMap((issue) => {
    if (issue.code !== "unrecognized_keys") return [{ ...issue, message: "" }];
    return issue.keys.map((key): z.core.$ZodIssue => {
      const message = `The step \`${step.name}\` has no option \`${key}\`.${nearest(key, known)}`;
      return { code: "custom", message, path: [key] };
    });
  });
}

type Steps = (Step | undefined)[];

function orderProblem(step: Step, { before, after }: { before: Steps; after: Steps }): string | undefined {
  if (before.includes(step)) return `The step \`${step.name}\` is listed twice. Remove one.`;
  const taken = [...(step.needs ?? []), ...(step.uses ?? [])];
  const late = after.find((other) => other?.provides && taken.includes(other.provides));
  if (late) return `The step \`${step.name}\` must come after \`${late.name}\`, whose ${late.provides} it works on.`;
  const lacking = step.needs?.find((need) => !before.some((other) => other?.provides === need));
  const provider = STEPS.find((other) => lacking && other.provides === lacking);
  if (provider) return `The step \`${step.name}\` needs \`${provider.name}\` before it, for the ${lacking}.`;
  if (step.last && after.length > 0)
    return `The step \`${step.name}\` must be the last: what follows could not stop it.`;
  return undefined;
}

function returnProblem(given: unknown, before: Steps): string | undefined {
  const target = z.object({ back_to: z.string() }).safeParse(given).data?.back_to;
  const workers = before.flatMap((step) => (step?.seats && step.provides && !step.returns ? [step.name] : []));
  if (target === undefined || workers.includes(target)) return undefined;
  return `\`back_to\` must name an earlier step that makes something.${nearest(target, workers)}`;
}
