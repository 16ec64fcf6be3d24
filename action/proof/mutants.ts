import { type Language, languageOf } from "../protocol/syntax/language.ts";
import { parse } from "../protocol/syntax/parse.ts";
import { splitRustTests } from "../protocol/syntax/rust-tests.ts";
import type { Node } from "../protocol/syntax/tree.ts";

export interface Mutant {
  path: string;
  line: number;
  node: Pick<Node, "from" | "to" | "text">;
  replacement: string;
  /** The lower, the harder it is for a real test to miss. */
  rank: number;
}

/** Each operator, and what takes its place. */
const SWAPS = new Map(
  Object.entries({
    ...{ "+": "-", "-": "+", "*": "/", "/": "*", "//": "*", "%": "*", "+=": "-=", "-=": "+=", "*=": "/=" },
    ...{ "==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": "<=", "<=": "<", ">": ">=", ">=": ">" },
    ...{ "&&": "||", "||": "&&", "??": "&&", and: "or", or: "and", is: "is not", in: "not in" },
  }),
);
const OPERATION =
  /^((binary|comparison|boolean)_(operator|expression)|(Binary|Logical|Assignment)Expression|augmented_assignment|assignment_(statement|expression)|compound_assignment_expr)$/;
const BRANCH = /^(if_(statement|expression)|elif_clause|ternary_expression|IfStatement|ConditionalExpression)$/;
const LITERAL = /^(Literal|integer|float|true|false|string|\w*(int|integer|float|floating_point|string)_literal)$/;
const TOP = /^(module|Program)$/;
const EFFECT = /^(expression_statement|ExpressionStatement|(assignment|inc|dec|raise|throw)_statement|ThrowStatement)$/;
/** No test can tell these from their mutants, or none would compile. */
const INERT =
  /import|^use_|^type$|^type_alias|^attribute_item$|annotation$|^TS(Type(Annotation|Alias|Param)|Interface)|^ExportAll/i;
const LOGGING =
  /^(self\.|this\.)?_?(log|logger|logging|console|slog)\.(debug|info|warn|trace|log)|^(debug|trace)!|^__(all|version)__/i;

const OPPOSITES: Record<string, string> = { true: "false", false: "true", True: "False", False: "True" };

function otherLiteral(text: string): string | undefined {
  if (/^\d[\d_]*(\.\d+)?$/.test(text))
    return text.replace(/^[\d_]+/, (whole) => `${BigInt(whole.replaceAll("_", "")) + 1n}`);
  return OPPOSITES[text] ?? (/["'`]$/.test(text) ? text.replace(/("""|'''|["'`])$/, "XX$&") : undefined);
}

function replacementOf(node: Node, parent: Node, language: Language): [string, number] | undefined {
  const { type, text, field, children } = node;
  const python = language === "python";
  if (BRANCH.test(parent.type) && (field === "condition" || field === "test") && !type.startsWith("let_"))
    return [
      python
        ? `not (${text})`
        : language === "java"
          ? `(!${type === "parenthesized_expression" ? text : `(${text})`})`
          : `!(${text})`,
      0,
    ];
  if (/^(return_statement|ReturnStatement)$/.test(type) && (python || language === "script"))
    return /^return\s*(None|undefined|null|false|False)?;?$/.test(text)
      ? undefined
      : [python ? "return None" : "return;", 1];
  const swapped = OPERATION.test(parent.type) && children.length === 0 && SWAPS.get(type);
  if (swapped) return [swapped, /^[<>]/.test(type) ? 3 : 1];
  const literal = LITERAL.test(type) && field !== "source" && otherLiteral(text);
  if (literal) return [literal, literal.includes("XX") ? 4 : 2];
  if (parent.type === "ArrowFunctionExpression" && field === "body" && type !== "BlockStatement")
    return ["undefined", 1];
  // To remove a definition would fail even a test that only asks whether it exists.
  if (TOP.test(parent.type) && /assignment/i.test(children[0]?.type ?? "")) return undefined;
  // In Rust an `if` is such a statement too, and one with no semicolon is its block's value.
  if (EFFECT.test(type) && (language !== "rust" || text.endsWith(";"))) return [python ? "pass" : "{}", 2];
  return undefined;
}

const isProse = ({ type, children: [only] }: Node) => EFFECT.test(type) && /^(string|Literal)$/.test(only?.type ?? "");

/** Small wrong edits to the given lines of a file. The parsers must be loaded. */
export function mutantsOf(path: string, text: string, lines: Set<number>): Mutant[] {
  const language = languageOf(path);
  if (!language) return [];
  const { root, error, lineOf } = parse(path, language === "rust" ? splitRustTests(text).code : text);
  const mutants: Mutant[] = [];
  const visit = (parent: Node) => {
    for (const node of parent.children) {
      if (INERT.test(node.type) || isProse(node) || LOGGING.test(node.text)) continue;
      const [replacement, rank = 0] = replacementOf(node, parent, language) ?? [];
      if (replacement !== undefined && lines.has(lineOf(node)))
        mutants.push({ path, line: lineOf(node), node, replacement, rank });
      visit(node);
    }
  };
  if (!error) visit(root);
  return mutants;
}

/** Every line gets its first mutant before any gets a second, and the files take turns. */
export function inOrder(mutants: Mutant[]): Mutant[] {
  const turns = (list: Mutant[], keyOf: (mutant: Mutant) => string) => {
    const seen = new Map<string, number>();
    return new Map(
      list.map((one) => [one, seen.set(keyOf(one), (seen.get(keyOf(one)) ?? 0) + 1).get(keyOf(one)) ?? 0]),
    );
  };
  const ranked = mutants.toSorted((a, b) => a.rank - b.rank);
  const onLine = turns(ranked, ({ path, line }) => `${path}:${line}`);
  const inFile = turns(ranked, (one) => `${one.path}:${onLine.get(one)}`);
  const by = (order: Map<Mutant, number>, a: Mutant, b: Mutant) => (order.get(a) ?? 0) - (order.get(b) ?? 0);
  return ranked.sort((a, b) => by(onLine, a, b) || by(inFile, a, b));
}
