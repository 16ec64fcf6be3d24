import type { Escalation } from "../protocol/results.ts";
import { type Activity, type Alarm, clip, editedPaths, quote, remember } from "./activity.ts";
import { runsCode } from "./commands.ts";
import { planItems } from "./loops.ts";

const FILES = 40;
const RECENT = 8;
const OUTPUT_CHARACTERS = 2000;

const list = (lines: string[]) => lines.map((line) => `- ${line}`).join("\n");

/** A bounded record of the run, from which the watchdog briefs whoever takes over. */
export class Journal {
  readonly #files = new Map<string, true>();
  #commands: string[] = [];
  #notes: string[] = [];
  #warnings: string[] = [];
  #plan: ReturnType<typeof planItems> = [];
  #failure: { command: string; output: string } | undefined;

  record(activity: Activity): void {
    for (const path of editedPaths(activity)) remember(this.#files, [clip(path, 300), true], FILES);
    if (activity.type === "text" && activity.text.trim()) {
      this.#notes = [...this.#notes, clip(activity.text.trim(), 500)].slice(-RECENT);
    }
    if (activity.type === "tool" && activity.kind === "plan") {
      const items = planItems(activity.input);
      if (items.length > 0) this.#plan = items;
    }
    if (activity.type !== "finished" || !activity.call.command || !runsCode(activity.call.command)) return;
    const command = quote(activity.call.command);
    this.#commands = [...this.#commands, `${command} ${activity.failed ? "failed" : "succeeded"}`].slice(-RECENT);
    if (activity.failed) this.#failure = { command, output: activity.output.slice(-OUTPUT_CHARACTERS) };
    else if (this.#failure?.command === command) this.#failure = undefined;
  }

  warned({ saw }: Alarm): void {
    this.#warnings = [...this.#warnings, saw].slice(-RECENT);
  }

  handoff({ saw, advice }: Alarm): string {
    const sections = [
      ["Why the session was stopped", `${saw} ${advice}`],
      ["Earlier warnings", list(this.#warnings)],
      ["Files edited most recently", list([...this.#files.keys()])],
      ["Its plan", list(this.#plan.map(({ text, done }) => `[${done ? "x" : " "}] ${text}`))],
      ["Its last commands", list(this.#commands)],
      ["The last failure", this.#failure && `${this.#failure.command}\n${this.#failure.output}`],
      ["Its last remarks, which may be mistaken", list(this.#notes)],
    ];
    return sections.flatMap(([title, body]) => (body ? [`${title}:\n${body}`] : [])).join("\n\n");
  }

  escalation({ saw }: Alarm, { restarted }: { restarted: boolean }): Escalation {
    const steps = (done: boolean) => this.#plan.filter((item) => item.done === done).map(({ text }) => text);
    const edited = this.#files.size > 0 ? [`Edited ${[...this.#files.keys()].join(", ")}`] : [];
    const completed = [...steps(true), ...edited];
    const tried = restarted
      ? "Neither a warning nor a restart on a stronger model helped."
      : "A warning did not help, and there is no stronger model to take over.";
    const failure = this.#failure
      ? `\n\nThe last failure, from ${this.#failure.command}:\n${this.#failure.output}`
      : "";
    return {
      completed: completed.length > 0 ? completed : "The watchdog saw no finished step and no edit.",
      blocker: `The watchdog stopped the agent. ${saw} ${tried}${failure}`,
      options: [
        "Reply with a hint or a decision, and the worker goes on from there.",
        "Narrow the issue, or split it.",
        "Finish the work by hand.",
        "If the agent was doing well, tune this signal under `watchdog` in .github/legion.yml, and reply.",
      ],
      remaining: steps(false).length > 0 ? steps(false) : "Unknown: the agent kept no list of open steps.",
      expertise: this.#failure
        ? `Someone who can tell why ${this.#failure.command} fails.`
        : "Someone who knows this part of the code and what the issue is meant to achieve.",
    };
  }
}
