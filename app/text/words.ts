import { closest } from "fastest-levenshtein";
import { code } from "./inert.ts";

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

const LIST = new Intl.ListFormat("en-GB", { type: "conjunction" });

export function listed(items: Iterable<string>): string {
  return LIST.format(items);
}

/** The first few, and how many more there are. */
export function listedUpTo(most: number, items: string[]): string {
  return listed(items.length > most ? [...items.slice(0, most), `${items.length - most} more`] : items);
}

export function shortSha(sha: string): string {
  return `\`${sha.slice(0, 7)}\``;
}

export function bullets(items: string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

/** Joins the parts that are there with blank lines. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(2)}`;
}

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

/** A sentence to append to "there is no such thing". */
export function nearest(name: string, known: string[]): string {
  return known.length > 0 ? ` Did you mean \`${closest(name, known)}\`?` : "";
}

export const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

/** A part that the reader opens. `title` is Legion's own plain text. */
export function folded(title: string, markdown: string): string {
  return markdown && paragraphs(`<details><summary>${title}</summary>`, markdown, "</details>");
}

/** What people call a role. */
export const roleName = (role: string): string => (role === "prover" ? "test runner" : role);
