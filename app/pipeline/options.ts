import { z } from "zod";
import { Expression } from "./routes/expression.ts";

/** The options of any step, with those of its own. */
export function stepOptions<Shape extends z.ZodRawShape>(own: Shape) {
  return z.strictObject({
    required: z.boolean().optional(),
    skip_if: Expression.optional(),
    skills: z.array(z.string().min(1)).optional(),
    ...own,
  });
}

/** The options of a step that can send work back. */
export function gateOptions<Shape extends z.ZodRawShape>(own: Shape) {
  return stepOptions({ rounds: z.int().min(0).max(20).optional(), back_to: z.string().optional(), ...own });
}
