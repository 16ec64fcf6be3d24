import { createHash } from "node:crypto";
import type { Language } from "../../protocol/syntax/language.ts";
import type { Node } from "../../protocol/syntax/tree.ts";
import { lineCounter, shorten, tidySignature } from "../text.ts";
import type { Access, Declaration, Grammar, Parameter } from "./grammar.ts";
import { go } from "./grammars/go.ts";
import { java } from "./grammars/java.ts";
import { python } from "./grammars/python.ts";
import { rust } from "./grammars/rust.ts";
import { script } from "./grammars/script.ts";

export const GRAMMARS: Record<Language, Grammar> = { python, script, go, rust, java };

/**
 * The names that lead to something, such as `Cart`, `items`, `first` for `cart.items().first`. A local variable is
 * replaced by its type, or by where its value came from.
 */
export type Chain = string[];
/** Stands in a chain for an expression of which nothing is known. */
export const UNKNOWN = "?";
const LONGEST_CHAIN = 10;

/** A function, a type or a value that a file declares. */
export interface Declared {
  /** With the names of what it stands in, such as `Cart.total`. */
  name: string;
  kind: "function" | "type" | "value";
  /** Of its name. `first` includes its decorators. */
  line: number;
  first: number;
  last: number;
  signature: string;
  /** Its decorators or attributes. */
  marks: string;
  /** A hash of its code, without comments, layout and the members that are declared on their own. */
  code: string;
  parameters?: Parameter[];
  takesReceiver?: boolean;
  /** As written. */
  returns?: string;
  /** What it gives when it is called or read. */
  type?: Chain;
  bases: Chain[];
  /** It stands in a function, so nothing else can name it. */
  inner: boolean;
  /** It is one of the tests that Rust keeps beside the code. */
  forTests: boolean;
}

export interface Call {
  positional: number;
  keywords: string[];
  /** Some argument stands for any number of them. */
  spread: boolean;
  /** The arguments without white space, to tell whether they were edited. */
  text: string;
}

export interface Reference {
  chain: Chain;
  line: number;
  /** The outermost function, or else the type or the value, that it stands in. */
  within?: string;
  /** The chain is written out, with no variable or call in it. */
  direct: boolean;
  call?: Call;
}

export interface Outline {
  symbols: Declared[];
  references: Reference[];
}

interface Place {
  locals: Map<string, Chain>;
  /** What a declaration here is a member of. */
  prefix?: string;
  within?: string;
  inType: boolean;
  inFunction: boolean;
  forTests: boolean;
  /** The traits that the methods here implement. */
  traits?: Chain[];
}

const MARK = /^(decorator|attribute_item)$/;
const FOR_TESTS = /#\[(cfg\((all\()?test\b|(\w+::)*test\b)/;
const WRAPPER =
  /^(?:[&*("'\s]|(?<=')\w+ |mut |dyn |impl |(?:\w+(?:\.|::))*(?:Option(?:al)?|Result|Box|A?[Rr]c|Promise)[<[])+/;

/** The type whose members a value of this written type has. */
function typeChain(written: string, { locals }: Place): Chain {
  const plain = written
    .slice(0, 300)
    .replace(/\s*\|\s*(None|null|undefined)\b/g, "")
    .replace(WRAPPER, "");
  const [, path = "", after] = /^([\p{L}_$][\p{L}\d_$]*(?:(?:\.|::)[\p{L}\d_$]+)*)\s*(\[\]|\||\{)?/u.exec(plain) ?? [];
  if (!path || after || /^([A-Z]|(\w+\.)?[Aa]ny|[Oo]bject|unknown)$/.test(path)) return [UNKNOWN];
  return /^(Self|this|\w+\.Self)$/.test(path) ? (locals.get("Self") ?? [UNKNOWN]) : path.split(/\.|::/);
}

/** What one file declares, and every name that it uses. */
export function outlineOf(root: Node, text: string, grammar: Grammar): Outline {
  const lineAt = lineCounter(text);
  const outline: Outline = { symbols: [], references: [] };
  /** Names that are declared or already recorded, by offset. */
  const handled = new Set<number>();
  const members = new Set<Node>();

  function chainOf(node: Node | undefined, place: Place, room = LONGEST_CHAIN): Chain {
    if (!node || room === 0) return [UNKNOWN];
    const inner = grammar.unwraps(node);
    if (inner) return chainOf(inner, place, room - 1);
    const access = grammar.accesses(node);
    if (access) return chainTo(access, place, room);
    const isWord = node.children.length <= 1 && /^[\p{L}_$][\p{L}\d_$]*$/u.test(node.text);
    return isWord ? chainTo({ name: node }, place, room) : [UNKNOWN];
  }

  function chainTo({ object, name }: Access, place: Place, room = LONGEST_CHAIN): Chain {
    if (!object)
      return (name.field !== "path" || name.text === "Self" ? place.locals.get(name.text) : undefined) ?? [name.text];
    const before = chainOf(object, place, room - 1);
    return [...(before.length < LONGEST_CHAIN ? before : [UNKNOWN]), name.text];
  }

  function record(access: Access, place: Place): void {
    const { object, name, args } = access;
    if (handled.has(name.from)) return;
    handled.add(name.from);
    // A call of `super` or `this` is one of a constructor.
    if (!object && place.locals.has(name.text) && !(args && /^(super|this|cls)$/.test(name.text))) return;
    const head =
      object && object.text.length < 200 ? /^([\w$]+)(?:(?:\.|::)[\w$]+)*$/.exec(object.text)?.[1] : undefined;
    const direct = !object || (head !== undefined && (head === "Self" || !place.locals.has(head)));
    const reference: Reference = {
      chain: chainTo(access, place),
      line: lineAt(name.from),
      within: place.within,
      direct,
    };
    // Python's `super()` only names the base.
    if (args && !(grammar === python && name.text === "super")) {
      const keywords = args.map((argument) => grammar.keywordOf?.(argument));
      reference.call = {
        positional: keywords.filter((keyword) => keyword === undefined).length,
        keywords: keywords.flatMap((keyword) => (keyword && keyword !== "*" ? keyword : [])),
        spread: keywords.includes("*"),
        text: args.map((argument) => argument.text.slice(0, 200).replace(/\s/g, "")).join(),
      };
    }
    outline.references.push(reference);
  }

  function codeOf(node: Node): string {
    if (node.children.length === 0) return node.text === "," || node.text === ";" ? "" : node.text;
    const isDocstring = node.type === "expression_statement" && node.children[0]?.type === "string";
    if (isDocstring) return "";
    const parts = node.children.map((inner) => (members.has(inner) ? "" : codeOf(inner))).join("");
    // In Python, the same tokens at another indentation are another program.
    return node.type === "block" && parts ? `{${parts}}` : parts;
  }

  function declare(node: Node, found: Declaration, place: Place, marks: Node[]): void {
    const { kind, parameters, takesReceiver } = found;
    const owner = found.owner ?? place.prefix;
    const name = owner ? `${owner}.${found.name.text}` : found.name.text;
    const bases = found.bases?.map((base) => typeChain(base, place)) ?? [];
    const isType = kind === "type" || kind === "extension";
    const inside: Place = {
      locals: new Map(place.locals),
      prefix: name,
      within: place.inFunction ? place.within : name,
      inType: isType,
      inFunction: place.inFunction || kind === "function",
      forTests: place.forTests,
      traits: kind === "extension" ? bases : undefined,
    };
    if (isType || found.owner) {
      const self = place.inFunction ? [UNKNOWN] : (isType ? name : (owner ?? "")).split(".");
      for (const word of ["Self", grammar === rust ? "self" : "this"]) inside.locals.set(word, self);
      if (grammar !== rust) inside.locals.set("super", bases[0] ?? [UNKNOWN]);
    }
    if (found.self) inside.locals.set(found.self, place.locals.get("Self") ?? [UNKNOWN]);
    if (place.inFunction && !place.inType && !/Property|Method|method/.test(node.type))
      for (const { locals } of [place, inside]) locals.set(found.name.text, [UNKNOWN]);
    if (kind !== "extension") handled.add(found.name.from);

    const position = outline.symbols.length;
    walkChildren(node, inside, found.self);
    if (!place.inFunction) members.add(node);
    if (kind === "extension") return;
    const written = marks.map((mark) => mark.text).join("\n");
    const header = text.slice(node.from, found.body?.from ?? node.to).replace(/\s(#|\/\/) .*/g, "");
    const signature = tidySignature(header).replace(/\s*[:;]$/, "");
    outline.symbols.splice(position, 0, {
      name,
      kind,
      line: lineAt(found.name.from),
      first: lineAt(marks[0]?.from ?? node.from),
      last: lineAt(node.to),
      signature: kind === "value" ? shorten(signature, 100) : signature,
      marks: written,
      code: createHash("sha1").update(written).update(codeOf(node)).digest("base64"),
      parameters,
      takesReceiver,
      returns: found.type,
      type: found.type ? typeChain(found.type, inside) : found.value && chainOf(found.value, place),
      bases: place.traits ?? bases,
      inner: place.inFunction,
      forTests: place.forTests,
    });
  }

  function walk(node: Node, outer: Place, marks: Node[], self?: string): void {
    if (node.children.length === 0 && node.field !== "params") {
      if (grammar.refers(node)) record({ name: node }, outer);
      return;
    }
    const written = marks.map((mark) => mark.text).join("\n");
    let place = FOR_TESTS.test(written) ? { ...outer, forTests: true } : outer;
    const found = grammar.declares(node, { inType: place.inType, marks: written });
    if (found && !(found.kind === "value" && place.inFunction)) {
      declare(node, found, place, marks);
      return;
    }
    const access = grammar.accesses(node);
    if (access) record(access, place);
    if (grammar.lambda.test(node.type))
      place = { ...place, locals: new Map(place.locals), inFunction: true, inType: false };
    walkChildren(node, place, self);
  }

  function walkChildren(node: Node, place: Place, self?: string): void {
    let bindings = place.inFunction ? grammar.binds(node) : [];
    for (const { name } of bindings) handled.add(name.from);
    // A variable is known in the body that follows it, but not in its own value.
    const bind = () => {
      for (const { name, type, value } of bindings)
        if (name.text !== self) place.locals.set(name.text, type ? typeChain(type, place) : chainOf(value, place));
      bindings = [];
    };
    let marks: Node[] = [];
    for (const inner of grammar.childrenOf?.(node) ?? node.children) {
      if (inner.field === "body") bind();
      const isMark = MARK.test(inner.type);
      walk(inner, place, isMark ? [] : marks, inner.field === "parameters" ? self : undefined);
      if (isMark) marks.push(inner);
      else if (marks.length > 0) marks = [];
    }
    bind();
  }

  walkChildren(root, { locals: new Map(), inType: false, inFunction: false, forTests: false });
  return outline;
}

export const lastName = (name: string): string => name.slice(name.lastIndexOf(".") + 1);
export const ownerOf = (name: string): string => name.slice(0, Math.max(0, name.lastIndexOf(".")));

/** The innermost symbol that holds a line. */
export const symbolAt = ({ symbols }: Outline, line: number): Declared | undefined =>
  symbols.findLast(({ first, last }) => first <= line && line <= last);
