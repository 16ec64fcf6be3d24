/**
 * Actions' expression language, for a run that has not happened. What cannot be known yet is a symbol, and spreads to
 * whatever depends on it. A symbol other than `UNKNOWN` is known to be truthy, and to equal itself.
 */
export const UNKNOWN = Symbol("unknown");
/** Marks an object of which only some keys are known. */
export const PARTIAL = { [UNKNOWN]: true };

/** Contexts such as `github`, and the values of `success()` and its like under `status`. */
export type Scope = Record<string, unknown>;

const TOKEN = /'(?:[^']|'')*'|-?\d[\w.]*|[A-Za-z_][\w-]*|[=!<>]=|&&|\|\||\S/g;
const PLACEHOLDER = /\$\{\{(.*?)\}\}/gs;
const LITERALS: Scope = { true: true, false: false, null: null };
const LEVELS = [["||"], ["&&"], ["==", "!="], ["<", "<=", ">", ">="]];

const isOpen = (value: unknown) => typeof value === "symbol";
const lower = (value: unknown) => String(value ?? "").toLowerCase();

const FUNCTIONS: Record<string, (...values: unknown[]) => unknown> = {
  contains: (whole, part) =>
    Array.isArray(whole) ? whole.some((one) => compare("==", one, part)) : lower(whole).includes(lower(part)),
  startswith: (whole, part) => lower(whole).startsWith(lower(part)),
  endswith: (whole, part) => lower(whole).endsWith(lower(part)),
  format: (text, ...values) => String(text).replace(/\{(\d+)\}/g, (_, index) => String(values[index] ?? "")),
  join: (values, separator = ",") => [values].flat().join(String(separator)),
  fromjson: (text) => JSON.parse(String(text)),
};

export function truthOf(value: unknown): boolean | undefined {
  return value === UNKNOWN ? undefined : Boolean(value);
}

export function evaluate(expression: string, scope: Scope): unknown {
  const tokens: string[] = expression.match(TOKEN) ?? [];
  const take = (...wanted: string[]) => (wanted.includes(tokens[0] ?? "") ? tokens.shift() : undefined);
  const closedBy = <Value>(end: string, value: Value) => {
    if (!take(end)) throw new SyntaxError(`${end} is missing.`);
    return value;
  };

  function binary(level = 0): unknown {
    const operators = LEVELS[level];
    if (!operators) return take("!") ? negate(binary(level)) : path(primary());
    let left = binary(level + 1);
    for (let operator = take(...operators); operator; operator = take(...operators))
      left = combine(operator, left, binary(level + 1));
    return left;
  }

  function path(value: unknown): unknown {
    if (take(".")) return path(member(value, tokens.shift()));
    return take("[") ? path(member(value, closedBy("]", binary()))) : value;
  }

  function primary(): unknown {
    if (take("(")) return closedBy(")", binary());
    const token = tokens.shift() ?? "";
    if (token.startsWith("'")) return token.slice(1, -1).replaceAll("''", "'");
    if (/^-?\d/.test(token)) return Number(token);
    if (!take("(")) return member({ ...scope, ...LITERALS, ...PARTIAL }, token);
    if (take(")")) return member(scope.status ?? UNKNOWN, token);
    const values = [binary()];
    while (take(",")) values.push(binary());
    const known = !closedBy(")", values).flat().some(isOpen);
    return (known ? FUNCTIONS[lower(token)]?.(...values) : undefined) ?? UNKNOWN;
  }

  try {
    const value = binary();
    return tokens.length > 0 ? UNKNOWN : value;
  } catch {
    return UNKNOWN;
  }
}

function member(value: unknown, key: unknown): unknown {
  if (isOpen(value) || isOpen(key)) return UNKNOWN;
  if (typeof value !== "object" || value === null) return null;
  if (key === "*") return Object.values(value);
  if (Array.isArray(value) && typeof key === "string") return value.map((one) => member(one, key));
  const found = Object.entries(value).find(([name]) => lower(name) === lower(key));
  return found ? found[1] : UNKNOWN in value ? UNKNOWN : null;
}

function negate(value: unknown): unknown {
  return value === UNKNOWN ? UNKNOWN : !value;
}

function combine(operator: string, left: unknown, right: unknown): unknown {
  if (operator === "&&") return left === UNKNOWN ? right && UNKNOWN : left && right;
  if (operator === "||") return left === UNKNOWN ? (truthOf(right) ? Symbol("truthy") : UNKNOWN) : left || right;
  if (!isOpen(left) && !isOpen(right)) return compare(operator, left, right);
  return left === right && left !== UNKNOWN ? operator.includes("=") && operator !== "!=" : UNKNOWN;
}

/** Text is compared without regard to case, and unlike types as numbers. */
function compare(operator: string, left: unknown, right: unknown): boolean {
  const plain = typeof left === "string" && typeof right === "string" ? lower : Number;
  const [one, other] = [plain(left), plain(right)];
  if (operator === "!=") return one !== other;
  return (
    (operator.includes("=") && one === other) ||
    (operator[0] === "<" && one < other) ||
    (operator[0] === ">" && one > other)
  );
}

/** Fills in each placeholder whose value is known, and leaves the others as they are written. */
export function fillIn(text: string, scope: Scope): string {
  return text.replace(PLACEHOLDER, (written, expression) => {
    const value = evaluate(expression, scope);
    return isOpen(value) ? written : String(value ?? "");
  });
}

/** A value from a workflow file, with the placeholders in it resolved at any depth. */
export function resolve(value: unknown, scope: Scope): unknown {
  if (Array.isArray(value)) return value.map((one) => resolve(one, scope));
  if (typeof value === "object" && value !== null)
    return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, resolve(one, scope)]));
  if (typeof value !== "string") return value;
  const [first] = value.matchAll(PLACEHOLDER);
  if (first?.[0] === value.trim()) return evaluate(first[1] ?? "", scope);
  const text = fillIn(value, scope);
  return hasPlaceholder(text) ? UNKNOWN : text;
}

export function hasPlaceholder(text: string): boolean {
  return text.includes("${{");
}
