import { languageOf } from "../../protocol/syntax/language.ts";
import { entry, once } from "../collections.ts";
import type { Target } from "../languages/language.ts";
import { linked, names } from "../link.ts";
import type { Import } from "../model.ts";
import { folderOf } from "../paths.ts";
import { mentioning, outlineIn, type Snapshot } from "../snapshot.ts";
import { type Chain, type Declared, lastName, type Outline, ownerOf, type Reference, UNKNOWN } from "./outline.ts";

/** A symbol, or without one a whole module. */
export interface Located {
  path: string;
  symbol?: Declared;
}

/** `outside` the repository; `missing` from the place where it should be; or undefined if the code does not show it. */
export type Meaning = Located | "outside" | "missing" | undefined;

export const CONSTRUCTOR = /^(__init__|constructor)$/;
/** Types and imports can go round in a circle. */
const DEEPEST = 12;

export const localOf = ({ local, name, module }: Import): string => local ?? name ?? module;

export const symbolsByName = once(({ symbols }: Outline) => {
  const byName = new Map<string, Declared[]>();
  for (const symbol of symbols) if (!symbol.inner) entry(byName, symbol.name, () => []).push(symbol);
  return byName;
});

const isLocated = (meaning: Meaning): meaning is Located => typeof meaning === "object";

/** Follows names by imports, declared types and inheritance. It infers nothing that the code does not write down. */
export const resolverOf = once((snapshot: Snapshot) => {
  const { modules } = linked(snapshot.index);
  const { originOf } = names(snapshot.index);

  /** Java and Rust let a field and a method share a name. */
  function own(path: string, name: string, isCalled = true): Located | undefined {
    const outline = outlineIn(snapshot, path);
    const all = (outline && symbolsByName(outline).get(name)) ?? [];
    const symbol = all.findLast(({ kind }) => (kind === "function") === isCalled) ?? all[0];
    return symbol && { path, symbol };
  }

  const bindings = new Map<string, Map<string, Target | "outside">>();
  const bindingsOf = (path: string) =>
    entry(bindings, path, () => {
      const { facts, links = [] } = modules.get(path) ?? {};
      const bound = new Map<string, Target | "outside">();
      for (const wanted of facts?.imports ?? []) if (wanted.module) bound.set(localOf(wanted), "outside");
      for (const { wanted, target } of links) bound.set(localOf(wanted), target);
      return bound;
    });

  function inModule(path: string, name: string, depth: number): Meaning {
    if (depth > DEEPEST) return undefined;
    const origin = originOf(path, name);
    if (!origin) return follow(path, name.split("."), { depth: depth + 1 });
    if (!origin.name) return { path: origin.path };
    const found = own(origin.path, origin.name);
    if (found) return found;
    // It is exported under another name than its own.
    const line = modules.get(origin.path)?.facts.definitions.find((it) => it.name === origin.name)?.line;
    if (line === undefined) return follow(origin.path, origin.name.split("."), { depth: depth + 1 });
    const symbol = outlineIn(snapshot, origin.path)?.symbols.find((it) => it.first <= line && line <= it.line);
    return symbol && { path: origin.path, symbol };
  }

  const elsewhere = new Map<string, string[]>();
  /** Go and Rust may declare a method in another file than its type. */
  const filesWith = (path: string, type: string) =>
    entry(elsewhere, `${path}\0${type}`, () => {
      const language = languageOf(path);
      if (language !== "go" && language !== "rust") return [];
      const near = [...modules.keys()].filter(
        (other) => languageOf(other) === language && (language === "rust" || folderOf(other) === folderOf(path)),
      );
      const declares = new RegExp(
        `(?:\\bimpl\\b[^{;]{0,200}|^func \\([^)]{0,80})\\b${type.replace(/\W/g, ".")}\\b`,
        "m",
      );
      return mentioning(snapshot, type, near).filter((it) => it !== path && declares.test(snapshot.text(it) ?? ""));
    });

  function basesOf(path: string, { bases, name }: Declared, depth: number): Meaning[] {
    return bases.map((base) => follow(path, base, { within: ownerOf(name), depth: depth + 1 }));
  }

  function inType(path: string, type: Declared, name: string, depth: number, isCalled?: boolean): Meaning {
    const full = `${type.name}.${name}`;
    const found = own(path, full, isCalled);
    if (found || depth > DEEPEST) return found;
    for (const other of mentioning(snapshot, name, filesWith(path, type.name))) {
      const extension = own(other, full, isCalled);
      const extended = extension && follow(other, [type.name], { depth: depth + 1 });
      if (extension && (!isLocated(extended) || extended.path === path)) return extension;
    }
    let meaning: Meaning = "missing";
    for (const base of basesOf(path, type, depth)) {
      const inherited = isLocated(base) ? step(base, name, depth + 1, isCalled) : undefined;
      if (isLocated(inherited)) return inherited;
      if (inherited !== "missing") meaning = undefined;
    }
    return meaning;
  }

  function step({ path, symbol }: Located, name: string, depth: number, isCalled?: boolean): Meaning {
    if (!symbol) {
      const found = inModule(path, name, depth);
      return found === "missing" && originOf(path, "default") ? undefined : found;
    }
    if (symbol.kind === "type") return inType(path, symbol, name, depth, isCalled);
    const member = own(path, `${symbol.name}.${name}`);
    if (member || !symbol.type || depth > DEEPEST) return member;
    return follow(path, [...symbol.type, name], { within: ownerOf(symbol.name), depth: depth + 1, isCalled });
  }

  /** What the first names of a chain mean in a file, and how many of them that took. */
  function start(path: string, chain: Chain, { within = "", depth, isCalled }: Context): [Meaning, number] {
    const [head = UNKNOWN] = chain;
    if (head === UNKNOWN) return [undefined, 1];
    const asked = chain.length === 1 ? isCalled : false;
    const isJava = languageOf(path) === "java";
    for (let name = isJava ? within : ""; name; name = ownerOf(name)) {
      const type = own(path, name, false)?.symbol;
      const member = type?.kind === "type" ? inType(path, type, head, depth + 1, asked) : undefined;
      if (isLocated(member)) return [member, 1];
    }
    for (let length = chain.length; length > 0; length--) {
      const target = bindingsOf(path).get(chain.slice(0, length).join("."));
      if (target === "outside")
        return [own(path, head) ?? (length > 1 ? undefined : target), own(path, head) ? 1 : length];
      if (!target || (target.path === path && target.name === head)) continue;
      return [target.name ? inModule(target.path, target.name, depth + 1) : { path: target.path }, length];
    }
    const found = own(path, head, asked);
    if (found) return [found, 1];
    const { facts, links = [] } = modules.get(path) ?? {};
    const stars = links.filter(({ wanted, target }) => wanted.name === "*" && target.path !== path);
    for (const { target } of depth < DEEPEST / 2 ? stars : []) {
      const prefix = target.name === "*" ? "" : `${target.name}.`;
      const starred = prefix ? own(target.path, prefix + head) : inModule(target.path, head, depth + 3);
      if (isLocated(starred)) return [starred, 1];
    }
    const isSure = facts?.imports.every((wanted) => wanted.name !== "*" || links.some((it) => it.wanted === wanted));
    return [chain.length > 1 ? "outside" : isSure ? "missing" : undefined, 1];
  }

  function follow(path: string, chain: Chain, context: Context): Meaning {
    if (context.depth > DEEPEST) return undefined;
    let [meaning, taken] = start(path, chain, context);
    for (; taken < chain.length; taken++) {
      const isLast = taken === chain.length - 1;
      // What a stranger's function returns may be one of ours, though hardly in Go.
      if (!isLocated(meaning))
        return meaning === "outside" && (isLast || languageOf(path) === "go") ? meaning : undefined;
      meaning = step(meaning, chain[taken] ?? "", context.depth, isLast ? context.isCalled : true);
    }
    return meaning;
  }

  const meanings = new Map<string, Meaning>();
  function meaningOf(path: string, { chain, within, call }: Pick<Reference, "chain" | "within" | "call">): Meaning {
    const key = [path, languageOf(path) === "java" && within, chain, !call].join("\0");
    if (!meanings.has(key)) meanings.set(key, follow(path, chain, { within, depth: 0, isCalled: Boolean(call) }));
    return meanings.get(key);
  }

  return {
    meaningOf,
    /** What calling a type runs. */
    constructorOf({ path, symbol }: Located): Meaning {
      const name = languageOf(path) === "python" ? "__init__" : "constructor";
      return symbol?.kind === "type" ? inType(path, symbol, name, 0) : undefined;
    },
    /** The method of a base type that this one takes the place of. */
    overriddenBy({ path, symbol }: Required<Located>): Meaning {
      const holder = symbol.bases.length > 0 ? symbol : own(path, ownerOf(symbol.name), false)?.symbol;
      const bases = holder ? basesOf(path, holder, 0).filter(isLocated) : [];
      return bases.map((base) => step(base, lastName(symbol.name), 0, true)).find(isLocated);
    },
  };
});

interface Context {
  within?: string;
  depth: number;
  isCalled?: boolean;
}

export const symbolIn = (meaning: Meaning): Declared | undefined => (isLocated(meaning) ? meaning.symbol : undefined);
