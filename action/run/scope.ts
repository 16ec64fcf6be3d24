import { posix } from "node:path";
import type { ScopedCommand } from "../protocol/assignment.ts";

export type Command = Exclude<ScopedCommand, string>;

export const spelledOut = (command: ScopedCommand): Command =>
  typeof command === "string" ? { run: command } : command;

/** The files that a command's `paths` match. A pattern that names a folder matches all that is in it. */
export async function filesInScope({ paths }: Command, files: string[]): Promise<string[]> {
  if (!paths?.length) return files;
  const { default: picomatch } = await import("picomatch");
  const matches = picomatch(
    paths.flatMap((pattern) => [pattern, posix.join(pattern, "**")]),
    { dot: true },
  );
  return files.filter((file) => matches(posix.normalize(file)));
}

/** The commands that work on these files needs. With no file known, that is all of them. */
export async function commandsFor(commands: Command[], files: string[]): Promise<Command[]> {
  if (files.length === 0) return commands;
  const matched = await Promise.all(commands.map((command) => filesInScope(command, files)));
  return commands.filter((_, index) => matched[index]?.length);
}
