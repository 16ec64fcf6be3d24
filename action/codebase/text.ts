const SIGNATURE_CHARACTERS = 240;

export const shorten = (text: string, most: number): string =>
  text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, "")}…`;

export const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

export function tidySignature(source: string): string {
  const text = source.slice(0, SIGNATURE_CHARACTERS * 8);
  const flat = text.includes("\n") ? text.replace(/([([])\s+|,?\s*\n\s*([)\]])/g, "$1$2") : text;
  return shorten(oneLine(flat), SIGNATURE_CHARACTERS);
}

/** Gives the line of each offset, at a cost of the distance from the one before. */
export function lineCounter(text: string): (offset: number) => number {
  let line = 1;
  let start = 0;
  let end = text.indexOf("\n");
  return (offset) => {
    for (; offset < start; line--) {
      end = start - 1;
      start = end === 0 ? 0 : text.lastIndexOf("\n", end - 1) + 1;
    }
    for (; end !== -1 && end < offset; line++) {
      start = end + 1;
      end = text.indexOf("\n", start);
    }
    return line;
  };
}

export const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? "" : "s"}`;

export const some = (items: string[], most: number): string =>
  items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "");
