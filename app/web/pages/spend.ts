import { MINUTE } from "../../clock.ts";
import { type CostReport, type CostRow, GROUPINGS } from "../../store/costs.ts";
import { estimateNote } from "../../text/words.ts";
import type { Day } from "../data/days.ts";
import { type Html, html } from "../html.ts";
import { charts } from "./charts.ts";
import { type Frame, layout, repoChooser, scroller, section } from "./layout.ts";
import { duration, money } from "./words.ts";

export const PERIODS = [7, 30, 90];
const MOST_ROWS = 10;
const TOKENS = new Intl.NumberFormat("en-US", { notation: "compact" });

export function spendPage(frame: Frame, { days, costs }: { days: Day[]; costs: CostReport }): Html {
  const { total } = costs;
  const periods = PERIODS.map((period) => {
    const query = new URLSearchParams({ ...Object.fromEntries(frame.query), days: String(period) }).toString();
    return html`<a href="/spend?${query}" aria-current="${String(period === days.length)}">${period} days</a>`;
  });
  const figures = {
    "Spent on models": money(total.usd),
    "For each merge": total.merged > 0 ? money(total.usd / total.merged) : "–",
    "Right first time": total.first_pass_rate === null ? "–" : `${Math.round(total.first_pass_rate * 100)}%`,
    "Median time to merge": total.minutes_to_merge === null ? "–" : duration(total.minutes_to_merge * MINUTE),
    "Runner time": duration(total.runner_minutes * MINUTE),
  };
  const summary = html`<dl class="figures">${Object.entries(figures).map(([term, value]) => html`<div class="card"><dt>${term}</dt><dd>${value}</dd></div>`)}</dl>`;
  const tables = GROUPINGS.filter((by) => costs[by].length > 0).map((by) =>
    section(`by-${by}`, { title: `By ${by}` }, scroller(`Spend by ${by}`, table(by, costs[by]))),
  );
  const estimate = estimateNote(costs.estimated_models, String);
  const parts = [
    html`<div class="heading"><h1>Spend</h1>${repoChooser(frame)}</div>`,
    html`<div><nav class="periods" aria-label="Period">${periods}</nav>${summary}${estimate && html`<p>${estimate}</p>`}</div>`,
    section("trend", { title: "By day" }, charts(days)),
    html`<div class="pair">${tables}</div>`,
  ];
  return layout(frame, { title: "Spend", tab: "Spend", parts });
}

function table(by: string, rows: CostRow[]): Html {
  const most = Math.max(0.01, rows[0]?.usd ?? 0);
  const lines = rows.slice(0, MOST_ROWS).map(
    ({ name, runs, input_tokens, output_tokens, usd }) => html`<tr><th scope="row">${name}</th>
      <td><svg class="share" width="72" height="8" aria-hidden="true"><rect class="busy" width="${((usd / most) * 72).toFixed(1)}" height="8" rx="2"/></svg></td>
      <td>${runs}</td><td>${TOKENS.format(input_tokens + output_tokens)}</td><td>${money(usd)}</td></tr>`,
  );
  const more = rows.length > MOST_ROWS && html`<caption>The costliest ${MOST_ROWS} of ${rows.length}</caption>`;
  return html`<table>${more}<tr><th scope="col">${by}</th><td></td><th scope="col">Runs</th><th scope="col">Tokens</th><th scope="col">Cost</th></tr>${lines}</table>`;
}
