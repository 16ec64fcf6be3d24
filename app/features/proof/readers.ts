import { LRUCache } from "lru-cache";
import { digest } from "../../digest.ts";
import type { RepoApi } from "../../github/app.ts";
import type { Readers, Visit, World } from "../../runtime/visit/context.ts";
import { type Diff, filesIn, readDiff, readText, readVersions } from "./changed-files.ts";
import type { Finding } from "./finding.ts";
import { inspect } from "./integrity/inspect.ts";
import { pullIn } from "./pulls/types.ts";
import type { ChangedFiles, ProofFacets } from "./types.ts";

/** Each key holds the shas that fix its value. */
interface Memory {
  diffs: LRUCache<string, Diff>;
  inert: LRUCache<string, { inert: boolean }>;
  weakenings: LRUCache<string, Finding[]>;
}

const memories = new WeakMap<RepoApi["octokit"], Memory>();

function memoryOf({ octokit }: RepoApi): Memory {
  const bounds = { max: 100, maxSize: 8_000_000, sizeCalculation: (value: unknown) => JSON.stringify(value).length };
  const memory = memories.get(octokit) ?? {
    diffs: new LRUCache<string, Diff>(bounds),
    inert: new LRUCache<string, { inert: boolean }>(bounds),
    weakenings: new LRUCache<string, Finding[]>(bounds),
  };
  memories.set(octokit, memory);
  return memory;
}

async function remembered<T extends object>(cache: LRUCache<string, T>, key: string, read: () => Promise<T>) {
  const value = cache.get(key) ?? (await read());
  cache.set(key, value);
  return value;
}

export function proofReaders({ api, task }: Visit, { repo, pull, head = repo.sha }: World): Readers<ProofFacets> {
  const diff = () =>
    remembered(memoryOf(api).diffs, `${api.id}:${repo.sha}:${head}`, () =>
      readDiff(api, { pull: pull?.number ?? pullIn(task.issue_ref), base: repo.sha, head }),
    );
  return {
    async changedFiles(): Promise<ChangedFiles> {
      const { files, complete } = await diff();
      return { complete, files: files.map(({ patch, ...file }) => file) };
    },
    async inert(paths) {
      const read = await diff();
      // The parsers are large, and most changes need none.
      const { allInert } = await import("./inert.ts");
      const key = `${api.id}:${read.mergeBase}:${head}:${digest(paths)}`;
      const { inert } = await remembered(memoryOf(api).inert, key, async () => ({
        inert: await allInert(paths, async (path) => {
          const file = read.files.find((one) => one.path === path && !one.previousPath);
          return file && readVersions(api, read, file);
        }),
      }));
      return inert;
    },
    async weakenings() {
      const read = await diff();
      return remembered(memoryOf(api).weakenings, `${api.id}:${read.mergeBase}:${head}`, () =>
        inspect(read, {
          versions: (file) => readVersions(api, read, file),
          baseFilesIn: (folder) => filesIn(api, folder, read.mergeBase),
          baseText: (path) => readText(api, path, read.mergeBase),
        }),
      );
    },
  };
}
