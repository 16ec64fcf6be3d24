import { z } from "zod";
import { complaint, described, oneOf, placeName, typeName, unknownKey } from "./explain-issue.ts";
import { type LineError, type Located, parseYaml, plainValue, trail } from "./yaml-tree.ts";

export type YamlResult<T> = { ok: true; value: T } | { ok: false; errors: LineError[] };
type Issue = z.core.$ZodIssue;

const MAX_ERRORS = 20;
const MAX_ROUNDS = 10;
/** Stands in for zod's own wording, so that a message written in the schema can be told apart and kept. */
const UNWORDED = "(unworded)";

const isWrongKind = (issue: Issue): boolean =>
  issue.path.length === 0 && (issue.code === "invalid_type" || issue.code === "invalid_value");

/** How badly a value misses a union's branch: the wrong kind of value is worst, then a wrong tag. */
function remoteness(branch: Issue[]): number {
  const weight = (issue: Issue) => {
    if (isWrongKind(issue)) return issue.code === "invalid_value" && typeof issue.input === "string" ? 500 : 1000;
    if (issue.code === "invalid_value" && issue.values.length === 1) return 10;
    return issue.code === "unrecognized_keys" ? issue.keys.length : issue.path.length > 1 ? 0.1 : 1;
  };
  return branch.reduce((sum, issue) => sum + weight(issue), 0);
}

/** Replaces each union's issue with those of its closest branch, where one is of the right kind at all. */
function closest(issue: Issue): Issue[] {
  const beneath = (inner: Issue) => closest({ ...inner, path: [...issue.path, ...inner.path] });
  if (issue.code === "invalid_key") return issue.issues.flatMap(beneath);
  if (issue.code !== "invalid_union") return [issue];
  const [best] = issue.errors.map((branch) => branch.flatMap(closest)).sort((a, b) => remoteness(a) - remoteness(b));
  return !best || best.some(isWrongKind) ? [issue] : best.flatMap(beneath);
}

function alternatives(issue: Issue): Issue[] {
  if (issue.code !== "invalid_union") return [issue];
  return issue.errors.flatMap((branch) => branch.filter((inner) => inner.path.length === 0).flatMap(alternatives));
}

const expectedTypes = (issue: Issue): string[] =>
  alternatives(issue).flatMap((inner) => (inner.code === "invalid_type" ? inner.expected : []));

/** Rewrites a value whose meaning is plain into the form that the schema asks for. True if it did. */
function mend(root: Located, issue: Issue, mended: Set<Located>): boolean {
  const [node, parent, grandparent] = trail(root, issue.path);
  const value = plainValue(node);
  if (mended.has(node) || issue.code === "custom") return false;
  const expects = (...types: string[]) => expectedTypes(issue).some((type) => types.includes(type));
  const become = (next: Located) => Boolean(mended.add(Object.assign(node, next)));
  const { line } = node;
  if (value === null) {
    // `- review:` names a step with no options; dropping the key would leave nothing.
    const isSoleKey = grandparent?.kind === "list" && parent?.kind === "map" && parent.entries.size === 1;
    if (!parent || isSoleKey) return expects("object", "record") && become({ line, kind: "map", entries: new Map() });
    if (parent.kind !== "map") return false;
    for (const [key, entry] of parent.entries) if (entry === node) parent.entries.delete(key);
    return true;
  }
  if (JSON.stringify(value) !== JSON.stringify(issue.input)) return false;
  if (typeof value === "string" && expects("number", "int") && /^-?\d+(?:\.\d+)?$/.test(value.trim()))
    return become({ line, kind: "scalar", value: Number(value) });
  if (typeof value === "string" && expects("boolean") && /^(?:true|false)$/i.test(value))
    return become({ line, kind: "scalar", value: value.toLowerCase() === "true" });
  return expects("array") && node.kind !== "list" && become({ line, kind: "list", items: [{ ...node }] });
}

function unionComplaint(issue: z.core.$ZodIssueInvalidUnion, root: Located): string {
  if ("options" in issue && Array.isArray(issue.options)) {
    const [node, parent] = trail(root, issue.path);
    return oneOf(issue.options, parent && node.kind === "scalar" ? node.value : undefined);
  }
  const values = alternatives(issue).flatMap((inner) => (inner.code === "invalid_value" ? inner.values : []));
  const types = [...new Set(expectedTypes(issue).map(typeName))];
  if (values.length > 0 && (types.length === 0 || typeof issue.input === "string"))
    return oneOf(values, issue.input) + (types.length > 0 ? ` It may also be ${types.join(" or ")}.` : "");
  const wanted = [...values.map((value) => `\`${String(value)}\``), ...types].join(" or ");
  if (!wanted) return complaint(issue);
  return issue.input === undefined
    ? `is missing. Set it to ${wanted}.`
    : `must be ${wanted}, but is ${described(issue.input)}.`;
}

/** Reads YAML against a schema, forgiving how the file was saved and explaining each mistake at its line. */
export function readYaml<T>(text: string, schema: z.ZodType<T>): YamlResult<T> {
  const root = parseYaml(text);
  if ("message" in root) return { ok: false, errors: [root] };

  // Only while parsing is it known which object refused a key.
  const knownKeys = new WeakMap<string[], string[]>();
  const error = (raw: z.core.$ZodRawIssue) => {
    if (raw.code === "unrecognized_keys" && raw.inst instanceof z.ZodObject)
      knownKeys.set(raw.keys, Object.keys(raw.inst.shape));
    return UNWORDED;
  };

  const explain = (issue: Issue): LineError[] => {
    const { path } = issue;
    if (issue.code === "unrecognized_keys")
      return issue.keys.slice(0, MAX_ERRORS).map((key) => ({
        line: trail(root, [...path, key])[0].line,
        message: unknownKey(key, { path, known: knownKeys.get(issue.keys) ?? [], schema }),
      }));
    const [{ line }] = trail(root, path);
    if (issue.message !== UNWORDED)
      return [{ line, message: path.length > 0 ? `${placeName(path)}: ${issue.message}` : issue.message }];
    const wrong = issue.code === "invalid_union" ? unionComplaint(issue, root) : complaint(issue);
    return [{ line, message: `${placeName(path)} ${wrong}` }];
  };

  if (root.kind === "scalar" && root.value === null) Object.assign(root, { kind: "map", entries: new Map() });
  for (let round = 1; ; round++) {
    const parsed = schema.safeParse(plainValue(root), { reportInput: true, error });
    if (parsed.success) return { ok: true, value: parsed.data };
    const issues = parsed.error.issues.flatMap(closest);
    const mended = new Set<Located>();
    if (round < MAX_ROUNDS && issues.filter((issue) => mend(root, issue, mended)).length > 0) continue;
    const errors = issues.slice(0, MAX_ERRORS * 5).flatMap(explain);
    return { ok: false, errors: errors.sort((a, b) => a.line - b.line).slice(0, MAX_ERRORS) };
  }
}
