import type { Parameter } from "./grammar.ts";
import type { Call, Declared } from "./outline.ts";

type Signature = Pick<Declared, "parameters" | "returns" | "signature">;

/** Without layout, quotes or lifetimes. */
const bare = (type = "") => type.replace(/(?<=&)'\w+|\s|^["']|["']$/g, "");
const positional = (parameters: Parameter[] = []) =>
  parameters.filter(({ rest, keywordOnly }) => !rest && !keywordOnly);
const isAsync = ({ signature }: Signature) => /^[^(]*\basync\b/.test(signature);

/** All that a caller depends on. `named` is for a language in which it can name an argument. */
const shapeOf = (symbol: Signature, named = true): string =>
  JSON.stringify([
    symbol.parameters?.map(({ name, type, ...rest }) => [named && name, bare(type), rest]),
    bare(symbol.returns),
    isAsync(symbol),
  ]);

/** Whether it is the same function to its callers. Types that were only written down since do not count. */
export function isSameShape(old: Signature, now: Signature, named: boolean): boolean {
  const parameters = now.parameters?.map((it, at) => ({ ...it, type: old.parameters?.[at]?.type && it.type }));
  return shapeOf(old, named) === shapeOf({ ...now, parameters, returns: old.returns && now.returns }, named);
}

/** Whether the arguments are ones that the function takes, by their number and keywords. */
export function fits({ parameters = [] }: Signature, call: Call): boolean {
  const takes = (kind: Parameter["rest"]) => parameters.some(({ rest }) => rest === kind);
  const inOrder = positional(parameters);
  if (call.positional > inOrder.length && !takes("positional")) return false;
  const filled = inOrder.slice(0, call.positional);
  const open = parameters.filter((parameter) => !parameter.rest && !filled.includes(parameter));
  const isKnown = (keyword: string) =>
    open.some(({ name }) => name === keyword) || (takes("keyword") && !filled.some(({ name }) => name === keyword));
  if (!call.keywords.every(isKnown)) return false;
  return call.spread || open.every(({ name, optional }) => optional || call.keywords.includes(name));
}

/** An argument that the call gives by position now lands in another parameter. */
function shifts(old: Signature, now: Signature, call: Call): boolean {
  const [before, after] = [old, now].map(({ parameters }) => positional(parameters).map(({ name }) => name));
  return (before ?? []).slice(0, call.positional).some((name, at) => {
    const other = after?.[at];
    return Boolean(name && other && name !== other && (after?.includes(name) || before?.includes(other)));
  });
}

/** A type that was not written down, or a union that only grows, refuses no argument that it took. */
function isNarrower(old: string | undefined, now: string | undefined): boolean {
  const allowed = bare(now).split("|");
  if (!old || !now || allowed.some((type) => /^(any|unknown|Object|interface\{\})$/.test(type))) return false;
  return bare(old)
    .split("|")
    .some((type) => !allowed.includes(type));
}

function retypes(old: Signature, now: Signature, call: Call, isAlias: (word: string) => boolean): boolean {
  // What an alias or a type parameter stands for is for the compiler to say.
  const narrows = (from = "", to = "") => isNarrower(from, to) && !`${from} ${to}`.match(/\w+/g)?.some(isAlias);
  const after = positional(now.parameters);
  const given = positional(old.parameters).slice(0, call.positional);
  const returnsOther = !/^(void|None)?$/.test(bare(old.returns)) && narrows(now.returns, old.returns);
  return returnsOther || given.some(({ type }, at) => narrows(type, after[at]?.type));
}

/** Why a call that was written for the old signatures may be wrong for the new. Overloads are several signatures. */
export function mismatch(
  call: Call,
  { before, after, isAlias }: { before: Signature[]; after: Signature[]; isAlias(word: string): boolean },
): "arguments" | "keyword" | "order" | "async" | "types" | undefined {
  const olds = before.filter((old) => fits(old, call));
  const news = after.filter((now) => fits(now, call));
  if (news.length === 0) return "arguments";
  const isKept = (old: Signature) => news.some((now) => shapeOf(now) === shapeOf(old));
  if (olds.length === 0 || olds.some(isKept)) return undefined;
  const names = ({ parameters = [] }: Signature, keyword: string) => parameters.some(({ name }) => name === keyword);
  // `**options` takes a keyword that has lost its parameter, and may do nothing with it.
  if (call.keywords.some((it) => olds.every((old) => names(old, it)) && !news.some((now) => names(now, it))))
    return "keyword";
  const always = (differs: typeof shifts) => olds.every((old) => news.every((now) => differs(old, now, call)));
  if (always(shifts)) return "order";
  if (always((old, now) => isAsync(now) && !isAsync(old) && !/Promise|Future/.test(old.returns ?? ""))) return "async";
  return always((old, now) => retypes(old, now, call, isAlias)) ? "types" : undefined;
}
