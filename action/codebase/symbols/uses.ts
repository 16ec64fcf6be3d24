import { languageOf } from "../../protocol/syntax/language.ts";
import { entry, once, unique } from "../collections.ts";
import { isTest } from "../coverage.ts";
import { graphOf } from "../graph.ts";
import { linked, names } from "../link.ts";
import { byText, folderOf } from "../paths.ts";
import { mentioning, outlineIn, type Snapshot } from "../snapshot.ts";
import { type Declared, lastName, ownerOf, type Reference, symbolAt } from "./outline.ts";
import { CONSTRUCTOR, localOf, type Meaning, resolverOf, symbolIn, symbolsByName } from "./resolve.ts";

/** The most files that are parsed to find the uses of one symbol. Those that import its file come first. */
export const MOST_SEARCHED = 300;
/** How far tests are looked for: through this many callers of callers, and this many of them in all. */
const TO_TESTS = { steps: 3, symbols: 12 };

export interface Found {
  path: string;
  symbol: Declared;
}

export interface Use {
  path: string;
  reference: Reference;
  /**
   * `sure`: imports and declared types lead to it. `likely`: the receiver's type is not written down, and no other
   * method has the name. `possible`: another has, or the call goes through a base type.
   */
  certainty: "sure" | "likely" | "possible";
  inTest: boolean;
}

export const siteOf = ({
  path,
  reference: { line, within },
}: {
  path: string;
  reference: Pick<Reference, "line" | "within">;
}): string => `${path}:${line}${within ? ` in ${within}` : ""}`;

/** The symbols that a name such as `total` or `Cart.total` may mean. */
export function findSymbols(snapshot: Snapshot, wanted: string, files?: string[]): Found[] {
  const name = wanted.replace(/::|#/g, ".").replace(/\(.*/s, "").trim();
  const all = mentioning(snapshot, lastName(CONSTRUCTOR.test(lastName(name)) ? ownerOf(name) : name), files)
    .slice(0, MOST_SEARCHED)
    .flatMap((path) => {
      const outline = outlineIn(snapshot, path);
      return [...(outline ? symbolsByName(outline) : [])].flatMap(([own, symbols]) => {
        const symbol = symbols.findLast(({ kind }) => kind === "function") ?? symbols[0];
        return symbol && `.${own}`.endsWith(`.${name}`) ? { path, symbol } : [];
      });
    });
  const exact = all.filter(({ symbol }) => symbol.name === name);
  return exact.length > 0 ? exact : all;
}

const known = once((_snapshot: Snapshot) => new Map<string, { uses: Use[]; complete: boolean }>());

/** Where a symbol is called or named: in code before tests, and the sure ones first. */
export function usesOf(snapshot: Snapshot, found: Found): { uses: Use[]; complete: boolean } {
  const { path, symbol } = found;
  return entry(known(snapshot), `${path}\0${symbol.name}\0${symbol.kind}`, () => search(snapshot, found));
}

function search(snapshot: Snapshot, { path: home, symbol }: Found) {
  const { index } = snapshot;
  const { meaningOf, constructorOf, overriddenBy } = resolverOf(snapshot);
  const word = lastName(symbol.name);
  const isConstructor = CONSTRUCTOR.test(word);
  const isMethod = !isConstructor && symbol.kind === "function" && ownerOf(symbol.name) !== "";
  const words = isConstructor ? [word, lastName(ownerOf(symbol.name))] : [word];
  const dependants = graphOf(index).dependants.get(home) ?? new Map();
  const isNear = (path: string) => dependants.has(path) || folderOf(path) === folderOf(home);
  const aliases = new Map([...dependants.keys()].map((path) => [path, aliasesIn(snapshot, path, home)]));
  const kin = [...index.sources.keys()].filter((path) => languageOf(path) === languageOf(home));
  const files = unique([
    home,
    ...mentioning(snapshot, words.at(-1) ?? "", kin),
    ...[...aliases].flatMap(([path, own]) => (own.length > 0 ? path : [])),
  ]).sort((a, b) => Number(isNear(b)) - Number(isNear(a)));
  const searched = files.slice(0, MOST_SEARCHED);

  const is = (meaning: Meaning, other = symbol) => {
    const found = symbolIn(meaning);
    const isSame = found?.name === other.name && found.kind === other.kind;
    return isSame && (found === other || (typeof meaning === "object" && meaning.path === home));
  };
  const overridden = isMethod ? symbolIn(overriddenBy({ path: home, symbol })) : undefined;
  const hasNamesake = searched.some((path) =>
    outlineIn(snapshot, path)?.symbols.some(
      ({ name, kind }) => kind === "function" && name.endsWith(`.${word}`) && name !== symbol.name,
    ),
  );

  function certaintyOf(path: string, reference: Reference): Use["certainty"] | undefined {
    const meaning = meaningOf(path, reference);
    if (is(meaning)) return "sure";
    if (isConstructor)
      return reference.call && typeof meaning === "object" && is(constructorOf(meaning)) ? "sure" : undefined;
    if (!isMethod || !reference.call || reference.chain.length < 2 || reference.chain.at(-1) !== word) return undefined;
    if (overridden && is(meaning, overridden)) return "possible";
    if (meaning !== undefined && meaning !== "missing") return undefined;
    // A short name is as likely to be that of a library's method.
    const isDistinctive = /[a-z][A-Z_]|^_/.test(word) || word.length > 7;
    if (!hasNamesake && isDistinctive) return "likely";
    return isNear(path) ? "possible" : undefined;
  }

  const uses = searched.flatMap((path) => {
    const outline = outlineIn(snapshot, path);
    // A subclass may have inherited the constructor, and `super(…)` names a base.
    const heirs = isConstructor ? outline?.symbols.filter(({ bases }) => bases.length > 0) : [];
    const wanted = new Set([
      ...words,
      ...(aliases.get(path) ?? []),
      ...(heirs ?? []).map(({ name }) => lastName(name)),
    ]);
    return (outline?.references ?? []).flatMap((reference): Use | [] => {
      const certainty = wanted.has(reference.chain.at(-1) ?? "") && certaintyOf(path, reference);
      if (!certainty || !outline) return [];
      const inTest = isTest(index, path) || Boolean(symbolAt(outline, reference.line)?.forTests);
      return { path, reference, certainty, inTest };
    });
  });
  const rank = ({ certainty, inTest }: Use) => Number(certainty === "possible") * 2 + Number(inTest);
  uses.sort((a, b) => rank(a) - rank(b) || byText(a.path, b.path) || a.reference.line - b.reference.line);
  return { uses, complete: files.length === searched.length };
}

/** The names under which a file takes things from `home`, where those are not the things' own. */
function aliasesIn({ index }: Snapshot, path: string, home: string): string[] {
  return (linked(index).modules.get(path)?.links ?? []).flatMap(({ wanted, target }) => {
    const taken = (wanted.members ?? []).map((member) => [member, member]);
    if (target.name) taken.push([target.name, lastName(localOf(wanted))]);
    return taken.flatMap(([name = "", local = ""]) => {
      const origin = names(index).originOf(target.path, name);
      return origin?.path === home && origin.name && origin.name !== local ? local : [];
    });
  });
}

/** The tests that use a symbol. If none does, those that use its callers. */
export function testsOf(snapshot: Snapshot, start: Found): Use[] {
  const seen = new Set([start.symbol]);
  let frontier = [start];
  for (let step = 0; step < TO_TESTS.steps && frontier.length > 0; step++) {
    const uses = frontier.flatMap((found) => usesOf(snapshot, found).uses).filter((it) => it.certainty !== "possible");
    const tests = uses.filter(({ inTest }) => inTest);
    if (tests.length > 0) return tests;
    frontier = uses.flatMap(({ path, reference }) => {
      const symbol = outlineIn(snapshot, path)?.symbols.find(({ name }) => name === reference.within);
      return symbol && seen.size < TO_TESTS.symbols && seen.size < seen.add(symbol).size ? { path, symbol } : [];
    });
  }
  return [];
}
