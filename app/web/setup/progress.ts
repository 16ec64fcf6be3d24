import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { Answers } from "./answers.ts";
import { type Env, savedFile, writePrivately } from "./saved.ts";

// What set-up must remember over a restart and cannot read from GitHub. The store opens only once there is an App.

const Pass = z.object({ digest: z.string(), until: z.number() });
export type Pass = z.infer<typeof Pass>;

const Progress = z.object({
  link: Pass.optional(),
  sessions: z.array(Pass).default([]),
  /** What was sent to GitHub's form. `origin` is where the browser has this page, and `state` comes back with the App. */
  draft: z.object({ answers: Answers, reached: z.boolean(), origin: z.string(), state: z.string() }).optional(),
  /** The App came from this page, and nobody has pressed Finish. */
  unfinished: z.boolean().optional(),
  /** The address was changed or the App taken over, and this was the last delivery before that. */
  moved: z.object({ lastDelivery: z.string().optional() }).optional(),
});
export type Progress = z.infer<typeof Progress>;

export const progressFile = (env: Env): string => join(dirname(savedFile(env)), "setup.json");

/** A file that is absent or damaged lets nobody in, and a new link replaces it. */
export function readProgress(env: Env): Progress {
  try {
    return Progress.parse(JSON.parse(readFileSync(progressFile(env), "utf8")));
  } catch {
    return { sessions: [] };
  }
}

export function noteProgress(env: Env, changes: Partial<Progress>): void {
  writePrivately(progressFile(env), { ...readProgress(env), ...changes });
}
