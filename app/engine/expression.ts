import { Environment } from "@marcbachmann/cel-js";
import { LRUCache } from "lru-cache";
import picomatch from "picomatch";
import { z } from "zod";

/** What an expression may ask about a task. */
export interface TaskFacts {
  title: string;
  labels: string[];
  paths: string[];
  files: number;
  diff_lines: number;
  criteria: number;
  expected_paths: string[];
  expected_files: number;
  hint: string;
  role: string;
}

const TYPES: Record<keyof TaskFacts, string> = {
  title: "string",
  labels: "list<string>",
  paths: "list<string>",
  files: "int",
  diff_lines: "int",
  criteria: "int",
  expected_paths: "list<string>",
  expected_files: "int",
  hint: "string",
  role: "string",
};

const NAMES = Object.keys(TYPES) as (keyof TaskFacts)[];

// CEL has no loops, assignments or I/O, so an expression from a config can do nothing but answer.
const environment = new Environment().registerFunction("string.glob(string): bool", (path: string, pattern: string) =>
  picomatch.isMatch(path, pattern, { dot: true }),
);
for (const name of NAMES) environment.registerVariable(name, TYPES[name]);

const parsed = new LRUCache<string, ReturnType<Environment["parse"]>>({
  max: 500,
  memoMethod: (text) => environment.parse(text),
});

export const Expression = z.preprocess(
  (given) => (typeof given === "boolean" ? String(given) : given),
  z
    .string()
    .max(1000)
    .superRefine((text, context) => {
      const { valid, type, error } = environment.check(text);
      const cause = valid ? `It gives ${type}, not true or false` : error?.summary;
      if (type !== "bool")
        context.addIssue({
          code: "custom",
          message: `\`${text}\` is not a condition. ${cause}. It may use ${NAMES.join(", ")}.`,
        });
    }),
);

/** False where it depends on a fact that is not known. A fact is fetched only if the expression names it. */
export function holds(text: string, fact: (name: keyof TaskFacts) => TaskFacts[keyof TaskFacts] | undefined): boolean {
  const values = NAMES.filter((name) => new RegExp(`\\b${name}\\b`).test(text)).flatMap((name) => {
    const value = fact(name);
    return value === undefined ? [] : [[name, typeof value === "number" ? BigInt(value) : value]];
  });
  try {
    return parsed.memo(text)(Object.fromEntries(values)) === true;
  } catch {
    return false;
  }
}
