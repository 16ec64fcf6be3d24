import { languageOf } from "../../protocol/syntax/language.ts";
import { entry } from "../collections.ts";
import { linked, names } from "../link.ts";
import { outlineIn, type Snapshot } from "../snapshot.ts";
import { type Declared, lastName, ownerOf } from "./outline.ts";
import { CONSTRUCTOR, resolverOf, symbolIn } from "./resolve.ts";
import { fits, isSameShape, mismatch } from "./signatures.ts";
import { type Found, findSymbols, type Use, usesOf } from "./uses.ts";

/** Two states of a repository, and the files in which they differ. */
export interface Diff {
  before: Snapshot;
  after: Snapshot;
  changed: string[];
}

export interface SymbolChange extends Found {
  change: "removed" | "signature" | "body" | "added";
  /** Each overload, on either side. */
  before: Declared[];
  after: Declared[];
}

/** What a file can use without declaring it, and often declared for itself while the language still lacked it. */
const BUILT_IN =
  /^(min|max|clear|any|all|range|open|input|next|zip|map|filter|str|bytes|int|callable|sorted|reversed|\w+Error)$/;
const EVERY_OBJECT = /^(toString|equals|hashCode|clone|default|__\w+__)$/;

function grouped(snapshot: Snapshot, path: string): Map<string, Declared[]> {
  const groups = new Map<string, Declared[]>();
  for (const symbol of outlineIn(snapshot, path)?.symbols ?? []) {
    if (!symbol.inner) entry(groups, `${symbol.name} ${symbol.kind === "function"}`, () => []).push(symbol);
  }
  return groups;
}

/** The symbols whose code differs, the most consequential first. A file that no longer parses has none. */
export function changedSymbols({ before, after, changed }: Diff): SymbolChange[] {
  const sides = changed
    .filter((path) => outlineIn(after, path)?.parses ?? !linked(after.index).paths.has(path))
    .map((path) => ({ path, olds: grouped(before, path), news: grouped(after, path) }));
  const left = new Map(sides.flatMap(({ olds, news }) => [...olds].filter(([key]) => !news.has(key))));
  const changes = sides.flatMap(({ path, olds, news }) =>
    [...new Set([...olds.keys(), ...news.keys()])].flatMap((key): SymbolChange | [] => {
      // What has left one file and come to another has moved.
      const [old, now] = [olds.get(key) ?? left.get(key) ?? [], news.get(key) ?? []];
      const symbol = now.findLast(({ code }) => !old.some((it) => it.code === code)) ?? now.at(-1) ?? old.at(-1);
      if (!symbol || old.map(({ code }) => code).join() === now.map(({ code }) => code).join()) return [];
      const named = languageOf(path) !== "java" || now.length === 1;
      const reshaped =
        symbol.kind === "function" && old.some((it) => !now.some((other) => isSameShape(it, other, named)));
      const change = now.length === 0 ? "removed" : old.length === 0 ? "added" : reshaped ? "signature" : "body";
      return { path, symbol, change, before: old, after: now };
    }),
  );
  const order = ["signature", "removed", "body", "added"];
  return changes.sort((a, b) => order.indexOf(a.change) - order.indexOf(b.change));
}

export interface Caller extends Use {
  /** Why it no longer suits the function. Without one, it may or may not need the change. */
  problem?: ReturnType<typeof mismatch>;
}

function inheritedOverloads(snapshot: Snapshot, found: Found, room = 8): Declared[] {
  const base = resolverOf(snapshot).overriddenBy(found);
  if (typeof base !== "object" || !base.symbol || room === 0 || CONSTRUCTOR.test(lastName(base.symbol.name))) return [];
  const own = grouped(snapshot, base.path).get(`${base.symbol.name} true`) ?? [];
  return [...own, ...inheritedOverloads(snapshot, { path: base.path, symbol: base.symbol }, room - 1)];
}

/** The calls of a function with a new signature that were not brought in line with it. */
export function callersLeftBehind(diff: Diff, { path: home, symbol, before, after }: SymbolChange): Caller[] {
  const inherited = languageOf(home) === "java" ? inheritedOverloads(diff.after, { path: home, symbol }) : [];
  const sides = { before: [...before, ...inherited], after: [...after, ...inherited] };
  const { meaningOf } = resolverOf(diff.after);
  const isAlias = (word: string) =>
    /^([A-Z]|Partial|Readonly|Pick|Omit|impl|dyn)$/.test(word) ||
    [diff.before, diff.after].some((side) => {
      const type = symbolIn(resolverOf(side).meaningOf(home, { chain: [word] }));
      return type?.kind === "value" || (type !== undefined && /\b(interface|trait)\b|^\w+ func\(/.test(type.signature));
    });
  return usesOf(diff.after, { path: home, symbol }).uses.flatMap((use): Caller | [] => {
    const { path, reference, certainty } = use;
    const { chain, within, direct } = reference;
    if (!reference.call) return [];
    const onType =
      direct &&
      chain.length > 1 &&
      lastName(symbol.name) === chain.at(-1) &&
      symbolIn(meaningOf(path, { chain: chain.slice(0, -1), within }))?.kind === "type";
    const call = {
      ...reference.call,
      positional: reference.call.positional - Number(onType && symbol.takesReceiver === true),
    };
    const [old, now] = [outlineIn(diff.before, path), outlineIn(diff.after, path)];
    const isEdited = !old?.references.some((it) => it.call?.text === call.text && it.chain.at(-1) === chain.at(-1));
    const fitted = sides.before.some((signature) => fits(signature, call));
    const problem = mismatch(call, { ...sides, isAlias });
    if (problem === "arguments") {
      // A call that never fitted is one of something else, or a decorator supplies the rest.
      if (fitted || (isEdited && certainty === "sure" && !symbol.marks))
        return { ...use, problem: certainty === "possible" ? undefined : problem };
      return certainty === "sure" && !isEdited ? use : [];
    }
    if (isEdited || !fitted) return [];
    // An argument's type, or what is done with the result, is put right elsewhere in the caller.
    const codeOf = (outline: typeof old) =>
      outline?.symbols.flatMap((it) => (it.name === within ? it.code : [])).join();
    const isAdapted =
      problem !== "order" && problem !== "keyword" && (within ? codeOf(old) !== codeOf(now) : old !== now);
    const isUnchecked = problem === "types" && languageOf(path) === "python";
    return { ...use, problem: certainty === "possible" || isAdapted || isUnchecked ? undefined : problem };
  });
}

/** The places that still name a symbol that is gone. */
export function usesOfRemoved({ before, after }: Diff, { path: home, symbol }: SymbolChange): Use[] {
  const word = lastName(symbol.name);
  const isMember = ownerOf(symbol.name) !== "";
  const isInherited = symbol.bases.length > 0 || symbol.signature.includes("@Override") || EVERY_OBJECT.test(word);
  if (isMember && symbol.kind === "function" && (isInherited || CONSTRUCTOR.test(word))) return [];
  // It may live on in a form that is no declaration.
  const text = after.text(home) ?? "";
  const forms = ["__getattr__", `self.${word} =`, `self.${word}:`, `this.${word} =`, `readonly ${word}:`];
  if (/python|script/.test(languageOf(home) ?? "") && forms.some((form) => text.includes(form))) return [];

  const { meaningOf } = resolverOf(after);
  const left = new Map<string, Use>();
  for (const use of usesOf(before, { path: home, symbol }).uses) {
    const { path, certainty, reference: was } = use;
    if (certainty === "possible") continue;
    if (was.chain.length === 1 && (BUILT_IN.test(word) || (languageOf(path) === "script" && word in globalThis)))
      continue;
    for (const reference of outlineIn(after, path)?.references ?? []) {
      if (reference.chain.at(-1) !== was.chain.at(-1) || reference.chain.join() !== was.chain.join()) continue;
      const meaning = meaningOf(path, reference);
      const isGone = meaning === "missing" || (certainty === "likely" && !meaning && !isDeclared(after, word));
      // A Go package that has lost a name still stands.
      const isGoneFromPackage = meaning === "outside" && languageOf(path) === "go" && !isMember && importsSame(path);
      if (isGone || isGoneFromPackage) left.set(`${path}:${reference.line}`, { ...use, reference });
    }
  }
  return [...left.values()];

  function importsSame(path: string): boolean {
    const modulesOf = ({ index }: Snapshot) =>
      linked(index)
        .modules.get(path)
        ?.links.map(({ wanted }) => wanted.module);
    return Boolean(modulesOf(before)?.every((module) => !module || modulesOf(after)?.includes(module)));
  }
}

const isDeclared = (snapshot: Snapshot, word: string) => findSymbols(snapshot, word).length > 0;

/** The files that still import one that the change deletes. */
export function importsOfDeleted({ before, after }: Diff): { path: string; deleted: string }[] {
  const { paths, modules } = linked(after.index);
  return [...linked(before.index).modules].flatMap(([path, { links }]) => {
    const now = modules.get(path);
    const broken = links.find(({ wanted, target }) => {
      if (paths.has(target.path) || !wanted.module) return false;
      const same = now?.facts.imports.find(({ module, name }) => module === wanted.module && name === wanted.name);
      const leads = same && now?.links.find((link) => link.wanted === same)?.target;
      // Python's `from shop import cart` falls back on the package.
      return same && (!leads || (!target.name && leads.name && !names(after.index).originOf(leads.path, leads.name)));
    });
    return broken ? { path, deleted: broken.target.path } : [];
  });
}
