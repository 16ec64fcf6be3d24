import { code } from "../text/inert.ts";
import { listed } from "../text/words.ts";

/** The models in these runs whose price was guessed. */
export function estimatedIn(runs: { estimated?: string[] }[]): string[] {
  return [...new Set(runs.flatMap(({ estimated = [] }) => estimated))].sort();
}

/** Goes beside a cost that rests on a guess. `show` writes a model's name, as Markdown unless told otherwise. */
export function estimateNote(models: string[], show: (name: string) => string = code): string | undefined {
  if (models.length === 0) return undefined;
  const names = listed(models.slice(0, 5).map(show));
  return `The cost is an estimate: Legion knows no price for ${names}. Give one under ${show("prices")} in the config.`;
}
