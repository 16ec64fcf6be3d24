import type { Budget } from "../engine/snapshot.ts";
import type { CostReport, CostRow, Grouping } from "../store/costs.ts";
import { inertLine } from "./inert.ts";
import { dollars, estimateNote, paragraphs } from "./words.ts";

const MOST_ROWS = 15;

export const COST_HEADINGS = [
  "Runs",
  "Tokens in",
  "Tokens out",
  "Models",
  "Runner min",
  "First pass",
  "Rounds",
  "Min to merge",
];

export function costCells(row: CostRow): string[] {
  const known = (value: number | null, show: (known: number) => string) => (value === null ? "–" : show(value));
  return [
    String(row.runs),
    row.input_tokens.toLocaleString("en"),
    row.output_tokens.toLocaleString("en"),
    dollars(row.usd),
    row.runner_minutes.toFixed(1),
    known(row.first_pass_rate, (rate) => `${Math.round(rate * 100)}%`),
    known(row.rounds, (rounds) => rounds.toFixed(1)),
    known(row.minutes_to_merge, (minutes) => minutes.toFixed(0)),
  ];
}

function table(title: string, rows: CostRow[]): string {
  const line = (cells: string[]) => `| ${cells.join(" | ")} |`;
  const body = rows.slice(0, MOST_ROWS).map((row) => line([inertLine(row.name), ...costCells(row)]));
  return [line([title, ...COST_HEADINGS]), line(["---", ...COST_HEADINGS.map(() => "--:")]), ...body].join("\n");
}

export function costComment(given: {
  title: string;
  report: CostReport;
  groupings: Grouping[];
  budget?: Budget;
}): string {
  const { title, report, groupings, budget } = given;
  const { usd, runner_minutes, runs } = report.total;
  return paragraphs(
    `### ${title}`,
    runs > 0
      ? `${dollars(usd)} on models, and ${runner_minutes.toFixed(1)} runner minutes.`
      : "Nothing has been spent.",
    budget &&
      `With its runner minutes, the issue has used ${dollars(budget.spent.issue)} of its ${dollars(budget.limits.issue)}.`,
    estimateNote(report.estimated_models),
    ...groupings
      .filter((grouping) => report[grouping].length > 0)
      .map((grouping) => table(`By ${grouping}`, report[grouping])),
  );
}
