import type { Plan, Requirements } from "../../action/protocol/results.ts";
import { code, inertBlock, inertLine } from "../text/inert.ts";
import { bullets, paragraphs } from "../text/words.ts";
import { taskList } from "./graph.ts";

export function requirementsComment({ summary, criteria, scenarios = [], tasks, route }: Requirements): string {
  return paragraphs(
    "### Requirements",
    inertBlock(summary),
    "**Acceptance criteria**",
    criteria.map((criterion, index) => `${index + 1}. ${inertLine(criterion)}`).join("\n"),
    scenarios.length > 0 && paragraphs("**End-to-end scenarios**", bullets(scenarios.map(inertLine))),
    route?.skip.length ? `**Steps to skip, unless they are required:** ${route.skip.map(code).join(", ")}` : undefined,
    tasks && paragraphs("### Tasks", taskList(tasks)),
  );
}

export function planComment({ summary, steps }: Plan): string {
  const lines = steps.map(({ title, files, depends_on }, index) => {
    const where = files.length > 0 ? `: ${files.map(code).join(", ")}` : "";
    const order = depends_on?.length ? `after ${inertLine(depends_on.join(", "))}` : "can run in parallel";
    const after = depends_on && index > 0 ? ` (${order})` : "";
    return `${index + 1}. ${inertLine(title)}${where}${after}`;
  });
  return paragraphs("### Plan", inertBlock(summary), lines.join("\n"));
}
