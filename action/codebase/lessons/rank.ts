import { companionsOf } from "../churn.ts";
import { unique } from "../collections.ts";
import type { CodebaseIndex } from "../model.ts";
import { byText, tidyPath } from "../paths.ts";
import { dependantsOf, dependenciesOf, filesAt } from "../queries.ts";
import { shorten, some } from "../text.ts";
import type { Lesson } from "./read.ts";

const DEFAULT_BUDGET = 4000;
const MOST_LESSONS = 5;
const NEIGHBOURS = 20;
const SHORTEST_EXCERPT = 200;
const WEIGHT = { file: 1, folder: 0.6, neighbour: 0.4, words: 0.6 };
/** Below this, a lesson is not worth its room even when there is room to spare. */
const THRESHOLD = 0.15;
const COMMON_WORDS = new Set(
  `about add after all also and any are because before but can change code does each every file fix for from has have
  into its make more must never new not once one only other our should than that the their them then there these they
  this under use was were what when where which while will with without would you`.split(/\s+/),
);

export interface LessonQuestion {
  index: CodebaseIndex;
  lessons: Lesson[];
  /** The files that the task will touch, if they are known yet. */
  files?: string[];
  /** The title and the text of the issue. */
  words?: string;
  /** By a lesson's path: how often it was given to a worker, and how often the worker said that it helped. */
  helped?: Record<string, { given: number; used: number }>;
  /** The most characters that the `text`s may take together, with a blank line between each two. */
  budget?: number;
}

export interface ChosenLesson extends Lesson {
  /** Those that still exist, under their present names. */
  files: string[];
  why: "files" | "neighbours" | "words";
  score: number;
  /** Ready for a prompt. */
  text: string;
}

/** The few lessons that bear on a task, the best first. */
export function lessonsFor(question: LessonQuestion): ChosenLesson[] {
  const { index, lessons, words = "", helped = {}, budget = DEFAULT_BUDGET } = question;
  const { files: existing, unknown } = filesAt(index, question.files ?? []);
  const planned = [...existing, ...unknown];
  const neighbours = new Set(
    [dependantsOf(index, existing), dependenciesOf(index, existing), companionsOf(index, existing)].flatMap((found) =>
      found.slice(0, NEIGHBOURS).map(({ path }) => path),
    ),
  );
  const renames = new Map(index.history.renames);
  const mentioned = new Set(words.match(/[\p{L}\p{N}_./-]*[\p{L}\p{N}]/gu)?.map(tidyPath));
  const matchOf = wordMatcher(lessons, words);

  const ranked = lessons.flatMap((lesson) => {
    const living = lesson.files.flatMap((path) => presentName(index, renames, path) ?? []);
    const files = unique(living);
    const direct = Math.max(
      files.some((path) => planned.includes(path) || mentioned.has(path)) ? WEIGHT.file : 0,
      files.some((folder) => planned.some((path) => path.startsWith(`${folder}/`))) ? WEIGHT.folder : 0,
    );
    const near = files.some((path) => neighbours.has(path)) ? WEIGHT.neighbour : 0;
    const freshness = lesson.files.length > 0 ? living.length / lesson.files.length : 1;
    const relevance = Math.max(direct, near) + WEIGHT.words * matchOf(lesson);
    const score = relevance * Math.sqrt(freshness) * usefulness(helped[lesson.path]);
    const why: ChosenLesson["why"] = direct ? "files" : near ? "neighbours" : "words";
    return score >= THRESHOLD ? { ...lesson, files, why, score } : [];
  });
  return withinBudget(
    ranked.sort((a, b) => b.score - a.score || byText(a.path, b.path)),
    budget,
  );
}

function presentName(index: CodebaseIndex, renames: Map<string, string>, path: string): string | undefined {
  const exists = (candidate: string) => filesAt(index, [candidate]).files.length > 0;
  if (exists(path)) return path;
  const renamed = renames.get(path);
  if (renamed) return exists(renamed) ? renamed : undefined;
  // Git records no folders, so a folder has moved if a file in it did and kept the rest of its path.
  for (const [before, after] of renames) {
    const rest = before.slice(path.length);
    if (before.startsWith(`${path}/`) && after.endsWith(rest) && exists(after)) return after.slice(0, -rest.length);
  }
  return undefined;
}

/** 1 for a lesson with no record. It nears 2 for one that always helps, and 0 for one that never does. */
function usefulness({ given, used } = { given: 0, used: 0 }): number {
  return (2 * (Math.min(used, given) + 2)) / (given + 4);
}

function termsIn(text: string): Set<string> {
  const words =
    text
      .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
      .toLowerCase()
      .match(/[\p{L}\p{N}]{3,}/gu) ?? [];
  const telling = words.filter((word) => !COMMON_WORDS.has(word));
  return new Set(telling.map((word) => word.replace(/(?<=.{3})(?:ing|ed|es|e|(?<!s)s)$/, "")));
}

/** From 0 to 1. Rare words count for more, and words in the title for more than those in the body. */
function wordMatcher(lessons: Lesson[], words: string): (lesson: Lesson) => number {
  const asked = termsIn(words);
  const shared = new Map(
    lessons.map((lesson) => [lesson, [...termsIn(`${lesson.title} ${lesson.body}`)].filter((term) => asked.has(term))]),
  );
  const holders = new Map<string, number>();
  for (const term of [...shared.values()].flat()) holders.set(term, (holders.get(term) ?? 0) + 1);
  const rarity = (term: string) =>
    Math.log(1 + lessons.length / (holders.get(term) ?? 1)) / Math.log(1 + lessons.length);
  return (lesson) => {
    const terms = shared.get(lesson) ?? [];
    const title = termsIn(lesson.title);
    // One shared word is chance, and so are several that are not what the lesson is about.
    if (terms.length < 2 || !terms.some((term) => title.has(term))) return 0;
    const weight = terms.reduce((sum, term) => sum + rarity(term) * (title.has(term) ? 1 : 0.25), 0);
    return Math.min(1, weight / 4);
  };
}

function withinBudget(ranked: Omit<ChosenLesson, "text">[], budget: number): ChosenLesson[] {
  const chosen: ChosenLesson[] = [];
  let room = budget;
  for (const lesson of ranked) {
    const about = lesson.files.length > 0 ? `, about ${some(lesson.files, 5)}` : "";
    const heading = `${lesson.title} (${lesson.path}${about})`;
    const whole = `${heading}\n${lesson.body}`.trim();
    // One long lesson must not crowd out all the others.
    const most = Math.min(room, ranked.length > 1 ? Math.max(budget / 2, heading.length + SHORTEST_EXCERPT) : room);
    if (whole.length > most && most < heading.length + SHORTEST_EXCERPT) continue;
    const text = shorten(whole, Math.floor(most));
    room -= text.length + 2;
    if (chosen.push({ ...lesson, text }) === MOST_LESSONS) break;
  }
  return chosen;
}
