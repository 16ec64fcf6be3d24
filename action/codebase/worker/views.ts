import type { RunSetting } from "../../equipment.ts";
import { buildIndex } from "../build.ts";
import { listCommit } from "../commit.ts";
import type { CodebaseIndex } from "../model.ts";
import type { Snapshot } from "../snapshot.ts";
import type { Diff } from "../symbols/changes.ts";

interface View {
  index(): Promise<CodebaseIndex>;
  snapshot(): Promise<Snapshot>;
  diff(): Promise<Diff>;
}

function lazily<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => (made ??= make());
}

/** The commit that was checked out, and the files as they are `now`, which differ for an agent that edits. */
export function viewsOf({ assignment, repository }: RunSetting, index: CodebaseIndex, changed: string[]) {
  const { inHistory, inWorkspace, workspace, base, sha } = repository;
  const languages = assignment.codebase?.languages;
  const texts = new Map<string, string>();
  const fork = lazily(async () => String(await inHistory(["merge-base", base, sha])).trim());
  const snapshot = lazily(async () => {
    const { snapshotOfCommit } = await import("../snapshot.ts");
    return snapshotOfCommit(await listCommit(inHistory, sha), index, texts);
  });
  const before = lazily(async () => {
    const { snapshotAt } = await import("../diffs.ts");
    return snapshotAt(inHistory, await fork(), await snapshot(), { texts, languages });
  });
  const checkout: View = {
    index: async () => index,
    snapshot,
    diff: async () => ({ before: await before(), after: await snapshot(), changed }),
  };

  let latest = index;
  const edited: View = {
    async index() {
      ({ index: latest } = await buildIndex({ root: workspace, previous: latest, git: inWorkspace, languages }));
      return latest;
    },
    snapshot: async () => (await import("../snapshot.ts")).snapshotOfFolder(workspace, await edited.index()),
    async diff() {
      const { changedSince } = await import("../diffs.ts");
      const after = await edited.snapshot();
      return { before: await before(), after, changed: await changedSince(inWorkspace, await fork()) };
    },
  };
  return { checkout, now: assignment.writes ? edited : checkout };
}
