import type { Day } from "../data/days.ts";
import { type Html, html } from "../html.ts";
import { money, type Tone } from "./words.ts";

interface Series {
  name: string;
  tone: Tone;
  of(day: Day): number;
}

const HEIGHT = 150;
const TOP = 20;
const FLOOR = HEIGHT - 22;
const DATE = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });

/** The least round number that holds the value, and whose half is round too. */
export function axisTop(value: number, least: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, least)));
  const tops = [1, 2, 4, 6, 8, 10].map((step) => step * power);
  return tops.find((top) => top >= Math.max(value, least)) ?? value;
}

/** Widths are in per cent, so the chart fits any screen while its text keeps its size. */
function chart(days: Day[], given: { title: string; series: Series[]; format(value: number): string; least: number }) {
  const { title, series, format } = given;
  const top = axisTop(Math.max(...days.map((day) => series.reduce((sum, { of }) => sum + of(day), 0))), given.least);
  const heightOf = (value: number) => (value / top) * (FLOOR - TOP);
  const margin = 12;
  const slot = (100 - margin) / days.length;
  const percent = (value: number) => `${value.toFixed(2)}%`;

  const grid = [0, top / 2, top].map((value) => {
    const y = FLOOR - heightOf(value);
    return html`<line x1="${percent(margin)}" x2="100%" y1="${y}" y2="${y}"/><text x="0" y="${y + 4}">${format(value).replace(/\.00$/, "")}</text>`;
  });
  const bars = days.map((day, index) => {
    let y = FLOOR;
    return series.flatMap(({ name, tone, of }) => {
      if (of(day) === 0) return [];
      const height = Math.max(2, heightOf(of(day)));
      y -= height;
      return html`<rect class="${tone}" x="${percent(margin + slot * (index + 0.15))}" width="${percent(slot * 0.7)}" y="${y.toFixed(1)}" height="${height.toFixed(1)}" rx="2"><title>${DATE.format(day.start)}: ${format(of(day))} ${name}</title></rect>`;
    });
  });
  const totals = series.map(({ name, tone, of }) => ({
    name,
    tone,
    all: format(days.reduce((sum, day) => sum + of(day), 0)),
  }));
  const rows = days.map(
    (day) =>
      html`<tr><th scope="row">${DATE.format(day.start)}</th>${series.map(({ of }) => html`<td>${format(of(day))}</td>`)}</tr>`,
  );
  return html`<div class="card chart">
    <div class="heading"><h3>${title}</h3><p class="legend">${totals.map(({ name, tone, all }) => html`<span class="${tone}"><b>${all}</b> ${name}</span>`)}</p></div>
    <svg width="100%" height="${HEIGHT}" role="img" aria-label="${title} by day. The numbers follow.">${grid}${bars}
      <text x="${percent(margin)}" y="${HEIGHT - 4}">${days[0] && DATE.format(days[0].start)}</text>
      <text x="100%" y="${HEIGHT - 4}" text-anchor="end">Today</text></svg>
    <details id="numbers-${title}"><summary>${title} as numbers</summary><table>
      <tr><th scope="col">Day (UTC)</th>${series.map(({ name }) => html`<th scope="col">${name}</th>`)}</tr>${rows}</table></details>
  </div>`;
}

export function charts(days: Day[]): Html {
  const spend: Series[] = [{ name: "on models", tone: "busy", of: (day) => day.usd }];
  const ended: Series[] = [
    { name: "merged", tone: "good", of: (day) => day.merged },
    { name: "stopped", tone: "idle", of: (day) => day.stopped },
  ];
  return html`<div class="pair">${chart(days, { title: "Throughput", series: ended, format: String, least: 2 })}
    ${chart(days, { title: "Spend", series: spend, format: money, least: 1 })}</div>`;
}
