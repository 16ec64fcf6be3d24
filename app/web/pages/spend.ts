import { MINUTE } from "../../clock.ts";
import { estimateNote } from "../../text/words.ts";
import type { Day } from "../data/days.ts";
import { MOST_ROWS, type Spend, type Sum } from "../data/spend.ts";
import { type Content, type Html, html } from "../html.ts";
import { charts } from "./charts.ts";
import { type Frame, figures, layout, periodChooser, repoChooser, scroller, section } from "./layout.ts";
import { where } from "./lists.ts";
import { duration, money } from "./words.ts";

export const SPEND_PERIODS = [7, 30, 90];
const TOKENS = new Intl.NumberFormat("en-US", { notation: "compact" });

export function spendPage(frame: Frame, given: { days: Day[]; spend: Spend; retentionDays: number }): Html {
  const { days, spend, retentionDays } = given;
  const summary = figures([
    ["Spent on models", money(spend.total.usd)],
    ["Tokens", TOKENS.format(spend.total.tokens)],
    ["Runs", String(spend.total.runs)],
    ["Runner time", duration(spend.runnerMinutes * MINUTE)],
  ]);
  const linked = (id: number) => {
    const task = spend.costliest.find((one) => one.id === id);
    return task && html`<a href="/tasks/${id}">${where(frame, task)} ${task.title}</a>`;
  };
  const others = (["step", "model", "label"] as const).map((by) => table(by, spend[by], String));
  const notes = [
    estimateNote(spend.estimated, String),
    days.length > retentionDays &&
      `Tasks that ended over ${retentionDays} days ago have expired, and are missing here. Results still counts them.`,
  ];
  const parts = [
    html`<div class="heading"><h1>Spend</h1>${repoChooser(frame)}</div>`,
    periodChooser(frame, { path: "/spend", periods: SPEND_PERIODS, days: days.length }),
    html`<div class="stack">${summary}${notes.map((note) => note && html`<p class="muted">${note}</p>`)}</div>`,
    section("trend", { title: "By day" }, charts(days)),
    html`<div class="pair">${table("task", spend.byTask, linked)}${others}</div>`,
  ];
  return layout(frame, { title: "Spend", tab: "Spend", parts });
}

function table<Name>(by: string, all: (Sum & { name: Name })[], show: (name: Name) => Content): Content {
  const rows = all.slice(0, MOST_ROWS);
  if (rows.length === 0) return undefined;
  const most = Math.max(0.01, rows[0]?.usd ?? 0);
  const lines = rows.map(
    ({ name, runs, tokens, usd }) => html`<tr><th scope="row">${show(name)}</th>
      <td><svg class="share" width="72" height="8" aria-hidden="true"><rect class="busy" width="${((usd / most) * 72).toFixed(1)}" height="8" rx="2"/></svg></td>
      <td>${runs}</td><td>${TOKENS.format(tokens)}</td><td>${money(usd)}</td></tr>`,
  );
  const more = all.length > rows.length && html`<caption>The costliest ${rows.length} of ${all.length}</caption>`;
  const body = html`<table>${more}<tr><th scope="col">${by}</th><td></td><th scope="col">Runs</th><th scope="col">Tokens</th><th scope="col">Cost</th></tr>${lines}</table>`;
  return section(`by-${by}`, { title: `By ${by}` }, scroller(`Spend by ${by}`, body));
}
