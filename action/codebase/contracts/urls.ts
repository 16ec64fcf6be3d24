import { field, type Node } from "../../protocol/syntax/tree.ts";
import type { Grammar } from "../symbols/grammar.ts";
import { HTTP_METHODS, type Operation } from "./operations.ts";

/** A URL's path that stands in code, as a route or in a request. */
export interface UrlUse {
  /** With `{}` for each part that is filled in. */
  url: string;
  side: "serves" | "calls";
  /** Empty if the code does not show any. */
  methods: string[];
  offset: number;
  /** The call or the decorator. */
  code: string;
  /** Where the function that a route names stands. */
  handler?: { name: string; offset: number };
}

const STRING = /^(string|(interpreted_|raw_)?string_literal|TemplateLiteral)$/;
const HOLE = /\$?\{[^{}]*\}|<[^<>]*>|%[sdv]|(?<=\/):\w+/g;
const FORMATS = /^(Sprintf|format|formatted|create|urljoin|URL)$/;
const PREFIXES = /^(APIRouter|Blueprint|RequestMapping|Group|Controller|Path|PathPrefix|nest|scope|Router|use)$/;
const ROUTES = /^(route|api_route|Route|Handle(Func)?|path|add_url_rule|add_(api_)?route|resource)$/;
const ROUTER = /(app|router|routes?|mux|server|group|fastify)$|^([egr]|v\d)$/i;
const METHOD = new RegExp(
  `(?:(?<=["'.]|Method|::)|\\b(?=\\w+\\())(${HTTP_METHODS.join("|")})(?=["' (,)}]|Mapping)`,
  "gi",
);

/** A string, or a sum of strings and other things. */
function textOf(node: Node): string | undefined {
  if (STRING.test(node.type) || (node.type === "Literal" && /^["']/.test(node.text)))
    return node.text.replace(/^\w*#*["'`]+|["'`]+#*$/g, "");
  if (!/^binary_|^BinaryExpression$/.test(node.type) || node.children[1]?.text !== "+") return undefined;
  const parts = [field(node, "left"), field(node, "right")].map((part) => part && textOf(part));
  return parts.some((part) => part !== undefined) ? parts.map((part) => part ?? "{}").join("") : undefined;
}

const methodsIn = (code: string) => [...new Set(Array.from(code.matchAll(METHOD), ([, it = ""]) => it.toLowerCase()))];

export function urlsIn(root: Node, grammar: Grammar): UrlUse[] {
  const uses: UrlUse[] = [];
  const prefixes: string[] = [];
  const isClient = /@FeignClient|retrofit2|@HttpExchange/.test(root.text);

  function found(text: string, node: Node, above: Node[]): void {
    const [, verb, written = ""] = /^(?:([A-Z]+) )?(\S*)$/.exec(text.replace(HOLE, "{}")) ?? [];
    const mark = above.slice(-7).findLast(({ type }) => /^(decorator|Decorator|annotation|attribute_item)$/.test(type));
    const holder = above.slice(-6).findLast((it) => {
      const access = grammar.accesses(it);
      return (
        access?.args?.some(({ from, to }) => from <= node.from && node.to <= to) && !FORMATS.test(access.name.text)
      );
    });
    const { name, object, args = [] } = (holder && grammar.accesses(holder)) ?? {};
    const callee = name?.text ?? /\w+(?=\()/.exec(mark?.text ?? "")?.[0] ?? "";
    const code = (mark ?? holder ?? node).text;
    const own = HTTP_METHODS.filter((method) => callee.toLowerCase().replace("mapping", "") === method);
    const last = args.length > 1 ? args.at(-1) : undefined;
    const isRoute = last && (ROUTES.test(callee) || (own.length > 0 && ROUTER.test(object?.text ?? "")));
    const serves = Boolean(mark ? !isClient && (own.length > 0 || /route|Mapping|Path/i.test(callee)) : isRoute);
    const url = written.replace(/[?#].*/, "");
    if (PREFIXES.test(callee)) prefixes.push(url);
    if (mark && PREFIXES.test(callee) && !above.some(({ type }) => /^method_|^MethodDef/.test(type))) return;
    if (!serves && (!url.includes("/") || PREFIXES.test(callee))) return;
    // A request's method may be given a little further on, and an inline handler's code says nothing of its route's.
    const statement = above.findLast(({ type }) => /statement|declaration$/i.test(type))?.text ?? code;
    const around = serves
      ? last && grammar.lambda.test(last.type)
        ? ""
        : mark
          ? code
          : chained(holder, above)
      : statement;
    const methods = verb ? [verb.toLowerCase()] : own.length > 0 ? own : methodsIn(around);
    const named = serves && !mark && last && !grammar.lambda.test(last.type) && /([\w$]+)\W*$/.exec(last.text);
    const handler = named ? { name: named[1] ?? "", offset: last.from + named.index } : undefined;
    uses.push({ url, side: serves ? "serves" : "calls", methods, offset: node.from, code, handler });
  }

  function walk(node: Node, above: Node[]): void {
    const text = textOf(node);
    if (text !== undefined) {
      if (text.length < 300) found(text, node, above);
      return;
    }
    above.push(node);
    // `@GetMapping` alone has the path of its class.
    if (/^(marker_annotation|Decorator)$/.test(node.type) && /^@\w+(Mapping|\(\))$/.test(node.text)) {
      const methods = HTTP_METHODS.filter((method) => node.text.toLowerCase().startsWith(`@${method}`));
      if (methods.length > 0) uses.push({ url: "", side: "serves", methods, offset: node.from, code: node.text });
    }
    for (const inner of node.children) walk(inner, above);
    above.pop();
  }
  walk(root, []);
  return uses.flatMap((use) => [
    use,
    ...(use.side === "serves" ? prefixes : []).flatMap((it) =>
      it === use.url ? [] : { ...use, url: `${it}/${use.url}` },
    ),
  ]);
}

/** A route's own arguments, and a `.Methods("GET")` after it, without the routes before it in the same chain. */
function chained(call: Node | undefined, above: Node[]): string {
  const after = above.findLast(
    (node) => call && node.from === call.from && /^\.Methods\(/.test(node.text.slice(call.text.length)),
  );
  return (after ?? field(call, "arguments"))?.text ?? "";
}

const segmentsOf = (url: string) =>
  url
    .replace(/^\w+:\/\/[^/]*/, "")
    .replace(HOLE, "{}")
    .split("/")
    .filter(Boolean);
/** What may stand before an operation's path. */
const BASE = /^(\{\})*(api|rest|v\d+\w*)?$/;

/** The operations with the path that fits best, and the method if the code shows one. */
export function operationsAt({ url, methods, side }: UrlUse, operations: Operation[]): Operation[] {
  const written = segmentsOf(url);
  const scored = operations.flatMap((operation) => {
    const own = segmentsOf(operation.member);
    const before = written.length - own.length;
    const fixed = own.filter((segment) => segment !== "{}").length;
    const isSame = (segment: string, at: number) => {
      const theirs = written[before + at];
      return (
        segment === theirs ||
        `{}${segment}` === theirs ||
        `${segment}{}` === theirs ||
        (segment === "{}" && side === "calls")
      );
    };
    const fits = before >= 0 && fixed > 0 && own.every(isSame) && written.slice(0, before).every((it) => BASE.test(it));
    return fits ? { operation, score: own.length + fixed } : [];
  });
  const best = Math.max(...scored.map(({ score }) => score));
  const atPath = scored.flatMap(({ operation, score }) => (score === best ? operation : []));
  const wanted = methods.length === 0 && side === "calls" && atPath.length > 1 ? ["get"] : methods;
  return atPath.filter(({ owner }) => wanted.length === 0 || wanted.includes(owner));
}
