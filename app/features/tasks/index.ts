import type { StepSummary } from "../../engine/verdict.ts";
import { branchTip } from "../../github/repository.ts";
import { handToTask } from "../../runtime/commands/receive.ts";
import { COURTESY, commandsOf, helpText } from "../../runtime/commands/usage.ts";
import type { Feature, Given } from "../../runtime/feature.ts";
import { startWork } from "../../runtime/inbox/start.ts";
import type { Services } from "../../runtime/services.ts";
import { trackerFor } from "../../runtime/trackers.ts";
import { headline } from "../../runtime/visit/wording.ts";
import { openTasks, type Task, verdictShown } from "../../store/tasks.ts";
import { code, inertLine } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { visibleText } from "../../text/visible.ts";
import { count, nearest, paragraphs } from "../../text/words.ts";
import type { Service } from "../../trackers/tracker.ts";
import { holdForBase, noSuchBranch, withBase } from "./base.ts";

/** Phones turn two hyphens into a dash, and people put a branch's name in backticks. */
const START_OPTION = /^(?:--|[–—])(route|base)(?:[= ]+`?([^\s`]+)`?|$)\s*/;

export function startArguments(argument: string): { route?: string; base?: string; goal?: string } {
  const options: Record<string, string> = {};
  let rest = argument;
  for (let found = START_OPTION.exec(rest); found; found = START_OPTION.exec(rest)) {
    options[found[1] ?? ""] = found[2] ?? "";
    rest = rest.slice(found[0].length);
  }
  const goal = rest.trim().replace(/^["“](.*)["”]$/s, "$1");
  const route = options.route?.replace(/[^\w-].*/, "") || undefined;
  return { route, base: options.base, goal: COURTESY.test(goal.slice(0, 200)) ? undefined : goal };
}

function skipProblem(name: string, steps: StepSummary[]): string | undefined {
  const step = steps.find((known) => known.name === name);
  const names = steps.map((known) => known.name);
  if (!step) return `There is no step ${code(clip(name, 50))}.${nearest(name, names)}`;
  return step.required ? `The step \`${name}\` is required. Only the config can change that.` : undefined;
}

async function status({ db }: Services, { origin }: Given): Promise<string> {
  return workInFlight(await openTasks(db, { repo_id: origin.repo_id }), origin.service);
}

/** For `/legion status`. A title, and a link that may hold it, are shown only in the task's own tracker. */
export function workInFlight(tasks: Task[], audience: Service): string {
  if (tasks.length === 0) return "No task is in flight in this repository.";
  const rows = tasks.slice(0, 100).map(({ view, service }) => {
    const { issue } = view;
    const standing = verdictShown(view);
    const key = inertLine(issue?.key ?? "new");
    const name = service === audience ? `[${key}](${issue?.url}) ${inertLine(clip(issue?.title ?? "", 80))}` : key;
    return `| ${name} | ${standing ? headline(standing) : "starting"} |`;
  });
  return paragraphs(
    `### ${count(tasks.length, "task")} in flight`,
    ["| Task | Status |", "|---|---|", ...rows].join("\n"),
  );
}

async function start(services: Services, { origin, comment, argument, by }: Given): Promise<string | undefined> {
  if (origin.onPull) return "Work starts from an issue or a ticket. Say `/legion start` there.";
  const tracker = trackerFor(services, origin.api, origin);
  if (!(await tracker.read())?.open) return "Reopen this first: it is closed.";
  const fact = { kind: "start", trigger: "command", by, ...startArguments(visibleText(argument)) } as const;
  if (fact.base === "") return "Name the branch, as in `/legion start --base release/2.x`.";
  // A ticket that could go to several repositories has none to look in yet.
  if (fact.base && (origin.choices?.length ?? 0) < 2 && !(await branchTip(origin.api, fact.base)))
    return noSuchBranch(clip(fact.base, 100));
  await startWork(services, origin, { trigger: `comment:${comment.id}`, fact });
  await tracker.react(comment.id, "accepted");
  return undefined;
}

const always = () => true;

/** Starting, steering, stopping and asking about a task. */
export const tasks: Feature = {
  name: "tasks",
  onWorld: withBase,
  hold: holdForBase,
  commands: [
    {
      name: "start",
      options: ["--route <name>", "--base <branch>", "goal"],
      help: "Starts work on this issue, with your goal added to its text.",
      // A route may leave out an approval, so picking one is an approver's right.
      forStarters: (argument) => startArguments(visibleText(argument)).route === undefined,
      run: start,
    },
    { name: "retry", help: "Tries again after an escalation, with every limit on attempts reset.", run: handToTask },
    {
      name: "steer",
      needs: ["text"],
      help: "Passes your words to the worker that is running, or to the next one.",
      objects: true,
      forStarters: always,
      run: handToTask,
    },
    {
      name: "skip",
      needs: ["step", "why"],
      help: "Skips a step that is not required, for the present content.",
      run: handToTask,
      answer: ({ argument }, { task }) => skipProblem(argument.split(/\s/)[0] ?? "", task.view.steps ?? []),
    },
    {
      name: "cancel",
      help: "Stops the task and closes its pull request. The branch is kept.",
      alone: true,
      objects: true,
      evenIf: ["cancelled"],
      run: handToTask,
    },
    { name: "status", help: "Lists the repository's work in flight.", needsRepository: true, run: status },
    {
      name: "why",
      help: "Says where the task is, and why.",
      forStarters: always,
      evenIf: ["merged", "finished", "cancelled"],
      run: handToTask,
      answer: (_command, { standing }) => standing,
    },
    {
      name: "help",
      help: "Lists these commands.",
      forStarters: always,
      run: async (services) => helpText(commandsOf(services)),
    },
  ],
};
