import { entry, unique } from "../../collections.ts";
import type { Import } from "../../model.ts";

/** An import, and the name that it goes by in the file. */
export interface Binding {
  wanted: Import;
  local: string;
}

/** Masked code has a character for each byte, so a name outside ASCII must be decoded. */
export const decoded = (name: string): string =>
  /[\x80-\xff]/.test(name) ? Buffer.from(name, "latin1").toString() : name;

/** The imports in one masked line. `import` is a keyword, so it can stand nowhere else. */
export function bindingsIn(line: string, { topLevel }: { topLevel: boolean }): Binding[] {
  const bindings: Binding[] = [];
  for (const statement of decoded(line).split(/[;:]/)) {
    const at = statement.search(/\bimport\b/);
    if (at === -1) continue;
    const from = statement.slice(0, at).replace(/^\s*(?:lazy\s+)?(?:from)?|\s+/g, "");
    for (const item of statement
      .slice(at + "import".length)
      .replace(/[()#]/g, " ")
      .split(",")) {
      const [name, , alias] = item.trim().split(/\s+/);
      if (!name) continue;
      const local = alias ?? name;
      const wanted: Import = from ? { module: from, name } : { module: name };
      if (alias) wanted.local = alias;
      if (topLevel && !local.includes(".")) wanted.offeredAs = local;
      bindings.push({ wanted, local });
    }
  }
  return bindings;
}

/** Adds what the code reads from each import, such as `total` in `cart.total()`. */
export function withMembers(bindings: Binding[], code: string): Import[] {
  const found = new Map<string, string[]>();
  return bindings.map(({ wanted, local }) => {
    // By convention a module's name has no capital, and the attributes of anything else are not followed.
    if (wanted.name && /^[A-Z]/.test(wanted.name)) return wanted;
    const members = entry(found, local, () => (local === "*" ? wordsIn(code) : attributesOf(local, code)));
    return members.length > 0 ? { ...wanted, members } : wanted;
  });
}

const wordsIn = (code: string): string[] => unique(code.match(/(?<![.\w])[A-Za-z]\w*/g) ?? []);

const WORD = /[\w\x80-\xff]+/y;

function attributesOf(local: string, code: string): string[] {
  const names = new Set<string>();
  const prefix = `${local}.`;
  for (let at = code.indexOf(prefix); at !== -1; at = code.indexOf(prefix, at + 1)) {
    if (/[\w.]/.test(code.charAt(at - 1))) continue;
    if (code.endsWith("from ", at) || code.endsWith("import ", at)) continue;
    WORD.lastIndex = at + prefix.length;
    const name = WORD.exec(code)?.[0];
    if (name) names.add(decoded(name));
  }
  return [...names];
}
