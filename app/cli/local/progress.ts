import { SECOND } from "../../clock.ts";
import type { JobEnd } from "../../sandbox/runner/runner.ts";
import type { TaskOverview } from "../../store/overview.ts";
import { clip } from "../../text/shorten.ts";
import { indent, type Output, type Style } from "../output.ts";
import { plainText } from "../plain-text.ts";

const MARKS: Record<string, [Style, string]> = {
  pass: ["green", "✓"],
  redo: ["red", "✗"],
  escalate: ["red", "!"],
  skip: ["dim", "-"],
};
const LABEL_WIDTH = "approve-requirements".length;
const MARGIN = LABEL_WIDTH + 10;
const MOST_LINES = 4;
const MOST_CHARACTERS = 400;
const PASSING_MS = 3 * SECOND;
const NOTABLE = /^\W*READY | conflicts with .* at work|waiting for approval|once more|^\d+ of \d+ tasks? merged/;

type Journal = TaskOverview["journal"];

export interface Progress {
  line(entry: { kind: string; label: string; text: string }): void;
  /** Tells what has happened to the task since the last call, and returns whether anything had. `keyed` names it. */
  task(task: TaskOverview, options: { keyed: boolean }): boolean;
  check(name: string, end: JobEnd): void;
}

export function createProgress(output: Output): Progress {
  const started = Date.now();
  const told = new Set<string>();
  const isNews = (id: string) => !told.has(id) && Boolean(told.add(id));

  const line: Progress["line"] = ({ kind, label, text }) => {
    const elapsed = `${Math.round((Date.now() - started) / SECOND)}s`.padStart(5);
    const words = indent(shorten(text), MARGIN).trimStart();
    output.say(
      ["dim", elapsed],
      " ",
      MARKS[kind] ?? ["dim", "·"],
      " ",
      ["bold", label.padEnd(LABEL_WIDTH)],
      "  ",
      words,
    );
  };

  return {
    line,
    task(task, { keyed }) {
      const before = told.size;
      const prefix = keyed ? `${task.key}: ` : "";
      if (task.parent !== undefined && task.title && isNews(`start ${task.id}`))
        line({ kind: "said", label: "graph", text: `${task.key} starts: ${plainText(task.title)}` });
      for (const [index, { step, agent, summary }] of task.runs.entries()) {
        if (summary && isNews(`run ${task.id} ${index}`))
          line({ kind: "said", label: step, text: `${prefix}${agent && `${agent}: `}${plainText(summary)}` });
      }
      for (const entry of task.journal) {
        if (entry === task.journal.at(-1) && isPassing(entry)) continue;
        if (isNews(`entry ${task.id} ${entry.id}`) && isWorthTelling(entry, task.journal))
          line({ kind: entry.kind, label: entry.step || "legion", text: prefix + plainText(entry.reason) });
      }
      return told.size > before;
    },
    check(name, end) {
      if (end.conclusion === "failure") line({ kind: "redo", label: "CI", text: `${name}: ${firstComplaint(end)}` });
    },
  };
}

/** A wait that may be over before anyone has read of it. */
function isPassing({ kind, at, reason }: Journal[number]): boolean {
  return (kind === "wait" || kind === "run") && !NOTABLE.test(reason) && Date.now() - at < PASSING_MS;
}

/** Each result is told, and where the task has come to rest, but not the bookkeeping in between. */
function isWorthTelling(entry: Journal[number], journal: Journal): boolean {
  if (entry.kind === "wait" || entry.kind === "run") return entry === journal.at(-1) || NOTABLE.test(entry.reason);
  const previous = journal.findLast(({ id, step, kind }) => id < entry.id && step === entry.step && kind in MARKS);
  return entry.kind !== "pass" || previous?.reason !== entry.reason;
}

function shorten(text: string): string {
  const lines = text.split("\n");
  return clip(lines.slice(0, MOST_LINES).join("\n") + (lines.length > MOST_LINES ? " …" : ""), MOST_CHARACTERS);
}

/** One line of a failed check's log, to show what it was about. The implementer is given more. */
function firstComplaint({ log, annotations = [] }: JobEnd): string {
  const [first] = annotations;
  if (first) return `${first.path}:${first.line}: ${first.message}`;
  return /^\s*((?:FAILED|not ok|✖) .*|.*\berror\b.*)$/m.exec(log)?.[1] ?? log.trim().split("\n").at(-1) ?? "";
}
