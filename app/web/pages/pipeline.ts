import { entries } from "../../engine/ledger.ts";
import { clip } from "../../text/shorten.ts";
import type { Detail } from "../data/detail.ts";
import { type Html, html } from "../html.ts";
import { arrow } from "./graphs.ts";
import type { ShownStep } from "./steps.ts";
import { MARKS } from "./words.ts";

type Steps = ShownStep[];

interface Way {
  from: number;
  to: number;
  times: number;
}

/** The steps in a line, with an arc for each way that the work went back. The style sheet shows the size that fits. */
export function pipelinePicture({ ledger }: Detail, steps: Steps): Html {
  const ways = waysBack(steps, entries(ledger, "return"));
  const spoken = [
    ...steps.map(({ name, status }) => `${name}: ${status.label}.`),
    ...ways.map(({ from, to, times }) => `Went back from ${steps[from]?.name} to ${steps[to]?.name}: ${times}.`),
  ];
  const sizes = [draw(steps, ways, "wide"), draw(steps, ways, "narrow")];
  return html`<div class="card pipeline" role="img" aria-label="${spoken.join(" ")}">${sizes}</div>`;
}

function waysBack(steps: Steps, returns: { from: string; to: string }[]): Way[] {
  return steps.flatMap((later, from) =>
    steps.slice(0, from).flatMap((earlier, to) => {
      const times = returns.filter((one) => one.from === later.name && one.to === earlier.name).length;
      return times > 0 ? [{ from, to, times }] : [];
    }),
  );
}

/** The narrow one has room to name only the current step. */
function draw(steps: Steps, ways: Way[], size: "wide" | "narrow"): Html {
  const narrow = size === "narrow";
  const [least, most, whole] = narrow ? [34, 72, 340] : [88, 180, 1080];
  const gap = Math.floor(Math.min(most, Math.max(least, whole / steps.length)));
  const width = gap * steps.length;
  const xOf = (index: number) => gap / 2 + gap * index;
  const y = ways.length > 0 ? 36 + ways.length * 20 : 20;

  const arcs = ways.map(({ from, to, times }, index) => {
    const top = y - 38 - index * 20;
    return html`<g class="return warn"><path d="M${xOf(from)} ${y - 17}V${top + 8}q0 -8 -8 -8H${xOf(to) + 8}q-8 0 -8 8V${y - 18}" marker-end="url(#back-${size})"/>
      <text x="${xOf(from) + 8}" y="${top - 5}" text-anchor="end">back ${times}×</text></g>`;
  });
  const label = ({ name, current }: Steps[number], x: number) => {
    if (!narrow) {
      const lines = gap >= 150 ? [clip(name, 22)] : name.split(/(?<=-)/, 2).map((line) => clip(line, 13));
      return lines.map((line, row) => html`<text x="${x}" y="${y + 33 + row * 15}">${line}</text>`);
    }
    const shown = clip(name, 22);
    const half = Math.min(shown.length * 4, width / 2);
    return current && html`<text x="${Math.min(Math.max(x, half), width - half)}" y="${y + 35}">${shown}</text>`;
  };
  const nodes = steps.map((step, index) => {
    const { name, reached, status, current } = step;
    const x = xOf(index);
    const clear = narrow ? 14 : 18;
    return html`${index > 0 && html`<line class="${reached && "reached"}" x1="${x - gap + clear}" x2="${x - clear}" y1="${y}" y2="${y}"/>`}
      <g class="step ${reached ? status.tone : "ahead"} ${current && "current"}"><title>${name}: ${status.label}</title>
      <circle cx="${x}" cy="${y}" r="13"/><text class="sign" x="${x}" y="${y + 5}">${reached && MARKS[status.tone]}</text>${label(step, x)}</g>`;
  });
  const named = !narrow ? 54 : steps.some(({ current }) => current) ? 42 : 20;
  const together = steps.some(({ beside }) => beside)
    ? steps.flatMap(({ beside, current }, index) => (beside || current ? xOf(index) : []))
    : [];
  const [left = 0, right = 0] = [together[0], together.at(-1)];
  const bracket =
    together.length > 1 &&
    html`<g class="return busy"><path d="M${left} ${y + named + 8}H${right}${together.map((x) => `M${x} ${y + named + 8}v-7`)}"/>
      <text x="${(left + right) / 2}" y="${y + named + 24}" text-anchor="middle">side by side</text></g>`;
  const below = named + (bracket ? 30 : 0);
  return html`<svg class="graph ${size}" width="${width}" viewBox="0 0 ${width} ${y + below}">
    <defs class="warn">${arrow(`back-${size}`)}</defs>${arcs}${nodes}${bracket}</svg>`;
}
