import { LRUCache } from "lru-cache";
import { field } from "../../../../../action/protocol/syntax/tree.ts";
import { languageOf } from "../paths.ts";
import { argumentsOf, child, descendants, dottedName, isLiteral, items, type Node, normalised } from "../syntax.ts";

export interface Assertion {
  text: string;
  literals: string[];
  /** It says what the value is, and not merely that there is one. */
  exact: boolean;
  /** A condition or an earlier `return` may keep it from running. */
  guarded: boolean;
  /** Why it cannot fail the test. */
  idle?: "always true" | "never reached" | "swallowed";
}

type Reach = Pick<Assertion, "guarded" | "idle">;

const ASSERTING =
  /(^|\.)_?(assert|expect|verify)|^(pytest\.)?(raises|warns|fail)$|^self\.fail$|\.should\b|^t\.(is|not|true|false|truthy|falsy|deepEqual|throws|regex|like|Error|Fatal|Fail)|^require\.[A-Z]|^fail$/;
const VAGUE =
  /(assert(True|IsNotNone|IsInstance|NotEqual|Greater\w*|Less\w*)|toBe(Defined|Truthy|InstanceOf|TypeOf|Greater\w*|Less\w*)|^assert(\.ok)?|\.not\.to(Be|Equal|BeNull|BeUndefined))$/;
const FUNCTION = /^(FunctionDefinition|FunctionDeclaration|FunctionExpression|ArrowFunction|LambdaExpression)$/;
const FALSE = /^(False|false|0|None|null|not True|!true)$/;
const TRUE = /^(True|true|1|not False|!false)$/;

export function literalsOf(node: Node): string[] {
  return descendants(node).filter(isLiteral).map(normalised);
}

const isConstant = (node: Node) =>
  descendants(node).every(
    ({ type }) => !/^(VariableName|this|self|CallExpression|TaggedTemplateExpression|\w+_identifier)$/.test(type),
  ) && !FALSE.test(normalised(node));

function alwaysTrue(node: Node | undefined): boolean {
  if (!node) return false;
  if (node.type === "ParenthesizedExpression") return alwaysTrue(items(node)[0]);
  if (node.type === "TupleExpression" || isConstant(node)) return true;
  const [left, operator, right] = node.children;
  if (node.type !== "BinaryExpression" || !left || !operator || !right) return false;
  if (/^(or|\|\|)$/.test(operator.text)) return alwaysTrue(left) || alwaysTrue(right);
  return /^(===?|is|[<>]=)$/.test(operator.text) && sameValue(left, right);
}

const mirrors = (left?: Node, right?: Node) => Boolean(left && right && normalised(left) === normalised(right));

/** Two calls can differ, as in a test that a result is cached. */
const sameValue = (left: Node, right: Node) => mirrors(left, right) && !left.text.includes("(");

function fromStatement(node: Node) {
  const condition = node.children[1] ?? node;
  const text = normalised(condition);
  const [left, , right] = condition.children;
  const exact = /==|\bis\b(?! not)|\bin\b|^not\b/.test(text) && !mirrors(left, right);
  return { text: `assert ${text}`, literals: literalsOf(condition), exact, vacuous: alwaysTrue(condition) };
}

function fromCall(node: Node, name: string) {
  const calls = descendants(node).filter(({ type }) => type === "CallExpression");
  const subject = calls.findLast((call) => /^expect(\.soft)?$/.test(dottedName(call.children[0])));
  const [first, second] = subject
    ? [argumentsOf(subject)[0], subject === node ? undefined : argumentsOf(node)[0]]
    : argumentsOf(node);
  const text = normalised(node);
  const compares = subject !== undefined || /(equals?|\.is|assert_eq)$/i.test(name);
  const trivial = compares
    ? first && (second ? sameValue(first, second) || (isConstant(first) && isConstant(second)) : isConstant(first))
    : /(assertTrue|^assert(\.ok)?)$/.test(name) && alwaysTrue(first);
  const vague =
    (VAGUE.test(name) && !text.includes("==")) ||
    /\((Base)?Exception\)|expect\.anything\(\)\)$|toThrow\(\)$/.test(text);
  return {
    text,
    literals: literalsOf(node),
    exact: !vague && !mirrors(first, second),
    vacuous: Boolean(trivial) || subject === node,
  };
}

/** Whether a `try` statement catches a failed assertion and carries on. */
function swallows({ children }: Node): boolean {
  const fails = (handler: Node) => /\b(raise|throw|fail|reject|done|assert|expect)\b/.test(normalised(handler));
  return children.some((part, at) => {
    if (part.type === "CatchClause") {
      // Java names what it catches, and a failed assertion is no `Exception` there.
      const caught = child(part, "catch_formal_parameter")?.text;
      return !fails(part) && (!caught || /\b(Throwable|(Assertion(Failed)?)?Error)\b/.test(caught));
    }
    if (part.type !== "except") return false;
    const body = children.slice(at).find(({ type }) => type === "Body");
    const caught = children[at + 1];
    return (
      body && !fails(body) && (caught === body || /\b(AssertionError|(Base)?Exception)\b/.test(caught?.text ?? ""))
    );
  });
}

/** Go asserts with `if got != want { t.Error() }`. */
function failsIf(node: Node): boolean {
  const statements = (node.type === "IfStatement" && field(node, "consequence")?.children) || [];
  return statements.some(({ text }) => /^[tb]\.(Error|Fatal|Fail)/.test(text));
}

function mayReturn(node: Node): boolean {
  return node.type === "ReturnStatement" || (!FUNCTION.test(node.type) && node.children.some(mayReturn));
}

interface Body {
  body: string;
  literals: string[];
  assertions: Assertion[];
}

/** A change leaves most of a file's functions as they were. */
const bodies = new LRUCache<string, Body>({ maxSize: 3_000_000, sizeCalculation: (_body, key) => key.length });

/** What a function's body says. `helpers` names the file's own functions that assert. */
export function readBody(path: string, body: Node, helpers: string[] = []): Body {
  const used = helpers.filter((name) => body.text.includes(name));
  const key = [languageOf(path), ...used, body.text].join("\0");
  const known = bodies.get(key) ?? {
    body: normalised(body),
    literals: literalsOf(body),
    assertions: assertionsIn(body, new Set(used)),
  };
  bodies.set(key, known);
  return known;
}

export const asserts = (path: string, body: Node) => readBody(path, body).assertions.length > 0;

function assertionsIn(body: Node, helpers: Set<string>): Assertion[] {
  const found: Assertion[] = [];
  const visit = (node: Node, reach: Reach): void => {
    if (node.children.length === 0) return;
    const name = node.type === "CallExpression" ? dottedName(node) : "";
    const isCall = name !== "" && (ASSERTING.test(name) || helpers.has(name.replace(/^self\./, "")));
    if (node.type === "AssertStatement" || isCall) {
      const { vacuous, ...assertion } = isCall ? fromCall(node, name) : fromStatement(node);
      found.push({ ...assertion, ...reach, idle: reach.idle ?? (vacuous ? "always true" : undefined) });
      return;
    }
    if (failsIf(node)) {
      const condition = field(node, "condition") ?? node;
      const text = normalised(condition);
      const idle = reach.idle ?? (/^false\b|&&false$/.test(text) ? "never reached" : undefined);
      found.push({ text: `if ${text}`, literals: literalsOf(condition), exact: true, ...reach, idle });
      const otherwise = field(node, "alternative");
      if (otherwise) visit(otherwise, reach);
      return;
    }
    const defined =
      /^Function(Definition|Declaration)$/.test(node.type) && node.children.find(({ type }) => /^Variable/.test(type));
    const unused = defined && body.text.split(defined.text).length === 2;
    let onward: Reach = unused ? { ...reach, idle: "never reached" } : reach;
    for (const [at, inner] of node.children.entries()) {
      visit(inner, { ...onward, ...narrowing(node, at) });
      if (!/^(Body|Block)$/.test(node.type)) continue;
      if (inner.type === "ReturnStatement") onward = { ...onward, idle: "never reached" };
      else if (mayReturn(inner)) onward = { ...onward, guarded: true };
    }
  };
  visit(body, { guarded: false });
  return found;
}

/** What a statement does to the reach of its part at this place. */
function narrowing(node: Node, at: number): Partial<Reach> {
  const before = node.children[at - 1];
  if (node.type === "TryStatement") return at === 1 && swallows(node) ? { idle: "swallowed" } : {};
  if (node.type === "WithStatement" && node.children[at] === child(node, "Body")) {
    const header = node.children.slice(0, at).map(normalised).join(" ");
    return /suppress\(.*(AssertionError|Exception)|[rR]aises\(AssertionError/.test(header) ? { idle: "swallowed" } : {};
  }
  if (!before || at < 2) return {};
  if (node.type === "ForStatement")
    return /^(\[\]|\(\)|range\(0\))$/.test(before.text) ? { idle: "never reached" } : {};
  if (!/^(If|While)Statement$/.test(node.type)) return {};
  const condition = normalised(node.children[1] ?? node);
  const dead = at === 2 ? FALSE.test(condition) : TRUE.test(condition);
  return dead ? { idle: "never reached" } : { guarded: true };
}
