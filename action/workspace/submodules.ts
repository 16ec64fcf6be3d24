import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { RunFailure } from "../failure.ts";
import type { Repository } from "./checkout.ts";
import { fields, SUBMODULE, statOf } from "./git.ts";

export interface Submodule {
  path: string;
  /** The commit that the enclosing repository names. */
  pinned: string;
  /** The commit that is checked out. Undefined if the submodule was never fetched. */
  head?: string;
  /** Each file that differs from `head`, with the time of its last edit. Undefined if the folder is gone. */
  edits?: Map<string, number | undefined>;
}

/** From the output of `git ls-files -z --stage`. */
function pinsIn(listing: Buffer): Pick<Submodule, "path" | "pinned">[] {
  return fields(listing)
    .filter((entry) => entry.startsWith(SUBMODULE))
    .map((entry) => ({ path: entry.slice(entry.indexOf("\t") + 1), pinned: entry.split(" ")[1] ?? "" }));
}

export const pinnedSubmodules = async ({ inWorkspace }: Repository) =>
  pinsIn(await inWorkspace(["ls-files", "-z", "--stage"]));

/** Stages what was done to tracked files. A submodule stays pinned, whichever commit is checked out in it. */
export async function stageTracked({ inWorkspace }: Repository, submodules: { path: string }[]): Promise<void> {
  await inWorkspace(["add", "--update", "--", ...submodules.map(({ path }) => `:(exclude,literal)${path}`)]);
}

/** Every submodule, nested ones too. */
export async function readSubmodules(repository: Repository): Promise<Submodule[]> {
  const found: Submodule[] = [];
  for (const pin of await pinnedSubmodules(repository)) found.push(...(await inspect(repository, pin)));
  return found;
}

/** Git is lent the submodule's objects and never its config, in which the agent could name a program to run. */
async function inspect(repository: Repository, pin: Submodule): Promise<Submodule[]> {
  const cwd = join(repository.workspace, pin.path);
  if (!(await statOf(cwd))?.isDirectory()) return [pin];
  const env: Record<string, string> = { GIT_INDEX_FILE: join(repository.scratch, `index-${randomUUID()}`) };
  const inside = (...args: string[]) => repository.inWorkspace(args, undefined, { cwd, env });
  const gitDir = await inside("rev-parse", "--resolve-git-dir", join(cwd, ".git")).catch(() => undefined);
  let head: string | undefined;
  if (gitDir) {
    // Staging the folder in a spare index is how git tells its commit from outside.
    const outside = (...args: string[]) => repository.inWorkspace(args, undefined, { cwd: join(cwd, ".."), env });
    await outside("update-index", "--add", "--", pin.path.split("/").at(-1) ?? "");
    head = pinsIn(await outside("ls-files", "-z", "--stage"))[0]?.pinned;
    env.GIT_ALTERNATE_OBJECT_DIRECTORIES = JSON.stringify(join(String(gitDir).trim(), "objects"));
    await inside("read-tree", head ?? "--empty");
  }
  const edits = new Map<string, number | undefined>();
  for (const path of fields(await inside("ls-files", "-z", "--modified", "--others", "--exclude-standard")))
    edits.set(path, (await statOf(join(cwd, path)))?.mtimeMs);
  const found: Submodule[] = [{ ...pin, head, edits }];
  for (const { path, pinned } of pinsIn(await inside("ls-files", "-z", "--stage")))
    found.push(...(await inspect(repository, { path: `${pin.path}/${path}`, pinned })));
  return found;
}

/** Throws if the agent changed a submodule, since the rest of its work would merge without that. */
export function checkSubmodules(before: Submodule[], after: Submodule[]): void {
  for (const { path, pinned, head, edits } of after) {
    const was = before.find((one) => one.path === path);
    const refuse = (what: string) => {
      const remedy = "Do the work without that, or escalate, so that a person changes the submodule.";
      return new RunFailure("change", `${what}. Legion cannot commit a change to a submodule. ${remedy}`);
    };
    if (!edits && (!was || was.edits)) throw refuse(`The submodule ${path} was removed or replaced`);
    if (head && head !== pinned && head !== was?.head) throw refuse(`The submodule ${path} is at another commit`);
    for (const [file, time] of edits ?? []) {
      if (!was?.edits?.has(file) || was.edits.get(file) !== time)
        throw refuse(`${path}/${file} was changed, inside the submodule ${path}`);
    }
  }
}
