import { createHash } from "node:crypto";
import { closeSync, constants, fstatSync, openSync, readSync, realpathSync } from "node:fs";
import { entry } from "./collections.ts";
import { asUtf8 } from "./decode.ts";
import { type Git, gitIn } from "./git.ts";
import { readHead, readHistory } from "./history.ts";
import { LANGUAGES, languageOf } from "./languages/all.ts";
import type { Language, Parse } from "./languages/language.ts";
import { type Listing, listFiles } from "./listing.ts";
import type { CodebaseIndex, History, Source } from "./model.ts";

export const LARGEST_FILE_BYTES = 1024 * 1024;
export const TOO_LARGE = "is larger than 1 MiB, so it was not parsed";

export interface BuildOptions {
  root: string;
  /** An earlier index, of any commit. Only content that it has not seen is parsed. A promise loads while git works. */
  previous?: CodebaseIndex | Promise<CodebaseIndex | undefined>;
  /** By default, the git on PATH with the repository that `root` is in. */
  git?: Git;
  /** The languages to parse, by default all. */
  languages?: string[];
}

/** Indexes the working tree as it is. A file that cannot be understood costs a warning, never the index. */
export async function buildIndex(options: BuildOptions): Promise<{ index: CodebaseIndex; parsed: number }> {
  const root = realpathSync(options.root);
  const { git = gitIn(root), languages } = options;
  const [{ files, problems }, head, previous] = await Promise.all([
    listFiles(root, git),
    readHead(git),
    options.previous,
  ]);
  const history = readHistory(git, head, previous?.history);
  return assemble({
    files,
    problems,
    previous,
    history,
    languages,
    contentOf: (path) => readRegular(`${root}/${path}`),
  });
}

interface Parts extends Listing {
  previous: CodebaseIndex | undefined;
  history: Promise<History>;
  languages?: string[];
  /** The content, or why there is none. */
  contentOf(path: string): Buffer | string | Promise<Buffer | string>;
}

export const isSource = (path: string, languages?: string[]): boolean =>
  LANGUAGES.some(
    ({ name, extensions, settings }) =>
      (extensions.test(path) || settings?.test(path)) && (languages?.includes(name) ?? true),
  );

export async function assemble(parts: Parts): Promise<{ index: CodebaseIndex; parsed: number }> {
  const { files, problems, previous, contentOf } = parts;
  const paths = [...files.keys()].sort();

  const known = new Map<string, Source>();
  for (const [path, source] of previous?.sources ?? []) known.set(extensionOf(path) + source.id, source);
  const parsers = new Map<Language, Promise<Parse>>();
  const sources = new Map<string, Source>();
  let parsed = 0;
  for (const path of paths) {
    if (!isSource(path, parts.languages)) continue;
    const extension = extensionOf(path);
    let source = known.get(`${extension}${files.get(path)}`);
    if (!source) {
      const content = await contentOf(path);
      if (typeof content === "string") source = { id: "", problem: content };
      else {
        const id = files.get(path) ?? blobId(content);
        source = previous && known.get(extension + id);
        if (!source) {
          const language = languageOf(path);
          const parse = language && (await entry(parsers, language, language.parser));
          source = { id, ...understand(content, extension, parse) };
          parsed++;
        }
      }
    }
    sources.set(path, source);
    const problem = source.problem ?? source.facts?.problem;
    if (problem) problems.push([path, problem]);
  }

  const history = await parts.history;
  const warnings = [...problems.map(([path, problem]) => `${path} ${problem}.`).sort(), ...aboutHistory(history)];
  return { index: { paths, sources, history, warnings }, parsed };
}

const extensionOf = (path: string): string => languageOf(path)?.extensions.exec(path)?.[0] ?? "";

const blobId = (content: Buffer): string =>
  createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex");

/** The content, or why there is none. Synchronous, which is several times faster for many small files. */
export function readRegular(file: string): Buffer | string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const { size } = fstatSync(descriptor);
    if (size > LARGEST_FILE_BYTES) return TOO_LARGE;
    const content = Buffer.allocUnsafe(size);
    return content.subarray(0, readSync(descriptor, content));
  } catch {
    return "could not be read";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function understand(content: Buffer, extension: string, parse?: Parse): Omit<Source, "id"> {
  const text = asUtf8(content);
  if (!text) return { problem: "is not text, so it was not parsed" };
  try {
    return parse ? { facts: parse(text, extension) } : { settings: text.toString() };
  } catch (error) {
    return { problem: `could not be parsed (${String(error)})` };
  }
}

function aboutHistory({ head, shallow }: History): string[] {
  if (!head) return ["There is no git history here, so there are no hotspots."];
  return shallow ? ["This is a shallow clone, so hotspots and renames cover only the commits that it has."] : [];
}
