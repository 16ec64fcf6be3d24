import { languageOf } from "../protocol/syntax/language.ts";
import { loadParsers, parse } from "../protocol/syntax/parse.ts";
import { decodeText } from "../protocol/text.ts";
import { type Blob, readBlobs } from "../workspace/history.ts";
import { LARGEST_FILE_BYTES, readRegular } from "./build.ts";
import { entry } from "./collections.ts";
import { BATCH_BYTES, type Commit } from "./commit.ts";
import { isTest } from "./coverage.ts";
import type { CodebaseIndex, Source } from "./model.ts";
import { GRAMMARS, type Outline, outlineOf } from "./symbols/outline.ts";

export const MAY_BE_CONTRACT = /\.(?:ya?ml|json|proto|graphqls?|gql)$/;

/** An index with the text of its files, for the questions that go deeper than it does. */
export interface Snapshot {
  index: CodebaseIndex;
  text(path: string): string | undefined;
}

const asText = (bytes: Buffer) => decodeText(bytes).replace(/\r\n?/g, "\n");

export async function snapshotOfFolder(root: string, index: CodebaseIndex): Promise<Snapshot> {
  await loadParsers();
  const paths = new Set(index.paths);
  const texts = new Map<string, string | null>();
  const read = (path: string) => {
    const content = paths.has(path) && readRegular(`${root}/${path}`);
    return Buffer.isBuffer(content) ? asText(content) : null;
  };
  return { index, text: (path) => entry(texts, path, () => read(path)) ?? undefined };
}

/** `texts` is by blob id. Two commits that share it read only what differs. */
export async function snapshotOfCommit(
  { git, files }: Commit,
  index: CodebaseIndex,
  texts = new Map<string, string>(),
): Promise<Snapshot> {
  await loadParsers();
  const batches: Blob[][] = [];
  let bytes = BATCH_BYTES;
  for (const [path, blob] of files) {
    const isWanted = index.sources.has(path) || MAY_BE_CONTRACT.test(path);
    if (!isWanted || texts.has(blob.id) || blob.size > LARGEST_FILE_BYTES) continue;
    if (bytes >= BATCH_BYTES) [bytes] = [0, batches.push([])];
    batches.at(-1)?.push(blob);
    bytes += blob.size;
  }
  for (const batch of batches) for (const [id, content] of await readBlobs(git, batch)) texts.set(id, asText(content));
  return { index, text: (path) => texts.get(files.get(path)?.id ?? "") };
}

/** An unchanged file is the same `Source` in every index that follows, so it is parsed once. */
const outlines = new WeakMap<Source, Outline & { parses: boolean }>();

/** Undefined for a file that the index does not parse. */
export function outlineIn({ index, text }: Snapshot, path: string) {
  const source = index.sources.get(path);
  const language = languageOf(path);
  if (!source?.facts || !language || /minified/.test(source.facts.problem ?? "")) return undefined;
  return entry(outlines, source, () => {
    const content = text(path) ?? "";
    const { root, error } = parse(path, content);
    return { ...outlineOf(root, content, GRAMMARS[language]), parses: !error };
  });
}

/** The sources in which a word stands, which are all that a question about it has to parse. */
export function mentioning({ index, text }: Snapshot, word: string, among: Iterable<string> = index.sources.keys()) {
  const pattern = new RegExp(
    `(?<![\\w$])${word.replace(/[^\w]/g, (sign) => (sign < "\x7f" ? `\\${sign}` : sign))}(?![\\w$])`,
  );
  return [...among].filter((path) => {
    const content = text(path);
    return content?.includes(word) && pattern.test(content);
  });
}

/** A cheap look, before any parser of contracts is loaded. A script may hold a GraphQL schema in a template. */
export function mayHoldContract({ index, text }: Snapshot, path: string): boolean {
  if (languageOf(path) === "script") return /\btype (Query|Mutation) \{/.test(text(path) ?? "") && !isTest(index, path);
  return MAY_BE_CONTRACT.test(path) && (!/\.(ya?ml|json)$/.test(path) || /openapi|swagger/.test(text(path) ?? ""));
}
