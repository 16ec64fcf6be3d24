import { Requirements } from "../../action/protocol/results.ts";
import { isLessonPath } from "./commits.ts";
import type { TaskFacts } from "./expression.ts";
import { holds } from "./expression.ts";
import type { Run, RunRequest } from "./run.ts";
import type { StepContext, TaskContext } from "./step.ts";
import type { Handoff } from "./verdict.ts";

/** The change's own files, lessons aside. Undefined while there is no change, or it is too large to list. */
export function changedFiles({ config, head, see }: TaskContext): { path: string; lines: number }[] | undefined {
  return head ? see("diff")?.filter(({ path }) => !isLessonPath(path, config.codebase.lessons_folder)) : undefined;
}

/** Looks facts up for an expression. Without `requirements`, nothing that a model has said is known. */
export function factsOf(context: StepContext, requirements: Handoff | undefined, role = "") {
  return (name: keyof TaskFacts): TaskFacts[keyof TaskFacts] | undefined => {
    const said = () => Requirements.safeParse(requirements?.value).data;
    const expected = () => (said()?.files?.length ? said()?.files : undefined);
    const paths = () => (context.head ? changedFiles(context)?.map(({ path }) => path) : expected());
    const facts: { [Name in keyof TaskFacts]: () => TaskFacts[Name] | undefined } = {
      title: () => context.issue.title,
      labels: () => context.issue.labels,
      paths,
      files: () => paths()?.length,
      diff_lines: () => changedFiles(context)?.reduce((sum, { lines }) => sum + lines, 0),
      criteria: () => said()?.criteria.length,
      expected_paths: expected,
      expected_files: () => expected()?.length,
      hint: () => said() && (said()?.route?.runner ?? ""),
      role: () => role,
    };
    return facts[name]();
  };
}

/** The first rule that fits. Undefined stands for the default runner, to which a run that no runner took falls back. */
export function runnerFor(context: StepContext, role: string, attempts: Run[]): RunRequest["runner"] {
  if (attempts.some(({ failure }) => failure?.kind === "no-runner")) return undefined;
  const facts = factsOf(context, context.requirements, role);
  const rule = context.config.runners.find((candidate) => holds(candidate.if, facts));
  return rule && { label: rule.label, fallbackMinutes: rule.fallback ? rule.wait_minutes : undefined };
}
