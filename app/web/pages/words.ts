import { DAY, HOUR, MINUTE, SECOND } from "../../clock.ts";
import type { Standing } from "../../store/tasks.ts";
import type { ShownTask } from "../data/tasks.ts";
import { type Content, type Html, html } from "../html.ts";

export type Tone = "good" | "busy" | "warn" | "bad" | "idle";

export interface Status {
  tone: Tone;
  label: string;
}

/** Colour is never the only sign. */
export const MARKS: Record<Tone, string> = { good: "✓", busy: "•", warn: "!", bad: "×", idle: "–" };

const DOLLARS = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

export const money = (usd: number): string => DOLLARS.format(usd);

export function duration(ms: number): string {
  if (ms < MINUTE) return `${Math.max(0, Math.round(ms / SECOND))} s`;
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)} min`;
  if (ms < 2 * DAY) return `${Math.floor(ms / HOUR)} h ${Math.floor((ms % HOUR) / MINUTE)} min`;
  return `${Math.floor(ms / DAY)} days`;
}

export function ago(at: number, now: number): Html {
  const iso = new Date(at).toISOString();
  const text = now - at < MINUTE ? "just now" : `${duration(now - at).replace(/(?<=h) .*/, "")} ago`;
  return html`<time datetime="${iso}" title="${iso.slice(0, 16).replace("T", " ")} UTC">${text}</time>`;
}

export function badge({ tone, label }: Status): Html {
  return html`<span class="badge ${tone}">${label}</span>`;
}

export function mark({ tone, label }: Status): Html {
  return html`<span class="mark ${tone}" role="img" aria-label="${label}" title="${label}">${MARKS[tone]}</span>`;
}

/** Small facts in a row. Those that are absent leave no gap. */
export function facts(...items: Content[]): Html {
  return html`<p class="facts">${items.filter(Boolean).map((item) => html`<span>${item}</span>`)}</p>`;
}

export function statusOf({ state, held, work }: ShownTask): Status {
  if (state === "merged") return { tone: "good", label: "Merged" };
  if (state === "finished") return { tone: "good", label: "Finished" };
  if (state === "cancelled") return { tone: "idle", label: "Stopped" };
  return held ? { tone: "idle", label: held.state === "killed" ? "Killed" : "Paused" } : workStatus(work);
}

export function workStatus(standing: Standing | undefined): Status {
  if (standing?.kind === "escalate") return { tone: "bad", label: "Stuck" };
  if (standing?.needs === "person") return { tone: "warn", label: "Needs a person" };
  if (standing?.needs === "issue-approval") return { tone: "warn", label: "Approve the requirements" };
  if (standing?.needs === "pull-approval") return { tone: "warn", label: "Approve the merge" };
  return { tone: "busy", label: "Working" };
}

const VERDICTS: Record<string, Status> = {
  pass: { tone: "good", label: "Passed" },
  skip: { tone: "idle", label: "Skipped" },
  wait: { tone: "busy", label: "Waiting" },
  run: { tone: "busy", label: "Working" },
  redo: { tone: "warn", label: "Sent back" },
  escalate: { tone: "bad", label: "Stuck" },
};

export function verdictOf(kind: string | undefined): Status {
  return VERDICTS[kind ?? ""] ?? { tone: "idle", label: "Not reached" };
}
