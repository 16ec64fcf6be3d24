import type { RunSetting } from "../../equipment.ts";
import { type ImpactReport, LESSONS_FOLDER } from "../../protocol/codebase.ts";
import type { Tool } from "../../tools/tool.ts";
import { changedOnBranch } from "../../workspace/history.ts";
import type { Commit } from "../commit.ts";
import type { ChosenLesson } from "../lessons/rank.ts";
import type { Lesson } from "../lessons/read.ts";
import type { Planned } from "../symbols/impact.ts";

const LOGGED_WARNINGS = 10;

/** What a run knows of the codebase. A part that it did not want answers with nothing. */
export interface Knowledge {
  /** The files in which the checkout differs from the default branch. */
  changed: string[];
  tools: Tool[];
  impactOfPlan(plan: Planned): Promise<ImpactReport | undefined>;
  impactOfChange(): Promise<ImpactReport | undefined>;
  /** The frames of the trace that the run wanted, described. Undefined if none is this repository's. */
  frames(): Promise<string | undefined>;
  lessonsFor(files: string[]): ChosenLesson[];
}

/** Loads only the code, and builds only the index, that the run has a use for. */
export async function learn(
  setting: RunSetting,
  wanted: Record<"tools" | "impact" | "lessons", boolean> & { trace?: string },
): Promise<Knowledge | undefined> {
  const { assignment, repository } = setting;
  const { inHistory, trusted } = repository;
  const { issue, codebase } = assignment;
  const folder = codebase?.lessons_folder ?? LESSONS_FOLDER;
  const hasLessons = wanted.lessons && (await inHistory(["ls-tree", trusted, "--", folder])).length > 0;
  if (!codebase || (!wanted.tools && !wanted.impact && !wanted.trace && !hasLessons)) return undefined;

  const [{ listCommit }, { loadIndexes }, { viewsOf }, { impactOfFiles }, { lessonsFor }] = await Promise.all([
    import("../commit.ts"),
    import("./indexes.ts"),
    import("./views.ts"),
    import("../impact.ts"),
    import("../lessons/rank.ts"),
  ]);
  const commit = await listCommit(inHistory, trusted);
  const index = await loadIndexes(setting, commit);
  const lessons = hasLessons ? await lessonsIn(setting, commit, folder) : [];
  const changed = await changedOnBranch(repository);
  const views = viewsOf(setting, index, changed);
  const history = { git: inHistory, revision: repository.sha };
  const isDeep = codebase.index && (codebase.symbols || codebase.contracts);

  async function tools(parts: NonNullable<typeof codebase>): Promise<Tool[]> {
    const { codebaseTools, deepTools } = await import("../tools.ts");
    const { workspace } = repository;
    return [...codebaseTools(views.now.index), ...deepTools({ ...views.now, parts, workspace, history })];
  }

  const question = { lessons, words: `${issue.title}\n${issue.body}`, helped: codebase.helped };
  return {
    changed,
    tools: wanted.tools ? await tools(codebase) : [],
    async impactOfPlan(plan) {
      if (!wanted.impact) return undefined;
      if (!isDeep) return impactOfFiles(index, plan.files);
      return (await import("../analysis.ts")).analysePlan(await views.checkout.snapshot(), plan, codebase);
    },
    async impactOfChange() {
      if (!wanted.impact) return undefined;
      if (!isDeep) return impactOfFiles(index, changed);
      return (await import("../analysis.ts")).analyseDiff(await views.checkout.diff(), codebase);
    },
    async frames() {
      if (!wanted.trace) return undefined;
      const { traceAnswer } = await import("../deep-answers.ts");
      const { frames, text } = await traceAnswer(await views.checkout.snapshot(), wanted.trace, history);
      return frames.length > 0 ? text : undefined;
    },
    lessonsFor: (files) => lessonsFor({ ...question, index, files, budget: codebase.lesson_characters }),
  };
}

async function lessonsIn({ log }: RunSetting, commit: Commit, folder: string): Promise<Lesson[]> {
  const { readCommittedLessons } = await import("../lessons/read.ts");
  const { lessons, warnings } = await readCommittedLessons(commit, folder);
  for (const warning of warnings.slice(0, LOGGED_WARNINGS)) log.warning(warning);
  return lessons;
}
