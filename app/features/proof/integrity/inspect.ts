import type { Diff, PatchedFile } from "../changed-files.ts";
import { type Finding, identified } from "../finding.ts";
import type { FileVersions, Found } from "./findings.ts";
import { bearsOnChecks, foldersAbove, isSettingsFile, runsBeforeTests } from "./paths.ts";

/** GitHub, or a local repository. What is not a text file of under 1 MB is undefined. */
export interface Texts {
  versions(file: PatchedFile): Promise<FileVersions | undefined>;
  baseFilesIn(folder: string): Promise<string[]>;
  baseText(path: string): Promise<string | undefined>;
}

/** All that the `integrity` gate finds in a change. It runs none of the change's code. */
export async function inspect(diff: Diff, texts: Texts): Promise<Finding[]> {
  const found: Found[] = [];
  const gap = (path: string, what: string) =>
    found.push({ kind: "unreadable", level: "block", path, what, content: diff.head });
  if (!diff.complete) gap(".", "The change has 3,000 files or more. GitHub lists no more, so the rest went unread.");

  const files: FileVersions[] = [];
  for (const file of diff.files) {
    const names = [file.path, file.previousPath ?? file.path];
    const patch = file.onlyMoved ? "" : file.patch;
    if (!names.some((path) => bearsOnChecks({ path, patch }))) continue;
    const versions = await texts.versions(file);
    if (versions) files.push(versions);
    else if (
      file.status !== "deleted" ||
      names.some((path) => bearsOnChecks({ path, patch: "" }) && !runsBeforeTests(path))
    ) {
      gap(file.path, "It can bear on the checks, and is not a text file of under 1 MB, so it went unread.");
    }
  }
  if (files.length > 0) {
    const paths = diff.files.map(({ path }) => path);
    const deleted = diff.files.filter(({ status }) => status === "deleted").map(({ path }) => path);
    // The parsers are large, and many changes need none.
    const { analyse } = await import("./analyse.ts");
    found.push(...(await analyse({ files, paths, deleted, settings: await settingsAround(files, texts) })));
  }
  return identified(
    "integrity",
    found.map(({ what, ...one }) => ({ ...one, message: what })),
  );
}

/** The unchanged settings files that a changed one could hide, or give way to. */
async function settingsAround(files: FileVersions[], texts: Texts) {
  const changed = files.flatMap(({ path, previousPath = path }) => [path, previousPath]).filter(isSettingsFile);
  const settings: Record<string, string> = {};
  for (const folder of new Set(changed.flatMap(foldersAbove))) {
    for (const path of await texts.baseFilesIn(folder)) {
      if (isSettingsFile(path) && !changed.includes(path)) settings[path] = (await texts.baseText(path)) ?? "";
    }
  }
  return settings;
}
