import { LRUCache } from "lru-cache";
import type { RepoApi } from "../../github/app.ts";
import type { Readers, Visit, World } from "../../runtime/visit/context.ts";
import { type Diff, filesIn, readDiff, readText, readVersions } from "./changed-files.ts";
import { type FileVersions, type Found, identified, type Weakening } from "./integrity/findings.ts";
import { bearsOnChecks, foldersAbove, isSettingsFile, runsBeforeTests } from "./integrity/paths.ts";
import type { ChangedFiles, ProofFacets } from "./types.ts";

/** Each key holds the shas that fix its value. */
interface Memory {
  diffs: LRUCache<string, Diff>;
  weakenings: LRUCache<string, Weakening[]>;
}

const memories = new WeakMap<RepoApi["octokit"], Memory>();

function memoryOf({ octokit }: RepoApi): Memory {
  const bounds = { max: 100, maxSize: 8_000_000, sizeCalculation: (value: unknown) => JSON.stringify(value).length };
  const memory = memories.get(octokit) ?? {
    diffs: new LRUCache<string, Diff>(bounds),
    weakenings: new LRUCache<string, Weakening[]>(bounds),
  };
  memories.set(octokit, memory);
  return memory;
}

async function remembered<T extends object>(cache: LRUCache<string, T>, key: string, read: () => Promise<T>) {
  const value = cache.get(key) ?? (await read());
  cache.set(key, value);
  return value;
}

export function proofReaders({ api }: Visit, { repo, pull, head = repo.sha }: World): Readers<ProofFacets> {
  const diff = () =>
    remembered(memoryOf(api).diffs, `${api.id}:${repo.sha}:${head}`, () =>
      readDiff(api, { pull: pull?.number ?? 0, base: repo.sha, head }),
    );
  return {
    async changedFiles(): Promise<ChangedFiles> {
      const { files, complete } = await diff();
      return { complete, files: files.map(({ patch, ...file }) => file) };
    },
    async weakenings() {
      const read = await diff();
      return remembered(memoryOf(api).weakenings, `${api.id}:${read.mergeBase}:${head}`, () => inspect(api, read));
    },
  };
}

async function inspect(api: RepoApi, diff: Diff): Promise<Weakening[]> {
  const unread: Found[] = [];
  const gap = (path: string, what: string) => unread.push({ kind: "unreadable", path, what, content: diff.head });
  if (!diff.complete) gap(".", "The change has 3,000 files or more. GitHub lists no more, so the rest went unread.");

  const files: FileVersions[] = [];
  for (const file of diff.files) {
    const names = [file.path, file.previousPath ?? file.path];
    const patch = file.onlyMoved ? "" : file.patch;
    if (!names.some((path) => bearsOnChecks({ path, patch }))) continue;
    const versions = await readVersions(api, diff, file);
    if (versions) files.push(versions);
    else if (
      file.status !== "deleted" ||
      names.some((path) => bearsOnChecks({ path, patch: "" }) && !runsBeforeTests(path))
    ) {
      gap(file.path, "It can bear on the checks, and is not a text file of under 1 MB, so it went unread.");
    }
  }
  const paths = diff.files.map(({ path }) => path);
  const deleted = diff.files.filter(({ status }) => status === "deleted").map(({ path }) => path);
  if (files.length === 0) return identified(unread);
  // The parsers are large, and many changes need none.
  const { analyse } = await import("./integrity/analyse.ts");
  return [
    ...identified(unread),
    ...analyse({ files, paths, deleted, settings: await settingsAround(api, diff, files) }),
  ];
}

/** The unchanged settings files that a changed one could hide, or give way to. */
async function settingsAround(api: RepoApi, { mergeBase }: Diff, files: FileVersions[]) {
  const changed = files.flatMap(({ path, previousPath = path }) => [path, previousPath]).filter(isSettingsFile);
  const settings: Record<string, string> = {};
  for (const folder of new Set(changed.flatMap(foldersAbove))) {
    for (const path of await filesIn(api, folder, mergeBase)) {
      if (isSettingsFile(path) && !changed.includes(path))
        settings[path] = (await readText(api, path, mergeBase)) ?? "";
    }
  }
  return settings;
}
