import { lstatSync } from "node:fs";
import { messageOf, RunFailure } from "../failure.ts";

/** Far deeper than any result's schema, and far less deep than what overflows the stack of `JSON.stringify`. */
export const MOST_LEVELS = 64;

export function nestsTooDeeply(value: unknown): boolean {
  let level = [value];
  for (let depth = 0; depth <= MOST_LEVELS && level.length > 0; depth++)
    level = level.flatMap((part) => (typeof part === "object" && part !== null ? Object.values(part) : []));
  return level.length > 0;
}

function isFolder(path: string): boolean {
  try {
    return lstatSync(`${path}/.`).isDirectory();
  } catch (error) {
    return !["ENOENT", "ENOTDIR", "ELOOP"].includes((error as NodeJS.ErrnoException).code ?? "");
  }
}

/** Its kind is `change`, as the App repeats those to the agent's next attempt. */
export function deletedWorkspace(workspace: string): RunFailure | undefined {
  if (isFolder(workspace)) return undefined;
  return new RunFailure(
    "change",
    `The workspace, ${workspace}, was deleted or moved during the run, so the work in it is lost. ` +
      "Change the files inside it, and leave the folder itself where it is.",
  );
}

const SYMPTOMS: [pattern: RegExp, kind: RunFailure["kind"], cause: string][] = [
  [
    /\b(ENOSPC|EDQUOT)\b|No space left on device|Disk quota exceeded/,
    "change",
    "The runner's disk is full. Delete large downloads and build output, or use a runner with more room.",
  ],
  [
    /\b(EACCES|EPERM)\b|: Permission denied/,
    "change",
    "Legion may not read or write one of the run's files. Leave files with their owner and usual permissions; a container that runs as root makes them root's.",
  ],
  [
    /spawn git ENOENT/,
    "setup",
    "The runner has no `git` on its PATH. Install it there, or choose another `runner` in .github/legion.yml.",
  ],
];

/** Names the cause of an error that only shows a symptom. `folders` are the job's own, once it has made them. */
export function explained(error: unknown, folders: { workspace: string; own: string } | undefined): RunFailure {
  if (error instanceof RunFailure) return error;
  const deleted = folders && deletedWorkspace(folders.workspace);
  if (deleted) return deleted;
  const symptom = messageOf(error);
  if (folders && !isFolder(folders.own)) {
    const remedy = "Outside the workspace, delete only what you made.";
    return new RunFailure("change", `Legion's own files in ${folders.own} were deleted during the run. ${remedy}`);
  }
  const [, kind = "agent", cause] = SYMPTOMS.find(([pattern]) => pattern.test(symptom)) ?? [];
  return new RunFailure(kind, cause ? `${cause}\n\n${symptom}` : symptom);
}
