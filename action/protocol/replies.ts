import { z } from "zod";

const Text = z.string().trim().min(1);

/** What the oracle makes of one thing that a person wrote. */
export const Response = z.object({
  remark: z.union([z.string(), z.int()]).pipe(z.coerce.string()).describe("The remark's `id`"),
  kind: z.enum(["answer", "change", "amend", "command", "none"]),
  body: z.string().optional().describe("For `answer`: the reply, as it will be posted"),
  command: z.string().optional().describe("For `command`: the name of the command that would do it"),
});
export type Response = z.infer<typeof Response>;

export const Amended = z.object({
  criteria: z.array(Text).min(1).max(200).describe("The whole list. Keep each one that still holds word for word"),
  summary: Text.optional().describe("Only if the old summary no longer holds"),
  scenarios: z.array(Text).max(200).optional().describe("The whole list, only if one no longer holds"),
});
export type Amended = z.infer<typeof Amended>;

/** Both are optional, since an agent written for an earlier release gives a summary alone. */
export const Answered = z.object({
  summary: z.string(),
  responses: z.array(Response).max(500).optional().describe("Only when the handoffs hold `remarks`: one for each"),
  amended: Amended.optional().describe("Only with a response of the kind `amend`: the requirements as they now stand"),
});
export type Answered = z.infer<typeof Answered>;
