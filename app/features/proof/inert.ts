import { languageOf } from "../../../action/protocol/syntax/language.ts";
import { loadParsers } from "../../../action/protocol/syntax/parse.ts";
import { splitRustTests } from "../../../action/protocol/syntax/rust-tests.ts";
import { sameCode } from "../../../action/protocol/syntax/same-code.ts";

/** The project's own version, and not `MIN_VERSION` or a comparison. */
const VERSION =
  /^([ \t]*(?:(?:export|pub|public|private|static|final|const|var|let|String) )*_*version(?:_info)?_*(?:\s*:\s*[&\w' ]+| string)?\s*[=:]\s*)(["'`]v?\d[\w.+-]*["'`]|\([\d, ]+\))/gim;

interface Versions {
  before?: string;
  after?: string;
}

/** Whether no test could tell the two sides apart, or none should: comments, docstrings, layout and the version. */
export async function isInert(path: string, { before, after }: Versions): Promise<boolean> {
  if (!languageOf(path)) return false;
  await loadParsers();
  const bare = (text = "") => (path.endsWith(".rs") ? splitRustTests(text).code : text).replace(VERSION, '$1"0"');
  return sameCode(path, bare(before), bare(after));
}

/** Reads no further than the first file that could change behaviour. */
export async function allInert(
  paths: string[],
  read: (path: string) => Promise<Versions | undefined>,
): Promise<boolean> {
  if (!paths.every(languageOf)) return false;
  for (const path of paths) {
    const versions = await read(path);
    if (!versions || !(await isInert(path, versions))) return false;
  }
  return true;
}
