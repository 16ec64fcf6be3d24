import { z } from "zod";

export const LESSONS_FOLDER = "docs/solutions";
const LANGUAGES = ["python", "typescript", "go", "rust", "java"] as const;

/** The config's `codebase` key. */
export const CodebaseSettings = z.object({
  index: z.boolean().default(true),
  languages: z.array(z.enum(LANGUAGES)).default([...LANGUAGES]),
  impact: z.boolean().default(true),
  symbols: z.boolean().default(true),
  traces: z.boolean().default(true),
  coverage: z.boolean().default(true),
  contracts: z.boolean().default(true),
  lessons: z.boolean().default(true),
  lessons_folder: z.string().default(LESSONS_FOLDER),
  lesson_characters: z.int().min(500).max(40_000).default(4000),
});

export const AssignedCodebase = CodebaseSettings.extend({
  /** By a lesson's path: how many tasks were given it, and in how many of them it helped. */
  helped: z.record(z.string(), z.object({ given: z.number(), used: z.number() })).default({}),
});
export type AssignedCodebase = z.infer<typeof AssignedCodebase>;

export const Paths = z.array(z.string()).max(50);

/** What a list of files reaches beyond itself. The lists are cut short, nearest first. */
export const ImpactReport = z.object({
  dependants: Paths,
  tests: Paths,
  findings: z
    .array(
      z.object({
        kind: z.string(),
        severity: z.enum(["warning", "note"]),
        title: z.string(),
        body: z.string(),
        path: z.string(),
      }),
    )
    .max(50),
  /** The functions and types that it touches, each with a few of the places that use it. */
  symbols: z
    .array(z.object({ path: z.string(), name: z.string(), change: z.string(), callers: z.string(), tests: z.string() }))
    .max(50)
    .optional(),
});
export type ImpactReport = z.infer<typeof ImpactReport>;

/** The changed lines that no test of the proof ran: the first, and all of them as ranges. */
export const Unreached = z
  .array(z.object({ path: z.string(), line: z.int().min(1), lines: z.string().max(300) }))
  .max(50);
export type Unreached = z.infer<typeof Unreached>;
