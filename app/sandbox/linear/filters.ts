import { DAY, HOUR, MINUTE, SECOND } from "../../clock.ts";
import { invalidArgument } from "./errors.ts";

const TEXT = `eq: String neq: String in: [String!] nin: [String!] eqIgnoreCase: String
  contains: String containsIgnoreCase: String startsWith: String`;
const NUMBER = "eq: Float neq: Float in: [Float!] nin: [Float!] lt: Float lte: Float gt: Float gte: Float";
const ID = "eq: ID neq: ID in: [ID!] nin: [ID!]";

export const FILTER_SDL = `
  scalar DateTimeOrDuration
  input IDComparator { ${ID} }
  input IssueIDComparator { ${ID} }
  input StringComparator { ${TEXT} }
  input NullableStringComparator { ${TEXT} null: Boolean }
  input NumberComparator { ${NUMBER} }
  input NullableNumberComparator { ${NUMBER} null: Boolean }
  input BooleanComparator { eq: Boolean neq: Boolean }
  input DateComparator { lt: DateTimeOrDuration lte: DateTimeOrDuration gt: DateTimeOrDuration gte: DateTimeOrDuration }
`;

export function filterSdl(name: string, fields: string): string {
  return `input ${name} { ${fields} createdAt: DateComparator updatedAt: DateComparator and: [${name}!] or: [${name}!] }`;
}

const DURATION = /^(-?)P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?$/;
const UNITS = [365 * DAY, 30 * DAY, 7 * DAY, DAY, HOUR, MINUTE, SECOND];

/** A number as it is; a date, or an ISO 8601 duration from now, in milliseconds. */
function magnitude(value: unknown, now: number): number {
  if (typeof value === "number") return value;
  const duration = DURATION.exec(String(value));
  if (duration) {
    const length = UNITS.reduce((sum, unit, index) => sum + unit * Number(duration[index + 2] ?? 0), 0);
    return duration[1] ? now - length : now + length;
  }
  const time = Date.parse(String(value));
  if (Number.isNaN(time)) throw invalidArgument(`${JSON.stringify(value)} is neither a date nor a duration`);
  return time;
}

const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const text = (value: unknown) => String(value ?? "");
const lower = (value: unknown) => text(value).toLowerCase();

const OPERATORS: Record<string, (value: unknown, operand: unknown, now: number) => boolean> = {
  eq: (value, operand) => value === operand,
  neq: (value, operand) => value !== operand,
  in: (value, operand) => list(operand).includes(value),
  nin: (value, operand) => !list(operand).includes(value),
  null: (value, operand) => (value === undefined || value === null) === operand,
  eqIgnoreCase: (value, operand) => lower(value) === lower(operand),
  contains: (value, operand) => text(value).includes(text(operand)),
  containsIgnoreCase: (value, operand) => lower(value).includes(lower(operand)),
  startsWith: (value, operand) => text(value).startsWith(text(operand)),
  lt: (value, operand, now) => magnitude(value, now) < magnitude(operand, now),
  lte: (value, operand, now) => magnitude(value, now) <= magnitude(operand, now),
  gt: (value, operand, now) => magnitude(value, now) > magnitude(operand, now),
  gte: (value, operand, now) => magnitude(value, now) >= magnitude(operand, now),
  and: (value, operand, now) => list(operand).every((part) => matches(value, part, now)),
  or: (value, operand, now) => list(operand).some((part) => matches(value, part, now)),
  some: (value, operand, now) => list(value).some((item) => matches(item, operand, now)),
  every: (value, operand, now) => list(value).every((item) => matches(item, operand, now)),
};

export function matches(value: unknown, filter: unknown, now: number): boolean {
  return Object.entries(filter ?? {}).every(([key, operand]) => {
    if (operand === null) return true;
    const operator = OPERATORS[key];
    if (operator) return operator(value, operand, now);
    // A field named directly on a collection asks for at least one such member.
    if (Array.isArray(value)) return value.some((item) => matches(item, { [key]: operand }, now));
    return typeof value === "object" && value !== null && matches(Reflect.get(value, key), operand, now);
  });
}
