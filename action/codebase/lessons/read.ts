import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { z } from "zod";
import { LESSONS_FOLDER } from "../../protocol/codebase.ts";
import { readBlobs } from "../../workspace/history.ts";
import { unique } from "../collections.ts";
import type { Commit } from "../commit.ts";
import { asUtf8 } from "../decode.ts";
import { tidyPath } from "../paths.ts";
import { oneLine, shorten } from "../text.ts";

const LARGEST_BYTES = 64 * 1024;

export interface Lesson {
  path: string;
  title: string;
  /** Files or folders, as they were named when it was written. */
  files: string[];
  body: string;
}

const FrontMatter = z.object({
  title: z.string().optional(),
  files: z.union([z.array(z.string()), z.string().transform((text) => text.split(/[,\n]/))]).default([]),
});

export interface Lessons {
  lessons: Lesson[];
  warnings: string[];
}

/** Every lesson in the folder. One that cannot be understood is left out, with a warning. */
export function readLessons(root: string, folder = LESSONS_FOLDER): Lessons {
  return parseLessons(markdownIn(realpathSync(root), folder).sort(), (path) =>
    statSync(join(root, path)).size > LARGEST_BYTES ? undefined : readFileSync(join(root, path)),
  );
}

/** The same, from a commit's own files. */
export async function readCommittedLessons(commit: Commit, folder: string): Promise<Lessons> {
  const files = [...commit.files].filter(([path]) => path.startsWith(`${folder}/`) && path.endsWith(".md"));
  const small = files.map(([, blob]) => blob).filter(({ size }) => size <= LARGEST_BYTES);
  const contents = await readBlobs(commit.git, small);
  return parseLessons(
    files.map(([path]) => path),
    (path) => contents.get(commit.files.get(path)?.id ?? ""),
  );
}

/** `contentOf` gives nothing for a file that is too large. */
function parseLessons(paths: string[], contentOf: (path: string) => Buffer | undefined): Lessons {
  const lessons: Lesson[] = [];
  const warnings: string[] = [];
  for (const path of paths) {
    try {
      const content = contentOf(path);
      if (!content) throw new Error("it is larger than 64 KiB");
      const text = asUtf8(content)?.toString();
      if (text === undefined) throw new Error("it is not text");
      if (!/\/readme\.md$/i.test(path)) lessons.push(parseLesson(path, text));
    } catch (error) {
      warnings.push(`${path} is left out of the lessons: ${error instanceof Error ? error.message : error}.`);
    }
  }
  return { lessons, warnings };
}

/** Follows no link, since a lesson's text goes into prompts. */
function markdownIn(root: string, folder: string): string[] {
  try {
    if (realpathSync(join(root, folder)) !== join(root, folder)) return [];
    return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((item) => {
      const path = `${folder}/${item.name}`;
      if (item.isDirectory()) return markdownIn(root, path);
      return item.isFile() && path.endsWith(".md") ? path : [];
    });
  } catch {
    return [];
  }
}

function parseLesson(path: string, text: string): Lesson {
  const [, head, rest = ""] = /^\s*---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)(.*)/s.exec(text) ?? [];
  if (head === undefined) throw new Error("it must start with `title` and `files` between two lines of ---");
  // With the failsafe schema, a title such as 404 stays text.
  const document = parseDocument(forgiving(head), { schema: "failsafe", logLevel: "error" });
  const [error] = document.errors;
  if (error) throw new Error(`its front matter is not valid YAML (${error.message.split(/ at line|\n/)[0]})`);
  const { data } = FrontMatter.safeParse(document.toJS());
  if (!data) throw new Error("`title` must be text, and `files` a list of paths");
  const title = oneLine(data.title || (/^# (.+)/m.exec(rest)?.[1] ?? ""));
  if (!title) throw new Error("its front matter has no `title`");
  const files = data.files.map((file) => tidyPath(file).replace(/\/\*\*?$|:\d+$/, "")).filter(Boolean);
  return { path, title: shorten(title, 200), files: unique(files), body: rest.trim() };
}

/** Mends the usual slips: tabs, capitals in a key, and a title with a colon or a backtick but no quotes. */
function forgiving(head: string): string {
  return head
    .replace(/^[ \t\u00a0]+/gm, (indent) => indent.replaceAll("\t", "  ").replaceAll("\u00a0", " "))
    .replace(/^(title|files) *:[ \t\u00a0]*/gim, (_, key: string) => `${key.toLowerCase()}: `)
    .replace(/^title: ([^"'|>\s].*)$(?!\n +\S)/m, (_, title: string) => `title: ${JSON.stringify(title.trim())}`);
}
