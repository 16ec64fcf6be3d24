import { z } from "zod";

export const Finding = z.object({
  severity: z.enum(["critical", "warning", "note"]),
  title: z.string().trim().min(1),
  body: z.string(),
  path: z.string().nullish(),
  line: z.int().nullish(),
});
export type Finding = z.infer<typeof Finding>;

export const Review = z.object({ summary: z.string(), findings: z.array(Finding).max(2000) });
export type Review = z.infer<typeof Review>;
