import dagre from "@dagrejs/dagre";
import { clip } from "../../text/shorten.ts";
import type { Detail, GraphNode } from "../data/detail.ts";
import { type Html, html } from "../html.ts";
import { type Status, statusOf } from "./words.ts";

export const arrow = (id: string) =>
  html`<marker id="${id}" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0 8 4 0 8z"/></marker>`;

export const BOX = { width: 232, height: 56 };
const GAP = 56;

type Point = { x: number; y: number };

/** Gives each task its box's corner, and each arrow its course: level through the lanes between boxes, bending only between columns. */
export function laidOut<Node extends Pick<GraphNode, "id" | "depends_on">>(nodes: Node[]) {
  // Ids come from a model, so the library is given places in the list.
  const links = nodes.flatMap((node, to) =>
    nodes.flatMap(({ id }, from) => (node.depends_on.includes(id) ? { from, to } : [])),
  );
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", ranksep: GAP, nodesep: 16, edgesep: 20, marginx: 4, marginy: 4 });
  for (const at of nodes.keys()) graph.setNode(String(at), { ...BOX });
  for (const { from, to } of links) graph.setEdge(String(from), String(to), {});
  dagre.layout(graph);

  const centre = (at: number): Point => graph.node(String(at));
  const side = ({ x, y }: Point, sign: number) => ({ x: x + (sign * BOX.width) / 2, y });
  const arrows = links.map(({ from, to }) => {
    // Between its two ends, an edge has a point in each gap and one in each column that it passes.
    const points: Point[] = graph.edge(String(from), String(to)).points;
    const lanes = points.slice(1, -1).filter((_point, at) => at % 2 === 1);
    const course = [
      side(centre(from), 1),
      ...lanes.flatMap((lane) => [side(lane, -1), side(lane, 1)]),
      side(centre(to), -1),
    ];
    return { from: nodes[from], to: nodes[to], course };
  });
  const boxes = nodes.map((node, at) => ({ node, x: centre(at).x - BOX.width / 2, y: centre(at).y - BOX.height / 2 }));
  const all = [
    ...boxes.map(({ x, y }) => ({ x: x + BOX.width, y: y + BOX.height })),
    ...arrows.flatMap(({ course }) => course),
  ];
  // A lane may lie above the first box.
  const top = Math.min(0, ...all.map(({ y }) => y - 4));
  const [right, bottom] = [Math.max(...all.map(({ x }) => x)), Math.max(...all.map(({ y }) => y))];
  return { boxes, arrows, top, width: right + 4, height: bottom + 4 - top };
}

function pathThrough(course: Point[]): string {
  const steps = course.map(({ x, y }, at) => {
    const last = course[at - 1];
    return last ? `C${last.x + GAP / 2} ${last.y} ${x - GAP / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
  });
  return steps.join("");
}

export function taskGraph({ graph, task: shown }: Detail): Html {
  const { boxes, arrows, top, width, height } = laidOut(graph);
  const edges = arrows.map(
    ({ course }) => html`<path class="edge" d="${pathThrough(course)}" marker-end="url(#next)"/>`,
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
  return html`<svg class="graph" width="${width}" height="${height}" viewBox="0 ${top} ${width} ${height}"><defs class="idle">${arrow("next")}</defs>${edges}${nodes}</svg>`;
}
