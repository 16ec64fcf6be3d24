import { closest } from "fastest-levenshtein";

/** A sentence to append to "there is no such thing". */
export function nearest(name: string, known: string[]): string {
  return known.length > 0 ? ` Did you mean \`${closest(name, known)}\`?` : "";
}
