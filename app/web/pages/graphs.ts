import { clip } from "../../text/shorten.ts";
import type { Detail, GraphNode } from "../data/detail.ts";
import { type Html, html } from "../html.ts";
import { type Status, statusOf } from "./words.ts";

export const arrow = (id: string) =>
  html`<marker id="${id}" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0 8 4 0 8z"/></marker>`;

const BOX = { width: 232, height: 56, across: 48, down: 14 };

/** Each task stands one column after the last of those that it waits for, which come before it in `nodes`. */
export function placed<T extends Pick<GraphNode, "id" | "depends_on">>(nodes: T[]) {
  const places = new Map<string, { node: T; column: number; row: number }>();
  const filled: number[] = [];
  for (const node of nodes) {
    const column = Math.max(0, ...node.depends_on.map((id) => (places.get(id)?.column ?? -1) + 1));
    const row = filled[column] ?? 0;
    filled[column] = row + 1;
    places.set(node.id, { node, column, row });
  }
  return places;
}

export function taskGraph({ graph, task: shown }: Detail): Html {
  const boxes = [...placed(graph).values()].map(({ node, column, row }) => ({
    node,
    x: 4 + column * (BOX.width + BOX.across),
    y: 4 + row * (BOX.height + BOX.down),
  }));
  const edges = boxes.flatMap((to) =>
    boxes
      .filter(({ node }) => to.node.depends_on.includes(node.id))
      .map((from) => {
        const [x1, y1, x2, y2] = [from.x + BOX.width, from.y + BOX.height / 2, to.x - 2, to.y + BOX.height / 2];
        return html`<path class="edge" d="M${x1} ${y1}C${x1 + 28} ${y1} ${x2 - 28} ${y2} ${x2} ${y2}" marker-end="url(#next)"/>`;
      }),
  );
  const nodes = boxes.map(({ node: { title, key, task, depends_on }, x, y }) => {
    const status: Status = task ? statusOf(task) : { tone: "idle", label: "Not started" };
    const after = graph.filter(({ id }) => depends_on.includes(id)).map((other) => `; after ${other.title}`);
    const box = html`<g class="box ${status.tone} ${task?.id === shown.id && "current"}"><title>${title}: ${status.label}${after}</title>
      <rect x="${x}" y="${y}" width="${BOX.width}" height="${BOX.height}" rx="8"/>
      <text x="${x + 12}" y="${y + 23}">${clip(title, 28)}</text>
      <text class="state" x="${x + 12}" y="${y + 42}">${key && `${key} · `}${status.label}</text></g>`;
    return task ? html`<a href="/tasks/${task.id}">${box}</a>` : box;
  });
  const width = Math.max(0, ...boxes.map(({ x }) => x)) + BOX.width + 4;
  const height = Math.max(0, ...boxes.map(({ y }) => y)) + BOX.height + 4;
  return html`<svg class="graph" width="${width}" height="${height}"><defs class="idle">${arrow("next")}</defs>${edges}${nodes}</svg>`;
}
