import { existsSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import type { QueryName } from "../../action/codebase/answers.ts";
import { buildIndex } from "../../action/codebase/build.ts";
import { linked } from "../../action/codebase/link.ts";
import type { CodebaseIndex } from "../../action/codebase/model.ts";
import { summaryOf } from "../../action/codebase/summary.ts";
import { count } from "../../action/codebase/text.ts";
import { messageOf } from "../errors.ts";
import { EXIT, WrongCall } from "./exit.ts";
import { cacheFileFor, isWorthSaving, loadIndex, saveIndex } from "./index-cache.ts";
import type { DeepOptions } from "./index-questions.ts";
import type { Output } from "./output.ts";

const FILE_QUERIES = ["dependants", "dependencies", "tests", "api", "companions", "impact"] as const;
const DEEP_QUERIES = ["callers", "diff", "trace", "contracts"] as const;
const QUESTIONS = [...FILE_QUERIES, ...DEEP_QUERIES, "users", "hotspots", "lessons"] as const;
const WARNINGS_SHOWN = 20;

interface IndexOptions extends DeepOptions, Partial<Record<(typeof FILE_QUERIES)[number], string[]>> {
  repo?: string;
  cache: boolean;
  users?: string;
  in?: string;
  hotspots?: boolean;
  lessons?: string[] | true;
  words?: string;
  depth?: number;
  limit?: number;
}

export async function runIndex(options: IndexOptions, output: Output): Promise<number> {
  const [asked, another] = QUESTIONS.filter((name) => options[name] !== undefined);
  if (another) throw new WrongCall(`Ask one question at a time: --${asked} or --${another}.`);
  if (options.in !== undefined && asked !== "users" && asked !== "callers")
    throw new WrongCall("--in goes with --users or --callers.");
  if (options.coverage !== undefined && asked && !["tests", "callers", "diff"].includes(asked))
    throw new WrongCall("--coverage goes alone, or with --tests, --callers or --diff.");
  if (options.words !== undefined && asked !== "lessons") throw new WrongCall("--words goes with --lessons.");
  const root = folderAt(options.repo ?? ".");

  const cache = options.cache ? cacheFileFor(root) : undefined;
  const previous = cache ? loadIndex(cache) : undefined;
  const { index, parsed } = await buildIndex({ root, previous });
  try {
    if (cache && isWorthSaving({ index, parsed }, await previous)) saveIndex(cache, index);
  } catch (error) {
    output.warn(`The index was not kept for next time (${messageOf(error)}). Set XDG_CACHE_HOME to a writable folder.`);
  }
  warn(linked(index).warnings, output);

  if (!asked && options.coverage === undefined) return summarise(index, parsed, output);
  const given =
    options.in ??
    (asked === "diff" || asked === "trace" || asked === "users" || asked === "callers" ? [] : asked && options[asked]);
  const files = [given].flat().flatMap((path) => {
    if (typeof path !== "string") return [];
    return isAbsolute(path) ? relative(root, path) : path;
  });
  if (asked === "lessons") return showLessons({ root, index, files, words: options.words }, output);
  if (!asked || options.coverage !== undefined || isDeep(asked)) {
    const { answerDeeply } = await import("./index-questions.ts");
    return answerDeeply({ root, index, files, options }, output);
  }
  return answer({ name: asked, index, files, options }, output);
}

const isDeep = (name: string): name is (typeof DEEP_QUERIES)[number] => DEEP_QUERIES.some((deep) => deep === name);

function folderAt(path: string): string {
  try {
    if (statSync(path).isDirectory()) return realpathSync(path);
  } catch {
    // Reported below, like a path that is a file.
  }
  throw new WrongCall(`${path} is not a folder. Give --repo the folder to index.`);
}

function warn(warnings: string[], output: Output): void {
  for (const warning of warnings.slice(0, WARNINGS_SHOWN)) output.warn(warning);
  if (warnings.length > WARNINGS_SHOWN)
    output.warn(`… and ${count(warnings.length - WARNINGS_SHOWN, "more warning")}.`);
}

function summarise(index: CodebaseIndex, parsed: number, output: Output): number {
  const summary = summaryOf(index);
  const files = Object.values(summary.files);
  const imports = files.reduce((sum, file) => sum + file.imports.length, 0);
  output.result(summary);
  output.say(`Indexed ${count(files.length, "source file")} with ${count(imports, "import")}; parsed ${parsed} anew.`);
  if (output.json) return EXIT.success;
  if (summary.hotspots.length > 0) output.say(["bold", "Hotspots"]);
  for (const { path, commits } of summary.hotspots.slice(0, 10))
    output.say(`  ${path} `, ["dim", count(commits, "commit")]);
  output.say(["dim", "Add --help to see what you can ask, or --json for all of it."]);
  return EXIT.success;
}

async function answer(
  { name, index, files, options }: { name: QueryName; index: CodebaseIndex; files: string[]; options: IndexOptions },
  output: Output,
): Promise<number> {
  const { QUERIES } = await import("../../action/codebase/answers.ts");
  const { users: symbol, depth, limit } = options;
  const { text, ...result } = QUERIES[name](index, { files, symbol, depth, limit });
  output.result(result);
  if (!output.json) output.say(text);
  return files.length > 0 && result.unknown.length === files.length ? EXIT.failure : EXIT.success;
}

async function showLessons(
  { root, ...question }: { root: string; index: CodebaseIndex; files: string[]; words?: string },
  output: Output,
): Promise<number> {
  const { readLessons } = await import("../../action/codebase/lessons/read.ts");
  const { lessonsFor } = await import("../../action/codebase/lessons/rank.ts");
  const { lessons, warnings } = readLessons(root, await lessonsFolderOf(root));
  warn(warnings, output);
  const chosen = question.files.length > 0 || question.words ? lessonsFor({ ...question, lessons }) : undefined;
  const results = chosen ?? lessons;
  output.result({ results, total: results.length, unknown: [] });
  const text = chosen?.map((it) => it.text).join("\n\n") ?? lessons.map((it) => `${it.path}: ${it.title}`).join("\n");
  if (!output.json) output.say(text || "Nothing found.");
  return EXIT.success;
}

async function lessonsFolderOf(root: string): Promise<string | undefined> {
  const { CONFIG_PATHS, parseConfig } = await import("../config/schema.ts");
  const { listErrors, readConfigFile } = await import("./config-file.ts");
  const path = CONFIG_PATHS.map((name) => join(root, name)).find(existsSync);
  if (!path) return undefined;
  const { FEATURES } = await import("../features.ts");
  const parsed = parseConfig((await readConfigFile(path)).text, FEATURES);
  if (parsed.ok) return parsed.config.codebase.lessons_folder;
  throw new WrongCall(`The config says where lessons are, and has a mistake:\n${listErrors(path, parsed.errors)}`);
}
