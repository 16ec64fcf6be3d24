import { z } from "zod";

/** A CI job that will judge the change, as an implementer's `brief.checks` lists it. */
export const BriefedCheck = z.object({
  names: z.array(z.string()),
  required: z.boolean(),
  /** It runs only for changes to these. */
  paths: z.array(z.string()).optional(),
  workflow: z.string().optional(),
  /** Those of the first of `names`: each a script, or `uses: ` and an action. */
  steps: z.array(z.string()).default([]),
});
export type BriefedCheck = z.infer<typeof BriefedCheck>;

/** A linter or type checker that an implementer's job runs before it hands over, as `brief.quick_checks` lists it. */
export const QuickCheck = z.object({ run: z.string(), directory: z.string().optional() });
export type QuickCheck = z.infer<typeof QuickCheck>;
