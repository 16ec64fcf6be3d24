import type { SubTask } from "../../action/protocol/results.ts";
import { code, inertBlock, inertLine } from "./inert.ts";
import { bullets, paragraphs } from "./words.ts";

export function taskDetails({ spec, criteria = [], files }: SubTask): string {
  return paragraphs(
    inertBlock(spec),
    criteria.length > 0 && paragraphs("**Acceptance criteria**", bullets(criteria.map(inertLine))),
    files.length > 0 && `**Expected files:** ${files.map(code).join(", ")}`,
  );
}

/** All that each task says, since one approval covers it all. */
export function taskList(tasks: SubTask[]): string {
  const sections = tasks.map((task) => {
    const after = task.depends_on.length > 0 && `After ${task.depends_on.map(code).join(", ")}.`;
    const large = task.large && "It gets its own architect, who may split it further.";
    return paragraphs(`#### ${code(task.id)} ${inertLine(task.title)}`, after, large, taskDetails(task));
  });
  return paragraphs(...sections);
}
