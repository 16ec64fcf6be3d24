import { z } from "zod";

export const Finding = z.object({
  severity: z.enum(["critical", "warning", "note"]),
  title: z.string().trim().min(1),
  body: z.string(),
  path: z.string().nullish(),
  line: z.int().nullish(),
  id: z.string().nullish().describe("Only when you raise a finding of `earlier_review` again: its id"),
  suggestion: z
    .string()
    .nullish()
    .describe("Only for a small, certain fix: the exact code that replaces `line`, or `start_line` to `line`"),
  start_line: z.int().nullish().describe("The first line that `suggestion` replaces, if it replaces several"),
});
export type Finding = z.infer<typeof Finding>;

export const Review = z.object({
  summary: z.string(),
  findings: z.array(Finding).max(2000),
  fixed: z.array(z.string()).max(2000).optional().describe("The ids of `earlier_review` findings that you saw mended"),
  refuted: z
    .array(z.object({ id: z.string(), why: z.string().trim().min(1) }))
    .max(2000)
    .optional()
    .describe("The `earlier_review` findings that were never faults, each with the evidence"),
  unread: z
    .array(z.string())
    .max(3000)
    .optional()
    .describe("Only in a review of code: the changed files that you could not judge. A person must then accept them"),
});
export type Review = z.infer<typeof Review>;
