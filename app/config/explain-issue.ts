import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { type Path, quoted } from "./yaml-tree.ts";

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  tuple: "a list",
  object: "a mapping of keys to values",
  record: "a mapping of keys to values",
};

export const typeName = (type: string): string => TYPE_NAMES[type] ?? type;

export function placeName(path: Path): string {
  const parts = path.map((key, index) => (typeof key === "number" ? `[${key}]` : `${index ? "." : ""}${String(key)}`));
  return path.length === 0 ? "The file" : quoted(parts.join(""));
}

export function described(value: unknown): string {
  if (value === null || value === undefined) return "nothing";
  if (typeof value === "string") return value ? `the text ${quoted(value)}` : "empty text";
  if (typeof value === "number") return `the number ${value}`;
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a mapping";
  return quoted(String(value));
}

function nearest(word: string, known: string[]): { name: string; isClose: boolean } | undefined {
  const plain = (name: string) => name.slice(0, 100).toLowerCase().replace(/[-_ ]/g, "");
  const gap = (name: string) => {
    const [a, b] = [plain(word), plain(name)];
    const isPart = Math.min(a.length, b.length) > 3 && (a.includes(b) || b.includes(a));
    return Math.min(distance(a, b), isPart ? 2 : Number.POSITIVE_INFINITY);
  };
  const [name] = known.toSorted((a, b) => gap(a) - gap(b));
  return name === undefined ? undefined : { name, isClose: gap(name) <= Math.max(2, word.length / 3) };
}

export function oneOf(values: readonly unknown[], input: unknown): string {
  const names = [...new Set(values.map(String))];
  const choices = `${names.length > 1 ? "one of " : ""}${names.map(quoted).join(", ")}`;
  if (input === undefined) return `is missing. Set it to ${choices}.`;
  const near = typeof input === "string" && names.length > 1 ? nearest(input, names) : undefined;
  return `must be ${choices}, but is ${described(input)}.${near?.isClose ? ` Did you mean ${quoted(near.name)}?` : ""}`;
}

function bound(words: string, limit: number | bigint, { origin, input }: { origin: string; input?: unknown }): string {
  if (origin !== "string" && origin !== "array") return `must be ${words} ${limit}, but is ${String(input)}.`;
  if (words === "at least" && limit === 1) return "must not be empty.";
  return `must have ${words} ${limit} ${origin === "string" ? "characters" : "entries"}.`;
}

/** What is wrong with a value, as the rest of a sentence that starts with its place. */
export function complaint(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case "invalid_type": {
      if (issue.input === undefined) return `is missing. Set it to ${typeName(issue.expected)}.`;
      const needsQuotes = issue.expected === "string" && issue.input !== null && !Array.isArray(issue.input);
      const remedy = needsQuotes ? " If it is meant as text, put it in quotes." : "";
      return `must be ${typeName(issue.expected)}, but is ${described(issue.input)}.${remedy}`;
    }
    case "invalid_value":
      return oneOf(issue.values, issue.input);
    case "too_small":
      return bound(issue.inclusive === false ? "more than" : "at least", issue.minimum, issue);
    case "too_big":
      return bound(issue.inclusive === false ? "less than" : "at most", issue.maximum, issue);
    case "invalid_format":
      return `must ${issue.format === "regex" ? `match \`${issue.pattern}\`` : `be a valid ${issue.format}`}, but is ${described(issue.input)}.`;
    case "not_multiple_of":
      return `must be a multiple of ${issue.divisor}, but is ${described(issue.input)}.`;
    default:
      return `cannot be ${described(issue.input)}.`;
  }
}

/** The dotted places at which a schema accepts `key`. */
function homesOf(key: string, schema: unknown, at: string[]): string[] {
  const within = (inner: unknown, ...more: string[]) => homesOf(key, inner, [...at, ...more]);
  if (at.length > 6) return [];
  if (schema instanceof z.ZodObject)
    return Object.entries(schema.shape).flatMap(([name, inner]) => (name === key ? at.join(".") : within(inner, name)));
  if (schema instanceof z.ZodRecord) return within(schema.valueType, "NAME");
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => within(option));
  if (schema instanceof z.ZodPipe) return [...within(schema.in), ...within(schema.out)];
  if (schema instanceof z.ZodArray) return within(schema.element);
  return schema instanceof z.ZodType && "innerType" in schema.def ? within(schema.def.innerType) : [];
}

export function unknownKey(key: string, where: { path: Path; known: string[]; schema: z.ZodType }): string {
  const start = `Unknown key ${quoted(key)}${where.path.length > 0 ? ` in ${placeName(where.path)}` : ""}.`;
  const near = nearest(key, where.known);
  const here = where.path.filter((part) => typeof part === "string").join(".");
  const homes = [...new Set(homesOf(key, where.schema, []))].filter((home) => home !== here).slice(0, 3);
  const places = homes.map((home) => (home ? `under ${quoted(home)}` : "at the top level")).join(" or ");
  if (near?.isClose)
    return `${start} Did you mean ${quoted(near.name)}?${places && ` As written, it belongs ${places}.`}`;
  if (places) return `${start} It belongs ${places}.`;
  if (!near) return `${start} Remove it.`;
  return `${start} The nearest known key is ${quoted(near.name)}; the keys here are ${where.known.map(quoted).join(", ")}.`;
}
