import { closest, distance } from "fastest-levenshtein";
import { code } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { UNREADABLE } from "./parse.ts";

export interface CommandSpec {
  name: string;
  /** What must follow the name, if anything. */
  argument?: string;
  optional?: string;
  does: string;
}

export const COMMANDS: CommandSpec[] = [
  {
    name: "start",
    optional: "--route <name>] [goal",
    does: "Starts work on this issue, with your goal added to its text.",
  },
  { name: "approve", does: "Approves what Legion asked about: the requirements, or the pull request's head." },
  { name: "reject", argument: "why", does: "Sends the requirements or the change back, with your reason." },
  { name: "retry", does: "Tries again after an escalation, with every limit on attempts reset." },
  { name: "steer", argument: "text", does: "Passes your words to the worker that is running, or to the next one." },
  { name: "dismiss", argument: "id> <why", does: "Overrules one finding of the review." },
  { name: "accept", argument: "id> <why", does: "Lets through one weakening of the tests or checks." },
  {
    name: "route",
    argument: "name",
    does: "Takes a route named in the config, such as `quick`, in place of the pipeline.",
  },
  { name: "skip", argument: "step> <why", does: "Skips a step that is not required, for the present content." },
  { name: "cancel", does: "Stops the task and closes its pull request. The branch is kept." },
  { name: "pause", optional: "repo", does: "Lets running workers finish, and begins nothing new." },
  { name: "kill", optional: "repo", does: "The kill switch: cancels the runs too, and stops every merge." },
  { name: "resume", optional: "repo", does: "Undoes `pause` or `kill`." },
  { name: "budget", argument: "dollars", does: "Sets the issue's whole budget." },
  { name: "cost", optional: "repo", does: "Shows what was spent, by step and model." },
  { name: "review", does: "Gives this pull request, a person's too, the cross-model review." },
  { name: "fix", argument: "what", does: "Has a worker mend this pull request." },
  { name: "status", does: "Lists the repository's work in flight." },
  { name: "why", does: "Says where the task is, and why." },
  { name: "doctor", does: "Examines the installation, tries the keys, set-up and the tests, and says what to mend." },
  { name: "help", does: "Lists these commands." },
];

function usageOf({ name, argument, optional }: CommandSpec): string {
  return `\`/legion ${name}${argument ? ` <${argument}>` : ""}${optional ? ` [${optional}]` : ""}\``;
}

/** Phones turn two hyphens into a dash. */
export function startArguments(argument: string): { route?: string; goal?: string } {
  const [, route, rest = ""] = /^(?:(?:--|[–—])route[= ]+([\w-]+)\s*)?(.*)$/s.exec(argument) ?? [];
  const goal = rest.trim().replace(/^["“](.*)["”]$/s, "$1");
  return { route, goal: COURTESY.test(goal.slice(0, 200)) ? undefined : goal };
}

export function helpText(): string {
  return [
    "| Command | What it does |",
    "|---|---|",
    ...COMMANDS.map((spec) => `| ${usageOf(spec)} | ${spec.does} |`),
  ].join("\n");
}

/** Words that may follow a command without making it a sentence about that command. */
const COURTESY = /^(?:[^\p{L}\p{N}?]|please|pls|thanks|thank you|thx|lgtm|looks good|it|this|now)*$/iu;

/** Why a command cannot be taken as it was typed. */
export function mistakeIn({ name, argument, sameLine }: { name: string; argument: string; sameLine: string }) {
  if (name === UNREADABLE)
    return "Nothing was done: this comment is too long or too tangled to read. Give the command in a comment of its own.";
  const spec = COMMANDS.find((known) => known.name === name);
  if (!spec) {
    const nearest = closest(
      name,
      COMMANDS.map((known) => known.name),
    );
    const hint = distance(name, nearest) <= 3 ? `Did you mean \`/legion ${nearest}\`?` : "`/legion help` lists them.";
    return `There is no command ${code(clip(name, 40))}. ${hint}`;
  }
  const parts = spec.argument?.split("> <").length ?? 0;
  if (spec.argument)
    return argument.split(/\s+/).filter(Boolean).length >= parts ? undefined : `That needs more: ${usageOf(spec)}.`;
  // "/legion approve once CI is green" must not approve.
  if (name !== "approve" && name !== "cancel") return undefined;
  const plain = sameLine.length < 200 && COURTESY.test(sameLine);
  return plain ? undefined : `Nothing was done: put ${usageOf(spec)} on a line of its own.`;
}

/** The commands that must not lose to a merge, even when their webhook is late. */
export const OBJECTIONS = ["reject", "fix", "cancel", "pause", "kill"];
