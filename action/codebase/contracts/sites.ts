import { Kind, parse as parseGraphql } from "graphql";
import { languageOf } from "../../protocol/syntax/language.ts";
import { parse } from "../../protocol/syntax/parse.ts";
import { entry, unique } from "../collections.ts";
import { isTest } from "../coverage.ts";
import type { Source } from "../model.ts";
import { outlineIn, type Snapshot } from "../snapshot.ts";
import { type Declared, GRAMMARS, lastName, type Outline, ownerOf, symbolAt } from "../symbols/outline.ts";
import { resolverOf } from "../symbols/resolve.ts";
import { lineCounter } from "../text.ts";
import type { Operation } from "./operations.ts";
import { operationsAt, type UrlUse, urlsIn } from "./urls.ts";

export const MOST_FILES = 600;

/** Code that serves an operation, or calls it. */
export interface Site {
  operation: Operation;
  side: "serves" | "calls";
  path: string;
  line: number;
  symbol?: string;
  /** Differs when the code there does. */
  code: string;
}

const GENERATED = /_pb2(_grpc)?\.pyi?$|\.pb(\.gw)?\.go$|_(grpc_)?pb\.(d\.)?[jt]s$|Grpc\.java$/;
const SAYS_GENERATED = /generated\b.*do not edit|@generated|auto-?generated/i;
const GRAPHQL_TEXT =
  /(?:`|"""|"|')(\s*(?:#[^\n]*\s*)?(?:query|mutation|subscription|\{)[\s({][^`]*?\}(?:\s*\$\{\w+\})*\s*)(?:`|"""|"(?!\w)|'(?!\w))/g;

/** The same for `GetPet`, `getPet` and `get_pet`. */
const plain = (name: string) => name.replace(/[\W_]/g, "").toLowerCase();
const urls = new WeakMap<Source, UrlUse[]>();

type Draft = Pick<Site, "operation" | "side" | "line"> & Partial<Site>;
interface File {
  snapshot: Snapshot;
  path: string;
  text: string;
  outline: Outline;
}

const functionsNamed = ({ symbols }: Outline, ...names: string[]) =>
  symbols.filter(({ kind, name }) => kind === "function" && names.map(plain).includes(plain(lastName(name))));
const callsNamed = ({ references }: Outline, name: string) =>
  references.filter(({ call, chain }) => call && plain(chain.at(-1) ?? "") === plain(name));

/** What a function stands in: its type's name and bases, or the trait that it implements. */
function holderOf({ symbols }: Outline, symbol: Declared): string {
  const type = symbols.find(({ name }) => name === ownerOf(symbol.name));
  return [ownerOf(symbol.name), type?.bases, symbol.bases].join(" ");
}

function overHttp({ snapshot, path, text, outline }: File, operations: Operation[]): Draft[] {
  const [source, language] = [snapshot.index.sources.get(path), languageOf(path)];
  if (!source || !language || operations.length === 0) return [];
  const lineAt = lineCounter(text);
  const byUrl = entry(urls, source, () => urlsIn(parse(path, text).root, GRAMMARS[language])).flatMap((use) => {
    const { side, handler, offset, code } = use;
    const line = lineAt(handler?.offset ?? offset);
    const reference = outline.references.find((it) => it.line === line && it.chain.at(-1) === handler?.name);
    const meaning = reference && resolverOf(snapshot).meaningOf(path, reference);
    const named = typeof meaning === "object" && meaning.symbol && { path: meaning.path, line: meaning.symbol.line };
    return operationsAt(use, operations).map((operation): Draft => ({ operation, side, line, code, ...named }));
  });
  // Generators and frameworks name the function after the operation, on both sides.
  const byId = operations.flatMap((operation): Draft[] => {
    if (!operation.id || plain(operation.id).length < 6) return [];
    const isLinked = byUrl.some((draft) => draft.operation === operation && draft.side === "serves");
    const own = isLinked || /client/i.test(path) ? [] : functionsNamed(outline, lastName(operation.id));
    const serving = own.filter((it) => /server|handler|controller|api|route|view/i.test(path + holderOf(outline, it)));
    const calling = callsNamed(outline, operation.id).filter(({ chain, line }) =>
      /client|api|sdk/i.test(
        `${chain.slice(0, -1)} ${
          text
            .split("\n", line)
            .at(-1)
            ?.split(chain.at(-1) ?? "")[0]
        }`,
      ),
    );
    return [
      ...serving.map(({ line }): Draft => ({ operation, side: "serves", line })),
      ...calling.map(({ line }): Draft => ({ operation, side: "calls", line })),
    ];
  });
  return [...byUrl, ...byId];
}

function overGrpc({ snapshot, path, text, outline }: File, operation: Operation): Draft[] {
  const { owner, member, shape } = operation;
  if (!plain(text).includes(plain(owner))) return [];
  const request = /"requestType":"(?:[\w.]*\.)?(\w+)"/.exec(shape)?.[1] ?? owner;
  const serving = functionsNamed(outline, member, `${member}Handler`, `${member}ServiceHandler`).filter((symbol) => {
    const holder = holderOf(outline, symbol);
    if (/client|stub/i.test(holder)) return false;
    const takesRequest = ownerOf(symbol.name) !== "" && symbol.signature.includes(request);
    return holder.includes(owner) || takesRequest || /\(call, callback\)/.test(symbol.signature);
  });
  const isClient = new RegExp(`${owner}\\w*(Client|Stub)|new [\\w.]*${owner}\\(|Client\\(${owner}|Stub\\(`).test(text);
  const calling = callsNamed(outline, member).filter((reference) => {
    // A method of the same name that wraps the call is not the call.
    const meaning = isClient && reference.chain.length > 1 && resolverOf(snapshot).meaningOf(path, reference);
    return meaning !== false && !(typeof meaning === "object" && meaning.path === path);
  });
  return [
    ...serving.map(({ line }): Draft => ({ operation, side: "serves", line })),
    ...calling.map(({ line }): Draft => ({ operation, side: "calls", line })),
  ];
}

function resolversOf({ text, outline }: File, operation: Operation): Draft[] {
  const { owner, member } = operation;
  const lines = text.split("\n");
  return functionsNamed(outline, member, `resolve_${member}`).flatMap((symbol): Draft | [] => {
    // In a map of resolvers, the root type is the key above.
    const depth = lines[symbol.line - 1]?.search(/\S/) ?? 0;
    const above = lines.slice(0, symbol.line - 1).findLast((line) => line.trim() && line.search(/\S/) < depth);
    const around = [holderOf(outline, symbol), symbol.marks, /@\w+/.exec(symbol.signature), above].join(" ");
    return around.toLowerCase().includes(owner.toLowerCase()) ? { operation, side: "serves", line: symbol.line } : [];
  });
}

/** The root fields that the queries in a text ask for. */
function queriesIn(path: string, text: string, operations: Operation[]): Draft[] {
  const lineAt = lineCounter(text);
  const documents = languageOf(path) ? [...text.matchAll(GRAPHQL_TEXT)] : [{ 1: text, index: 0 }];
  return documents.flatMap(({ 1: document = "", index }) => {
    try {
      return parseGraphql(document.replace(/\$\{\w+\}/g, "")).definitions.flatMap((definition) => {
        if (definition.kind !== Kind.OPERATION_DEFINITION) return [];
        return definition.selectionSet.selections.flatMap((selection) => {
          const name = selection.kind === Kind.FIELD && plain(`${definition.operation}${selection.name.value}`);
          const line = lineAt(index) + (selection.loc?.startToken.line ?? 1) - 1;
          const asked = operations.filter((operation) => plain(operation.name) === name);
          return asked.map((operation): Draft => ({ operation, side: "calls", line, code: document }));
        });
      });
    } catch {
      // It only looked like a query.
      return [];
    }
  });
}

/** What a file must mention to have to do with the operation. */
function wordsOf({ kind, member, id }: Operation): string[] {
  const words =
    kind === "openapi" ? [...member.split("/").filter((part) => /^[\w.-]+$/.test(part)), id ?? ""] : [member];
  return words.map(plain).filter(Boolean);
}

/** Goes by names, paths and the habits of the usual frameworks, so a site is a strong hint and no proof. */
export function sitesOf(snapshot: Snapshot, operations: Operation[]): { sites: Site[]; complete: boolean } {
  const words = unique(operations.flatMap(wordsOf));
  const mentions = new RegExp(words.join("|") || "$^");
  const files = snapshot.index.paths.filter((path) => {
    const text = (words.length > 0 && (languageOf(path) || /\.(graphql|gql)$/.test(path)) && snapshot.text(path)) || "";
    return text && !GENERATED.test(path) && !SAYS_GENERATED.test(text.slice(0, 600)) && mentions.test(plain(text));
  });
  files.sort((a, b) => Number(isTest(snapshot.index, a)) - Number(isTest(snapshot.index, b)));
  const sites = files.slice(0, MOST_FILES).flatMap((path) => {
    const text = snapshot.text(path) ?? "";
    const flat = plain(text);
    const near = operations.filter((operation) => wordsOf(operation).some((word) => flat.includes(word)));
    const of = (kind: Operation["kind"]) => near.filter((operation) => operation.kind === kind);
    const file = { snapshot, path, text, outline: outlineIn(snapshot, path) ?? { symbols: [], references: [] } };
    const drafts = [
      ...overHttp(file, of("openapi")),
      ...of("protobuf").flatMap((operation) => overGrpc(file, operation)),
      ...of("graphql").flatMap((operation) => resolversOf(file, operation)),
      ...(of("graphql").length > 0 ? queriesIn(path, text, of("graphql")) : []),
    ];
    return drafts.map((draft): Site => {
      const outline = outlineIn(snapshot, draft.path ?? path);
      const symbol = outline && symbolAt(outline, draft.line);
      const isOwn =
        symbol?.kind === "function" && (draft.side === "calls" || draft.path || !draft.code?.includes("\n"));
      return { path, ...draft, symbol: symbol?.name, code: isOwn ? symbol.code : (draft.code ?? "") };
    });
  });
  const distinct = new Map(
    sites.map((site) => [
      [site.operation.contract, site.operation.name, site.side, site.path, site.symbol ?? site.line].join(),
      site,
    ]),
  );
  return { sites: [...distinct.values()], complete: files.length <= MOST_FILES };
}

export const placeOf = ({ path, line, symbol }: Site): string => `${path}:${line}${symbol ? ` in ${symbol}` : ""}`;
