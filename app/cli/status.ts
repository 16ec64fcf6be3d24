import { DAY } from "../clock.ts";
import { type CostReport, costReport, GROUPINGS, type Grouping } from "../store/costs.ts";
import type { Db } from "../store/schema.ts";
import { listSwitches } from "../store/switches.ts";
import { toTask, verdictShown } from "../store/tasks.ts";
import { COST_HEADINGS, costCells } from "../text/cost-tables.ts";
import { estimateNote } from "../text/words.ts";
import { EXIT } from "./exit.ts";
import { withStore } from "./operator.ts";
import type { Output } from "./output.ts";
import { plainText } from "./plain-text.ts";

interface StatusOptions {
  csv?: boolean;
  by?: Grouping;
  days: number;
}

export async function showStatus({ csv, by, days }: StatusOptions, output: Output): Promise<number> {
  const status = await withStore(async (db) => ({
    tasks: await openTasks(db),
    switches: await listSwitches(db),
    costs: await costReport(db, { since: Date.now() - days * DAY }),
  }));
  const groupings = by ? [by] : GROUPINGS;
  output.result(status);
  if (csv) {
    process.stdout.write(asCsv(status.costs, groupings));
    return EXIT.success;
  }
  for (const { scope, state, set_by } of status.switches) output.say(`${scope} is ${state}, by ${set_by}.`);
  const inFlight = status.tasks.map(({ repo, key, step, needs, reason }) => [
    `${repo} ${key}`,
    step,
    needs ?? "",
    plainText(reason).split("\n")[0] ?? "",
  ]);
  output.say(
    inFlight.length > 0
      ? aligned([["In flight", "Step", "Needs", "Why"], ...inFlight], "left")
      : "No task is in flight.",
  );
  for (const grouping of groupings.filter((name) => status.costs[name].length > 0)) {
    const rows = [...status.costs[grouping].slice(0, 25), status.costs.total].map((row) => [
      plainText(row.name),
      ...costCells(row),
    ]);
    output.say(`\n${aligned([[`By ${grouping}, ${days} days`, ...COST_HEADINGS], ...rows], "right")}`);
  }
  const estimate = estimateNote(status.costs.estimated_models, plainText);
  if (estimate) output.say(`\n${estimate}`);
  return EXIT.success;
}

async function openTasks(db: Db) {
  const open = db
    .selectFrom("tasks")
    .innerJoin("repositories", "repositories.id", "tasks.repo_id")
    .where("state", "=", "open");
  const rows = await open.selectAll("tasks").select(["owner", "name"]).orderBy("tasks.id").execute();
  return rows.map(({ owner, name, ...row }) => {
    const { view, pull_number } = toTask(row);
    const { step = "", reason = "", needs = null } = verdictShown(view) ?? {};
    return {
      repo: `${owner}/${name}`,
      key: view.issue?.key ?? "",
      title: view.issue?.title ?? "",
      pull: pull_number,
      step,
      needs,
      reason,
    };
  });
}

function aligned(rows: string[][], numbers: "left" | "right"): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const pad = (cell: string, column: number) =>
    column > 0 && numbers === "right" ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** A label is anyone's text, and a spreadsheet would run one that starts like a formula. */
function csvCell(value: string | number | null): string {
  if (typeof value !== "string") return String(value ?? "");
  return `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
}

function asCsv(costs: CostReport, groupings: readonly Grouping[]): string {
  const rows = groupings.flatMap((grouping) =>
    costs[grouping].map((row) => [grouping, ...Object.values(row)].map(csvCell)),
  );
  return [["by", ...Object.keys(costs.total)], ...rows].map((row) => `${row.join(",")}\r\n`).join("");
}
