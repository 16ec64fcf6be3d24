const SIGNATURE_CHARACTERS = 240;

export const shorten = (text: string, most: number): string =>
  text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, "")}…`;

export const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

export function tidySignature(source: string): string {
  const text = source.slice(0, SIGNATURE_CHARACTERS * 8);
  const flat = text.includes("\n") ? text.replace(/([([])\s+|,?\s*\n\s*([)\]])/g, "$1$2") : text;
  return shorten(oneLine(flat), SIGNATURE_CHARACTERS);
}

/** Gives the line of each offset. It reads the text only as far as it is asked to, and only once. */
export function lineCounter(text: string): (offset: number) => number {
  const breaks: number[] = [];
  let next = text.indexOf("\n");
  return (offset) => {
    for (; next !== -1 && next < offset; next = text.indexOf("\n", next + 1)) breaks.push(next);
    let [low, high] = [0, breaks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((breaks[middle] ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  };
}

export const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? "" : "s"}`;

export const some = (items: string[], most: number): string =>
  items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "");
