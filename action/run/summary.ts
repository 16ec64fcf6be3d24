import type { Assignment } from "../protocol/assignment.ts";
import type { Report } from "../protocol/messages.ts";
import { parseResult } from "../protocol/results.ts";

// GitHub takes 1 MiB of summary from a job, which may carry out many runs.
const MOST_FILES = 100;
const TEXT_CHARACTERS = 4000;

// All of it is HTML with no blank line, so that GitHub reads none of it as Markdown.
const escaped = (text: string) =>
  text.slice(0, TEXT_CHARACTERS).replace(/[&<>"\r\n]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const code = (text: string) => `<code>${escaped(text)}</code>`;
const link = (text: string, url: string) =>
  /^https?:\/\//.test(url) ? `<a href="${escaped(url)}">${escaped(text)}</a>` : escaped(text);
const count = (number: number) => number.toLocaleString("en-US");

/** One run's part of the job summary. */
export function renderSummary(given: { assignment: Assignment; report: Report; repositoryUrl: string }): string {
  const { assignment, report, repositoryUrl } = given;
  const { issue, role, agent, checkout, helpers } = assignment;
  const { usage, changes, notes, estimated } = report;
  const [outcome, account] = outcomeOf(assignment, report);
  const agents = [agent, report.stepped_up ? helpers.stronger : undefined].flatMap((one) => one?.name ?? []);
  const files = changes
    .slice(0, MOST_FILES)
    .map((change) => code(change.path) + ("deleted" in change ? " (deleted)" : ""));
  if (changes.length > MOST_FILES) files.push(`and ${count(changes.length - MOST_FILES)} more`);
  const rows = {
    Issue: link(`${issue.key}: ${issue.title}`, issue.url),
    Commit: link(checkout.sha.slice(0, 7), `${repositoryUrl.replace(/\.git$/, "")}/commit/${checkout.sha}`),
    Agent: escaped(agents.join(", then ")),
    Files: files.join("<br>") || "None",
    Tokens: `${count(usage.input_tokens)} in, ${count(usage.output_tokens)} out`,
    Cost: `$${usage.cost_usd.toFixed(2)}${estimated ? `, an estimate: no price is known for ${estimated.map(code).join(", ")}` : ""}`,
    Notes: notes.map(code).join("<br>"),
  };
  const table = Object.entries(rows)
    .filter(([, value]) => value)
    .map(([name, value]) => `<tr><th align="left">${name}</th><td>${value}</td></tr>`);
  return [
    `<h2>The ${role} ${outcome}</h2>`,
    `<pre>${escaped(account)}</pre>`,
    "<table>",
    ...table,
    "</table>\n\n",
  ].join("\n");
}

function outcomeOf({ role }: Assignment, report: Report): [outcome: string, account: string] {
  if (report.outcome === "failed") return [`failed (${report.failure.kind})`, report.failure.message];
  const parsed = parseResult(role, report.result);
  if (parsed.kind === "escalation") return ["needs a person", parsed.value.escalation.blocker];
  return ["finished", parsed.kind === "result" ? parsed.value.summary : ""];
}
