import type { SubTask } from "../../../action/protocol/results.ts";
import { HOUR, MINUTE } from "../../clock.ts";
import { fenced, inertBlock, inertLine, inertPlain } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { taskDetails, taskList } from "../../text/sub-tasks.ts";
import { count, paragraphs } from "../../text/words.ts";
import { remainingPaths } from "./shape.ts";
import type { Child } from "./types.ts";

/** Past this, Mermaid draws nothing that a person could read. */
const MOST_DRAWN = 60;

export function subIssueText(task: SubTask, parent: { key: string; url: string }): { title: string; body: string } {
  const title = clip(inertPlain(task.title).replaceAll("\n", " "), 250);
  return { title, body: paragraphs(taskDetails(task), `Part of [${inertLine(parent.key)}](${parent.url}).`) };
}

export function obsoleteComment(reason: string): string {
  return `The parent's architect closed this as obsolete: ${inertLine(clip(reason, 2000))}`;
}

export function unlinkedComment(gap: { relation: "sub-issue" | "blocker"; key: string; cause: string }): string {
  const what = gap.relation === "sub-issue" ? "a sub-issue of this one" : "blocked by all its prerequisites";
  return paragraphs(
    `Legion could not mark ${gap.key} as ${what}, and the same may go for later tasks:`,
    fenced(gap.cause),
    "Every task still runs, and only after its prerequisites. The status comment draws the graph.",
  );
}

export function wideningRequest(summary: string, tasks: SubTask[]): string {
  return paragraphs(
    "### A wider scope",
    inertBlock(summary),
    taskList(tasks),
    "**Approval needed:** these tasks are new, or differ from what was approved. Reply `/legion approve`, or `/legion reject <why>`.",
  );
}

function stateOf(child: Child | undefined): { style: string; words: string } {
  if (!child) return { style: "waiting", words: "not started" };
  if (child.state !== "working")
    return child.state === "done" ? { style: "merged", words: "merged" } : { style: "stuck", words: "stopped" };
  if (child.needs === "person") return { style: "stuck", words: "needs a person" };
  return child.needs ? { style: "asking", words: "needs approval" } : { style: "working", words: "working" };
}

/** Mermaid reads quotes, brackets and backticks in a label as syntax, and takes `#n;` for any character. */
function label(text: string): string {
  return text.replace(/[^\p{L}\p{N} .,:/·-]/gu, (character) => `#${character.codePointAt(0)};`);
}

export function graphPicture(given: {
  tasks: SubTask[];
  started: Child[];
  issues: Map<string, { issueKey: string }>;
  typicalMs: number | undefined;
}): string {
  const { tasks, issues, typicalMs } = given;
  const children = new Map(given.started.map((child) => [child.id, child]));
  const open = tasks.filter(({ id }) => children.get(id)?.state !== "done");
  const drawn = tasks.length > MOST_DRAWN ? open.slice(0, MOST_DRAWN) : tasks;
  const nodes = new Map(drawn.map(({ id }, index) => [id, `t${index}`]));
  const lines = drawn.flatMap(({ id, title, depends_on }) => {
    const child = children.get(id);
    const { style, words } = stateOf(child);
    const facts = [words, child?.pull && `PR #${child.pull.number}`, child?.runner].filter(Boolean).join(" · ");
    const name = `${issues.get(id)?.issueKey ?? ""} ${clip(title, 50)}`.trim();
    const edges = depends_on
      .filter((other) => nodes.has(other))
      .map((other) => `  ${nodes.get(other)} --> ${nodes.get(id)}`);
    return [`  ${nodes.get(id)}["${label(name)}<br>${label(facts)}"]:::${style}`, ...edges];
  });
  const styles = Object.entries({
    merged: "#1a7f37",
    working: "#0969da",
    asking: "#bf8700",
    stuck: "#cf222e",
    waiting: "#8c959f",
  });
  const classes = styles.map(([name, colour]) => `  classDef ${name} stroke:${colour},stroke-width:2px`);
  return paragraphs(
    drawn.length > 0 && ["```mermaid", "flowchart LR", ...lines, ...classes, "```"].join("\n"),
    drawn.length < tasks.length && `Shown: ${drawn.length} of the ${count(open.length, "task")} not merged yet.`,
    open.length > 0 && estimate(tasks, { open, typicalMs }),
  );
}

function estimate(tasks: SubTask[], { open, typicalMs }: { open: SubTask[]; typicalMs: number | undefined }): string {
  if (typicalMs === undefined) return "There is no estimate until a task of this repository has merged.";
  const paths = remainingPaths(tasks);
  const ms = typicalMs * Math.max(...open.map(({ id }) => paths.get(id) ?? 1));
  const time = ms >= 2 * HOUR ? count(Math.round(ms / HOUR), "hour") : count(Math.ceil(ms / MINUTE), "minute");
  return `About ${time} to go, by this repository's past tasks.`;
}
