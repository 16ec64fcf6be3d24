import { parse } from "yaml";
import { z } from "zod";

const Mapping = z.record(z.string(), z.unknown()).catch({});
const Step = z.object({ run: z.string().catch(""), uses: z.string().catch(""), with: Mapping });
const Job = z.object({ steps: z.array(Step).catch([]), strategy: z.unknown().optional() });
const Workflow = z.object({ jobs: z.record(z.string(), Job.catch({ steps: [] })) });

/** How a job of the project's own CI installs and tests. */
export interface CiJob extends z.infer<typeof Job> {
  /** Each simple command of its steps, in order. */
  commands: string[];
}

export function ciJobs(workflows: string[]): CiJob[] {
  return workflows.flatMap(jobsIn).map((job) => ({
    ...job,
    commands: job.steps.flatMap(({ run }) => run.replaceAll("\\\n", " ").split(/\n|&&|;/)).map((one) => one.trim()),
  }));
}

function jobsIn(text: string): z.infer<typeof Job>[] {
  try {
    // As text, Python 3.10 does not become 3.1.
    return Object.values(Workflow.parse(parse(text, { schema: "failsafe", logLevel: "error" })).jobs);
  } catch {
    return [];
  }
}

/** What the jobs give as this input to an action whose name begins like this. */
export function inputsOf(jobs: CiJob[], action: string, input: string): string[] {
  const steps = jobs.flatMap((job) => job.steps).filter(({ uses }) => uses.startsWith(action));
  return steps.flatMap((step) => z.string().safeParse(step.with[input]).data ?? []);
}

/** The flags that fit `pattern` in the first command that fits `command`, preferring a job that runs tests. */
export function flagsOf(jobs: CiJob[], command: RegExp, pattern: RegExp): string[] {
  const found = [...jobs.filter(runsTests), ...jobs].flatMap((job) => job.commands).find((one) => command.test(one));
  return found?.match(pattern) ?? [];
}

export const isTestCommand = (command: string) => /\b(pytest|vitest|jest|tox|nox)\b|\stest(\s|:|$)/.test(command);

export const runsTests = ({ commands }: CiJob) => commands.some(isTestCommand);
