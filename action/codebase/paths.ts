import { posix } from "node:path";

/** The folder of a repository path, which is "" at the top. */
export const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));
export const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
export const inside = (folder: string, name: string): string => (folder && name ? `${folder}/${name}` : folder + name);

/** Joins and normalises, with "" for the top. */
export const joined = (...parts: string[]): string => posix.join(".", ...parts).replace(/^\.\/?$|\/$/, "");

/** A path as a person or a model may have typed it, in the index's spelling. */
export const tidyPath = (path: string): string => joined(path.trim().replaceAll("\\", "/"));

/** The folders that hold a path, nearest first. */
export function foldersAbove(path: string): string[] {
  const folder = folderOf(path);
  return folder ? [folder, ...foldersAbove(folder)] : [""];
}

/** The same order in every locale. */
export const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

export const IN_TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|e2e|__tests__)\//;
