import { lstat, rename } from "node:fs/promises";
import { join } from "node:path";
import type { Repository } from "../workspace/checkout.ts";
import { fields } from "../workspace/git.ts";
import type { Turn } from "./agent.ts";

/**
 * Reading a file makes some CLIs obey the instructions in its folder, and no setting stops that. A change must not
 * instruct its own reviewer. Other roles need the files as they are, to edit or test them.
 */
export async function instructionsToHide(turn: Turn, { inWorkspace }: Repository, name: string): Promise<string[]> {
  if (turn.assignment.role !== "reviewer") return [];
  return fields(await inWorkspace(["ls-files", "-z", "--", `:(icase)${name}`, `:(icase)*/${name}`]));
}

/** Gives files names that no CLI obeys. Returns a function that names them back, which is safe to call twice. */
export async function hide(workspace: string, paths: string[] = []): Promise<() => Promise<void>> {
  const hidden: string[] = [];
  const reveal = async () => {
    for (const file of hidden.splice(0)) await rename(`${file}.quoted`, file);
  };
  try {
    for (const file of paths.map((path) => join(workspace, path))) {
      if (!(await lstat(file).catch(() => undefined))) continue;
      await rename(file, `${file}.quoted`);
      hidden.push(file);
    }
  } catch (error) {
    await reveal();
    throw error;
  }
  return reveal;
}
