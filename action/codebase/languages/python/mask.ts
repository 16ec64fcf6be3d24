const NEWLINE = 10;
const SPACE = 32;
const DOUBLE_QUOTE = 34;
const HASH = 35;
const QUOTE = 39;
const COLON = 58;
const BACKSLASH = 92;
const OPEN_BRACE = 123;
const CLOSE_BRACE = 125;
const DEEPEST_TEMPLATE = 20;

const opens = (byte?: number) => byte === 40 || byte === 91 || byte === OPEN_BRACE;
const closes = (byte?: number) => byte === 41 || byte === 93 || byte === CLOSE_BRACE;

export interface Masked {
  /** One character for each byte of the source. Strings and comments are blank, and a line is a whole statement. */
  code: string;
  balanced: boolean;
}

/** Blanks all that could be mistaken for code. A string keeps its first quote, and a comment its `#`. */
export function mask(source: Buffer): Masked {
  const code = Buffer.from(source);
  const length = code.length;
  let depth = 0;
  let balanced = true;
  for (let at = 0; at < length; at++) {
    const byte = source[at];
    if (byte === SPACE) continue;
    if (byte === NEWLINE) {
      if (depth === 0) continue;
      // One unclosed bracket must not hide the rest of the file.
      if (startsStatement(source, at + 1)) [depth, balanced] = [0, false];
      else code[at] = SPACE;
    } else if (byte === QUOTE || byte === DOUBLE_QUOTE) {
      const end = stringEnd(source, at, 0);
      if (end < 0) balanced = false;
      while (at + 1 < Math.abs(end)) code[++at] = SPACE;
    } else if (byte === HASH) {
      while (at + 1 < length && source[at + 1] !== NEWLINE) code[++at] = SPACE;
    } else if (opens(byte)) depth++;
    else if (closes(byte)) {
      if (depth > 0) depth--;
      else balanced = false;
    } else if (byte === BACKSLASH && source[at + 1] === NEWLINE) {
      code[at] = SPACE;
      code[++at] = SPACE;
    }
  }
  return { code: code.toString("latin1"), balanced: balanced && depth === 0 };
}

function startsStatement(source: Buffer, at: number): boolean {
  if ((source[at] ?? 0) < 97) return false;
  return /^(?:def|class|import|async def|from \S+ import) /.test(source.toString("latin1", at, at + 120));
}

/** The offset after the string that opens at `start`; negated if the string is never closed. */
function stringEnd(source: Buffer, start: number, nesting: number): number {
  const quote = source[start];
  const triple = source[start + 1] === quote && source[start + 2] === quote;
  const template = nesting < DEEPEST_TEMPLATE && isTemplate(source, start);
  for (let at = start + (triple ? 3 : 1); at < source.length; at++) {
    const byte = source[at];
    if (byte === quote) {
      if (!triple) return at + 1;
      if (source[at + 1] === quote && source[at + 2] === quote) return at + 3;
    } else if (byte === BACKSLASH) {
      if (source[at + 1] !== OPEN_BRACE) at++;
    } else if (byte === NEWLINE && !triple) return -at;
    else if (template && byte === OPEN_BRACE) {
      at = source[at + 1] === OPEN_BRACE ? at + 1 : expressionEnd(source, at + 1, nesting);
    }
  }
  return -source.length;
}

function isTemplate(source: Buffer, quoteAt: number): boolean {
  if ((source[quoteAt - 1] ?? 0) < 65) return false;
  return /(?:^|\W)(?:r?[ft]|[ft]r)$/i.test(source.toString("latin1", Math.max(0, quoteAt - 3), quoteAt));
}

/** Since Python 3.12, the expression in an f-string may hold the string's own quotes. */
function expressionEnd(source: Buffer, start: number, nesting: number): number {
  let depth = 0;
  for (let at = start; at < source.length; at++) {
    const byte = source[at];
    if (depth === 0 && (byte === COLON || closes(byte))) return at;
    if (byte === NEWLINE && startsStatement(source, at + 1)) return at - 1;
    if (opens(byte)) depth++;
    else if (closes(byte)) depth--;
    else if (byte === QUOTE || byte === DOUBLE_QUOTE) at = Math.abs(stringEnd(source, at, nesting + 1)) - 1;
  }
  return source.length;
}
