const DEEPEST_BRACKETS = 500;
const LONGEST_CHAIN = 4000;

const [OPENS, CLOSES, SEPARATES, CHAINS] = [1, 2, 3, 4];
const ROLES = new Uint8Array(256);
for (const [role, characters] of [
  [OPENS, "([{"],
  [CLOSES, ")]}"],
  [SEPARATES, ",;"],
  [CHAINS, "+-*/%.?=!|&<>~^"],
] as const) {
  for (const byte of Buffer.from(characters)) ROLES[byte] = role;
}

/**
 * The parser is native and recursive, so running out of stack would end the process. This is a rough measure of
 * what makes a deep tree in generated code: brackets, or one endless chain of operators or of `else`.
 */
export function nestsTooDeeply(source: Buffer, text: string): boolean {
  const outerChains: number[] = [];
  let chain = 0;
  for (let at = 0; at < source.length; at++) {
    const role = ROLES[source[at] ?? 0];
    if (!role) continue;
    if (role === CLOSES) chain = outerChains.pop() ?? 0;
    else if (role === SEPARATES) chain = 0;
    else if (++chain > LONGEST_CHAIN) return true;
    else if (role === OPENS) {
      if (outerChains.push(chain) > DEEPEST_BRACKETS) return true;
      chain = 0;
    }
  }
  return (text.match(/\belse\b/g)?.length ?? 0) > LONGEST_CHAIN;
}
