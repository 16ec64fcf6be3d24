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
