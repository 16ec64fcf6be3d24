import { type Entry, entries } from "../../engine/ledger.ts";
import { PERSON, senderOf } from "../../store/outcomes.ts";
import { clip } from "../../text/shorten.ts";
import type { Detail } from "../data/detail.ts";
import { type Content, type Html, html, link } from "../html.ts";
import { markdown } from "../markdown.ts";
import { duration, facts, mark, verdictOf } from "./words.ts";

// What has happened to a task: each time that it went back, and its timeline.

const LATEST_LINES = 20;

function sinceStart({ task }: Detail, at: number): Html {
  const iso = new Date(at).toISOString();
  return html`<time datetime="${iso}" title="${iso}">+${duration(at - task.created_at)}</time>`;
}

/** Newest first. Undefined if the work never went back. */
export function rounds(detail: Detail): Html | undefined {
  const { task, ledger, recordedAt } = detail;
  const items = entries(ledger, "return").map((entry, round) => {
    const { key, to, reason, evidence = [], feedback } = entry;
    const sender = senderOf(entry) === PERSON ? "A person" : entry.from;
    const sha = entry.inputs?.head ?? entries(ledger.slice(0, ledger.indexOf(entry)), "seen").at(-1)?.sha;
    const { pull } = task.view;
    const details = facts(
      ...evidence.map(({ label, url }) => link(url, label)),
      sha && link(pull && `${pull.url}/commits/${sha}`, html`Commit <code>${sha.slice(0, 7)}</code>`),
      !reason && senderOf(entry) !== PERSON && "The release that ran this kept no link to the gate's report",
    );
    return html`<li>${mark(verdictOf("redo"))}<div>
      <div class="heading"><h3>${sender} sent it back to ${to}</h3>${facts(sinceStart(detail, recordedAt.get(key) ?? task.created_at))}</div>
      ${reason && markdown(reason)}${feedback.map((text, at) => finding(text, `round-${round}-${at}`))}${details}</div></li>`;
  });
  return items.length > 0 ? html`<ol class="card rows marked" reversed>${items.toReversed()}</ol>` : undefined;
}

/** As the agent was told it, in plain text. */
function finding(text: string, id: string): Html {
  const [first = "", ...rest] = clip(text.trim(), 8000).split("\n");
  if (rest.length === 0) return html`<p class="said">${first}</p>`;
  return html`<details id="${id}" class="finding"><summary>${first}</summary><pre>${rest.join("\n")}</pre></details>`;
}

function deed(entry: Entry): Content {
  if (entry.kind === "command") {
    const words = entry.name === "answer" ? "replied" : html`said <code>/legion ${entry.name}</code>`;
    return html`<p>${entry.by} ${words}${entry.argument ? `: ${clip(entry.argument, 300)}` : "."}</p>`;
  }
  return entry.key.startsWith("reopened:") && html`<p>The stop was taken back, and the work resumed.</p>`;
}

export function timeline(detail: Detail): Html {
  const { task, journal, ledger, recordedAt } = detail;
  const by = entries(ledger, "start")[0]?.by;
  const events = [
    { tone: "idle", title: "Started", at: task.created_at, text: by && html`<p>By ${by}.</p>` },
    ...ledger.flatMap((entry) => {
      const text = deed(entry);
      return text ? { tone: "idle", title: "A person", at: recordedAt.get(entry.key) ?? 0, text } : [];
    }),
    ...journal.map(({ step, kind, reason, at }) => ({
      tone: verdictOf(kind).tone,
      title: step || "Legion",
      at,
      text: markdown(reason),
    })),
  ];
  const lines = events
    .sort((one, other) => one.at - other.at)
    .reverse()
    .map(
      ({ tone, title, at, text }) =>
        html`<li class="${tone}"><div class="heading"><h3>${title}</h3>${sinceStart(detail, at)}</div>${text}</li>`,
    );
  const earlier = lines.splice(LATEST_LINES);
  return html`<div class="card"><ol class="timeline" reversed>${lines}</ol>${
    earlier.length > 0 &&
    html`<details id="earlier"><summary>${earlier.length} earlier</summary><ol class="timeline" reversed>${earlier}</ol></details>`
  }</div>`;
}
