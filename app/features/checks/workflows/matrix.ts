import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { Mapping } from "./file.ts";

type Row = Record<string, unknown>;

const MOST_JOBS = 256;
const Matrix = z
  .object({ include: z.array(Mapping).default([]), exclude: z.array(Mapping).default([]) })
  .catchall(z.array(z.unknown()));

/**
 * One entry for each job of the matrix. `shown` is what Actions appends to a plain name: values that `include` adds to
 * an existing combination are not among them. Undefined where the matrix is only known at run time.
 */
export function expandMatrix(matrix: unknown): { values: Row; shown: unknown[] }[] | undefined {
  const parsed = Matrix.safeParse(matrix).data;
  if (!parsed) return undefined;
  const { include, exclude, ...rest } = parsed;
  const axes = Object.entries(rest);
  if (axes.reduce((size, [, values]) => size * values.length, 1) > MOST_JOBS * 16) return undefined;
  const product = axes.reduce<Row[]>(
    (rows, [key, values]) => rows.flatMap((row) => values.map((value) => ({ ...row, [key]: value }))),
    axes.length > 0 ? [{}] : [],
  );
  const rows = product.filter((row) => !exclude.some((part) => holds(row, part))).map(entryOf);
  const added = include.filter((extra) => {
    const fits = ({ values }: { values: Row }) =>
      axes.every(([key]) => !(key in extra) || isDeepStrictEqual(values[key], extra[key]));
    const extended = rows.filter(fits);
    for (const { values } of extended) Object.assign(values, extra);
    return extended.length === 0;
  });
  return [...rows, ...added.map(entryOf)];
}

function entryOf(values: Row) {
  return { values, shown: leavesOf(values).filter((value) => value !== "" && value !== null) };
}

function leavesOf(value: unknown): unknown[] {
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(leavesOf) : [value];
}

function holds(whole: unknown, part: unknown): boolean {
  if (typeof part !== "object" || part === null) return String(whole) === String(part);
  return Object.entries(part).every(([key, value]) => holds(Object(whole)[key], value));
}
