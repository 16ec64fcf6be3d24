import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

export const pathFolders = (path = process.env.PATH ?? ""): string[] => path.split(delimiter).filter(isAbsolute);

/** The first of these programs that is on the action's own PATH, to which no set-up can add. */
export function findProgram(...names: string[]): string | undefined {
  const folders = pathFolders();
  return names.flatMap((name) => (isAbsolute(name) ? name : folders.map((dir) => join(dir, name)))).find(existsSync);
}
