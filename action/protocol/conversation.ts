import { z } from "zod";

/** One thing that somebody wrote. All of its text is untrusted, and holds only what a reader could see. */
export const Remark = z.object({
  id: z.string(),
  /** `thread` is a comment on lines of the change, and `linked` another issue that people refer to. */
  kind: z.enum(["comment", "review", "thread", "linked", "guidance"]),
  on: z.enum(["issue", "pull"]),
  author: z.string(),
  /** Without it, the words are a quotation and never an instruction. */
  write_access: z.boolean(),
  by_legion: z.boolean().optional(),
  at: z.string().optional(),
  url: z.string().optional(),
  title: z.string().optional(),
  body: z.string(),
  /** The id of the first comment in its thread. */
  thread: z.string().optional(),
  path: z.string().optional(),
  line: z.int().optional(),
});
export type Remark = z.infer<typeof Remark>;

export const Image = z.object({
  /** Of the file that the App keeps. */
  name: z.string().regex(/^\w+\.\w+$/),
  /** As it stands in the text. */
  url: z.string(),
  /** The id of the remark that shows it, or `issue` for the issue's own text. */
  in: z.string(),
});
export type Image = z.infer<typeof Image>;

/** What people have written around a task, as it stood when the run began. */
export const Conversation = z.object({
  /** Oldest first. */
  items: z.array(Remark),
  images: z.array(Image),
  /** Sentences of Legion's own. */
  left_out: z.array(z.string()),
  /** Those of them that people should hear too, since they would expect the agent to know. */
  notes: z.array(z.string()).default([]),
});
export type Conversation = z.infer<typeof Conversation>;
