import { z } from "zod";
import { type PipelineEntry, unknownAgent } from "../engine/config.ts";
import { splitEntry, stepOf, stepsOf } from "../engine/stages.ts";
import type { Policies, Step } from "../engine/step.ts";
import { nearest } from "../text/words.ts";

/** Reports unknown steps, wrong options, and an order in which the steps could not work. */
export function checkPipeline(
  pipeline: PipelineEntry[],
  { at, agents, features }: { at: string[]; agents: string[]; features: Policies },
  context: z.RefinementCtx,
): void {
  const steps = pipeline.map((entry) => stepOf(entry, features));
  const all = stepsOf(features);
  for (const [index, entry] of pipeline.entries()) {
    const report = (message: string, ...path: PropertyKey[]) =>
      context.addIssue({ code: "custom", path: [...at, index, ...path], message });
    const { name, given } = splitEntry(entry);
    const step = steps[index];
    const nested = typeof entry !== "string" && !("step" in entry);
    if (nested && Object.keys(entry).length > 1) {
      report(`Indent the options under \`${name}:\`, or write \`step: ${name}\` beside them.`);
    } else if (!step) {
      const names = all.map((known) => known.name);
      report(`There is no step \`${name}\`.${nearest(name, names)} A step of your own needs a \`skill\`.`);
    } else {
      const around = { all, before: steps.slice(0, index), after: steps.slice(index + 1) };
      for (const issue of optionIssues(step, given)) {
        const path = [...at, index, ...(nested ? [name] : []), ...issue.path];
        context.addIssue({ ...issue, message: issue.message || undefined, path });
      }
      const problem =
        orderProblem(step, around) ??
        returnProblem(given, around.before) ??
        skipProblem(step, given) ??
        agentProblem(given, agents);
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

function orderProblem(
  step: Step,
  { all, before, after }: { all: Step[]; before: Steps; after: Steps },
): string | undefined {
  if (before.some((other) => other?.name === step.name))
    return `The step \`${step.name}\` is listed twice. Remove one.`;
  const taken = [...(step.needs ?? []), ...(step.uses ?? []), ...(step.consults ?? [])];
  const late = after.find((other) => other?.provides && taken.includes(other.provides));
  if (late) return `The step \`${step.name}\` must come after \`${late.name}\`, whose ${late.provides} it works on.`;
  const lacking = step.needs?.find((need) => !before.some((other) => other?.provides === need));
  const provider = all.find((other) => lacking && other.provides === lacking);
  if (provider) return `The step \`${step.name}\` needs \`${provider.name}\` before it, for the ${lacking}.`;
  if (step.last && after.length > 0)
    return `The step \`${step.name}\` must be the last: what follows could not stop it.`;
  return undefined;
}

function returnProblem(given: unknown, before: Steps): string | undefined {
  const target = z.object({ back_to: z.string() }).safeParse(given).data?.back_to;
  const workers = before.flatMap((step) => (step?.seats && step.provides && !step.needs ? [step.name] : []));
  if (target === undefined || workers.includes(target)) return undefined;
  return `\`back_to\` must name an earlier step that makes something.${nearest(target, workers)}`;
}

function skipProblem({ name, essential, last }: Step, given: unknown): string | undefined {
  const loosened = z
    .union([z.object({ skip_if: z.union([z.string(), z.literal(true)]) }), z.object({ required: z.literal(false) })])
    .safeParse(given).success;
  return (essential || last) && loosened
    ? `The step \`${name}\` cannot be skipped. To do without it, take it out.`
    : undefined;
}

function agentProblem(given: unknown, agents: string[]): string | undefined {
  return unknownAgent(z.object({ skill: z.string(), agent: z.string() }).safeParse(given).data?.agent, agents);
}
