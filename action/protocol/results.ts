import { z } from "zod";
import { ImpactReport, Paths } from "./codebase.ts";
import { Proof } from "./proof.ts";
import { Answered } from "./replies.ts";
import { Review } from "./review.ts";

// Unknown fields are dropped, not refused, so that an agent written for a later release still works.

const Text = z.string().trim().min(1);
const Base = z.object({ summary: z.string() });

/** One part of a goal that is too large for one pull request. The App checks the graph that they make. */
export const SubTask = z.object({
  id: z.union([Text, z.int()]).pipe(z.coerce.string()),
  title: z.string(),
  spec: z.string(),
  depends_on: z.array(z.union([z.string(), z.int()]).pipe(z.coerce.string())).default([]),
  files: z.array(z.string()).default([]),
  criteria: z.array(Text).max(200).optional(),
  large: z.boolean().optional().describe("Still too large for one pull request: it gets its own architect"),
  runner: z.string().optional().describe("A hint, such as `quick` or `large`, for the repository's runner rules"),
});
export type SubTask = z.infer<typeof SubTask>;

export const Requirements = Base.extend({
  criteria: z.array(Text).max(200),
  scenarios: z.array(Text).max(200).optional().describe("What a user does, end to end, to see the criteria met"),
  files: z.array(z.string()).max(3000).optional().describe("The files that you expect to change"),
  tasks: z.array(SubTask).optional().describe("Only for a goal that is too large for one pull request"),
  obsolete: z
    .array(z.object({ id: z.string(), reason: Text }))
    .optional()
    .describe("When re-scoping: the unstarted tasks that are no longer needed"),
  route: z
    .object({
      skip: z.array(z.string()).default([]).describe("Steps that this task does not need"),
      reason: z.string().optional(),
      skills: z.array(z.string()).optional().describe("Capabilities that this task's workers need"),
      runner: z.string().optional().describe("A hint for the repository's runner rules"),
    })
    .optional(),
});
export type Requirements = z.infer<typeof Requirements>;

/** The action writes such a field over whatever the agent put there, so nonsense in it costs the agent no correction. */
const byTheAction = <Type extends z.ZodType>(type: Type) =>
  type.optional().catch(undefined).optional().describe("Legion fills this in. Leave it out");

/** What a worker may say beside its result. */
const Remarks = Base.extend({
  scope: z
    .enum(["bigger", "simpler"])
    .optional()
    .describe("Only if the task is much bigger than planned, or simpler than expected; say why in the summary"),
  lessons_used: Paths.optional().describe("The paths of the lessons given to you that helped. Empty if none did"),
  lessons_given: byTheAction(Paths),
});

export const Plan = Remarks.extend({
  steps: z
    .array(
      z.object({
        title: Text,
        files: z.array(z.string()),
        depends_on: z
          .array(z.union([z.int(), z.string()]))
          .optional()
          .describe(
            "Earlier steps by number, from 1. Empty if it can start at once; left out, it follows the step before",
          ),
      }),
    )
    .min(1)
    .max(200),
  symbols: z
    .array(z.string())
    .optional()
    .describe("The existing functions, methods and types whose code changes, such as `Cart.total`"),
  breaks: z
    .array(z.string())
    .optional()
    .describe("Those that are removed, renamed, or get a signature that today's calls do not fit"),
  impact: byTheAction(ImpactReport),
  /** Those that bear on the planned files, which the planner's prompt could not yet know. */
  lessons: byTheAction(Paths),
});
export type Plan = z.infer<typeof Plan>;

export const Work = Remarks.extend({
  summary: z.string().describe("The pull request's description: the whole change as it now is, not only this attempt"),
  commit_subject: z
    .string()
    .optional()
    .catch(undefined)
    .optional()
    .describe("When the work has come back: one line on what this attempt changed"),
  /** The pull request's title, in the repository's style. */
  title: z.string().optional(),
  /** Text for the pull request template's sections, by heading. */
  sections: z.record(z.string(), z.string()).optional(),
  refactor: z.string().optional().describe("Only if behaviour is unchanged, so that no test could fail first: say why"),
  explanations: z
    .array(z.object({ finding: Text, reason: Text }))
    .max(500)
    .optional()
    .describe("Why the task calls for what a gate questions. `finding` is its id or, before you are asked, its file"),
  plan_overruled: z.string().optional().describe("Where you left the plan, and why"),
  contradicts_requirements: z
    .boolean()
    .optional()
    .describe("Only if what a person asked for goes against a criterion. Follow the person: Legion amends it"),
  replies: z
    .array(z.object({ thread: z.union([z.string(), z.int()]).pipe(z.coerce.string()), body: Text }))
    .max(500)
    .optional()
    .describe("Your answer to each review thread that the feedback names"),
});
export type Work = z.infer<typeof Work>;

export const Evidence = z.object({
  criterion: Text,
  command: z.string(),
  passed: z.boolean(),
  screenshots: z.array(z.string()).max(20).optional().describe("The names of the screenshots that you took for it"),
  /** Written by the action, which runs each command again itself and drops whatever the agent put here. */
  rerun: z.object({ exit_code: z.int().nullable(), output: z.string().max(20_000) }).optional(),
});
export type Evidence = z.infer<typeof Evidence>;

export const Tested = Base.extend({ evidence: z.array(Evidence).max(200) });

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
  tester: Tested,
  mediator: Base,
  oracle: Answered,
  prover: Proof,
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
