import { MINUTE } from "../../clock.ts";
import type { CostReport } from "../../store/costs.ts";
import { estimateNote } from "../../text/words.ts";
import type { readCostliest } from "../data/costs.ts";
import type { Day } from "../data/days.ts";
import { type Content, type Html, html } from "../html.ts";
import { charts } from "./charts.ts";
import { type Frame, figures, layout, periodChooser, repoChooser, scroller, section } from "./layout.ts";
import { where } from "./lists.ts";
import { duration, money } from "./words.ts";

export const SPEND_PERIODS = [7, 30, 90];
export const MOST_ROWS = 10;
const TOKENS = new Intl.NumberFormat("en-US", { notation: "compact" });

interface Spend {
  days: Day[];
  costs: CostReport;
  tasks: Awaited<ReturnType<typeof readCostliest>>;
  retentionDays: number;
}

export function spendPage(frame: Frame, { days, costs, tasks, retentionDays }: Spend): Html {
  const { total } = costs;
  const summary = figures([
    ["Spent on models", money(total.usd)],
    ["Tokens", TOKENS.format(total.input_tokens + total.output_tokens)],
    ["Runs", String(total.runs)],
    ["Runner time", duration(total.runner_minutes * MINUTE)],
  ]);
  const byTask = tasks.costliest.map(({ task, ...row }) => ({
    ...row,
    name: html`<a href="/tasks/${task.id}">${where(frame, task)} ${task.title}</a>`,
  }));
  const others = (["step", "model", "label"] as const).map((by) => {
    const rows = costs[by].slice(0, MOST_ROWS).map((row) => ({ ...row, tokens: row.input_tokens + row.output_tokens }));
    return table(by, rows, costs[by].length);
  });
  const notes = [
    estimateNote(costs.estimated_models, String),
    days.length > retentionDays &&
      `Tasks that ended over ${retentionDays} days ago have expired, and are missing here. Results still counts them.`,
  ];
  const parts = [
    html`<div class="heading"><h1>Spend</h1>${repoChooser(frame)}</div>`,
    periodChooser(frame, { path: "/spend", periods: SPEND_PERIODS, days: days.length }),
    html`<div class="stack">${summary}${notes.map((note) => note && html`<p class="muted">${note}</p>`)}</div>`,
    section("trend", { title: "By day" }, charts(days)),
    html`<div class="pair">${table("task", byTask, tasks.of)}${others}</div>`,
  ];
  return layout(frame, { title: "Spend", tab: "Spend", parts });
}

function table(by: string, rows: { name: Content; runs: number; tokens: number; usd: number }[], all: number): Content {
  if (rows.length === 0) return undefined;
  const most = Math.max(0.01, rows[0]?.usd ?? 0);
  const lines = rows.map(
    ({ name, runs, tokens, usd }) => html`<tr><th scope="row">${name}</th>
      <td><svg class="share" width="72" height="8" aria-hidden="true"><rect class="busy" width="${((usd / most) * 72).toFixed(1)}" height="8" rx="2"/></svg></td>
      <td>${runs}</td><td>${TOKENS.format(tokens)}</td><td>${money(usd)}</td></tr>`,
  );
  const more = all > rows.length && html`<caption>The costliest ${rows.length} of ${all}</caption>`;
  const body = html`<table>${more}<tr><th scope="col">${by}</th><td></td><th scope="col">Runs</th><th scope="col">Tokens</th><th scope="col">Cost</th></tr>${lines}</table>`;
  return section(`by-${by}`, { title: `By ${by}` }, scroller(`Spend by ${by}`, body));
}
