import type { RunSetting } from "../../equipment.ts";
import { type ImpactReport, LESSONS_FOLDER } from "../../protocol/codebase.ts";
import type { Tool } from "../../tools/tool.ts";
import { changedOnBranch } from "../../workspace/history.ts";
import type { Commit } from "../commit.ts";
import type { ChosenLesson } from "../lessons/rank.ts";
import type { Lesson } from "../lessons/read.ts";
import type { CodebaseIndex } from "../model.ts";

const LOGGED_WARNINGS = 10;

/** What a run knows of the codebase. A part that it did not want answers with nothing. */
export interface Knowledge {
  /** The files in which the checkout differs from the default branch. */
  changed: string[];
  tools: Tool[];
  impactOf(files: string[]): ImpactReport | undefined;
  lessonsFor(files: string[]): ChosenLesson[];
}

/** Loads only the code, and builds only the index, that the run has a use for. */
export async function learn(
  setting: RunSetting,
  wanted: Record<"tools" | "impact" | "lessons", boolean>,
): Promise<Knowledge | undefined> {
  const { assignment, repository } = setting;
  const { inHistory, trusted } = repository;
  const folder = assignment.codebase?.lessons_folder ?? LESSONS_FOLDER;
  const hasLessons = wanted.lessons && (await inHistory(["ls-tree", trusted, "--", folder])).length > 0;
  if (!wanted.tools && !wanted.impact && !hasLessons) return undefined;

  const [{ listCommit }, { loadIndexes, withDeleted }, { impactOf }, { lessonsFor }] = await Promise.all([
    import("../commit.ts"),
    import("./indexes.ts"),
    import("../impact.ts"),
    import("../lessons/rank.ts"),
  ]);
  const commit = await listCommit(inHistory, trusted);
  const indexes = await loadIndexes(setting, commit);
  const lessons = hasLessons ? await lessonsIn(setting, commit, folder) : [];
  const changed = await changedOnBranch(repository);

  const { issue, codebase } = assignment;
  const question = { lessons, words: `${issue.title}\n${issue.body}`, helped: codebase?.helped };
  return {
    changed,
    tools: wanted.tools ? await toolsOn(setting, indexes.checkout) : [],
    impactOf(files) {
      if (!wanted.impact) return undefined;
      const { dependants, tests, findings } = impactOf(withDeleted(indexes, changed), files);
      return { dependants: dependants.map(({ path }) => path), tests: tests.map(({ path }) => path), findings };
    },
    lessonsFor: (files) =>
      lessonsFor({ ...question, index: indexes.checkout, files, budget: codebase?.lesson_characters }),
  };
}

async function lessonsIn({ log }: RunSetting, commit: Commit, folder: string): Promise<Lesson[]> {
  const { readCommittedLessons } = await import("../lessons/read.ts");
  const { lessons, warnings } = await readCommittedLessons(commit, folder);
  for (const warning of warnings.slice(0, LOGGED_WARNINGS)) log.warning(warning);
  return lessons;
}

/** For an agent that edits, each answer is about the files as they are by then. */
async function toolsOn({ assignment, repository }: RunSetting, checkout: CodebaseIndex): Promise<Tool[]> {
  const [{ codebaseTools }, { buildIndex }] = await Promise.all([import("../tools.ts"), import("../build.ts")]);
  let index = checkout;
  async function current(): Promise<CodebaseIndex> {
    if (!assignment.writes) return index;
    ({ index } = await buildIndex({ root: repository.workspace, previous: index, git: repository.inWorkspace }));
    return index;
  }
  return codebaseTools(current);
}
