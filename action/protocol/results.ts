import { z } from "zod";

// Unknown fields are dropped, not refused, so that an agent written for a later release still works.

const Text = z.string().trim().min(1);
const Base = z.object({ summary: z.string() });

export const Finding = z.object({
  severity: z.enum(["critical", "warning", "note"]),
  title: Text,
  body: z.string(),
  path: z.string().nullish(),
  line: z.int().nullish(),
});
export type Finding = z.infer<typeof Finding>;

export const Requirements = Base.extend({
  criteria: z.array(Text).min(1).max(200),
  scenarios: z.array(Text).max(200).optional(),
});
export type Requirements = z.infer<typeof Requirements>;

export const Plan = Base.extend({
  steps: z
    .array(
      z.object({
        title: Text,
        files: z.array(z.string()),
        depends_on: z.array(z.union([z.int(), z.string()])).optional(),
      }),
    )
    .min(1)
    .max(200),
});
export type Plan = z.infer<typeof Plan>;

export const Work = Base.extend({
  /** The pull request's title, in the repository's style. */
  title: z.string().optional(),
  /** Text for the pull request template's sections, by heading. */
  sections: z.record(z.string(), z.string()).optional(),
});
export type Work = z.infer<typeof Work>;

export const Review = Base.extend({ findings: z.array(Finding).max(2000) });
export type Review = z.infer<typeof Review>;

export const Escalation = z.object({
  completed: z.union([z.string(), z.array(z.string())]).optional(),
  blocker: Text,
  options: z.array(z.string()).default([]),
  remaining: z.union([z.string(), z.array(z.string())]).optional(),
  expertise: z.union([z.string(), z.array(z.string())]).optional(),
});
export type Escalation = z.infer<typeof Escalation>;

const Escalated = z.object({ summary: z.string().default(""), escalation: Escalation });

export const RESULT_SCHEMAS = {
  architect: Requirements,
  planner: Plan,
  critic: Review,
  implementer: Work,
  reviewer: Review,
  retro: Base,
} as const;

export type Role = keyof typeof RESULT_SCHEMAS;
export type ResultOf<R extends Role> = z.infer<(typeof RESULT_SCHEMAS)[R]>;
export const ROLES = Object.keys(RESULT_SCHEMAS) as Role[];

export type ParsedResult =
  | { kind: "result"; value: ResultOf<Role> }
  | { kind: "escalation"; value: z.infer<typeof Escalated> }
  | { kind: "invalid"; problem: string };

/** Reads what an agent wrote. An escalation stands in place of any role's result. */
export function parseResult(role: Role, raw: unknown): ParsedResult {
  if (z.object({ escalation: z.object({}) }).safeParse(raw).success) {
    const parsed = Escalated.safeParse(raw);
    return parsed.success ? { kind: "escalation", value: parsed.data } : invalid(parsed.error);
  }
  const parsed = RESULT_SCHEMAS[role].safeParse(raw);
  return parsed.success ? { kind: "result", value: parsed.data } : invalid(parsed.error);
}

function invalid(error: z.ZodError): ParsedResult {
  return { kind: "invalid", problem: z.prettifyError({ issues: error.issues.slice(0, 10) }) };
}
