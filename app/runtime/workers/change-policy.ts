import { LESSONS_FOLDER } from "../../../action/protocol/codebase.ts";
import { LIMITS } from "../../../action/protocol/limits.ts";
import type { FileChange } from "../../../action/protocol/messages.ts";
import { decodeText } from "../../../action/protocol/text.ts";
import { isLessonPath } from "../../engine/commits.ts";
import { code } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { foldedPath, linkProblem, pathProblem } from "./path-policy.ts";
import { findSecret } from "./secret-scan.ts";

const MAX_REFUSALS = 20;
const MODE = { regular: "100644", executable: "100755", link: "120000", submodule: "160000" };

type Scope = "anywhere" | "lessons";
type Links = Record<"exact" | "folded", ReadonlyMap<string, string>>;
type Written = Extract<FileChange, { base64: string }>;

const isWritten = (change: FileChange): change is Written => !("deleted" in change);
const sizeOf = (file: Written): number => Buffer.byteLength(file.base64, "base64");
const contentOf = (file: Written): Buffer => Buffer.from(file.base64, "base64");
const mebibytes = (bytes: number): string => `${Math.ceil((bytes / 2 ** 20) * 10) / 10} MiB`;
const named = (path: string): string => code(clip(JSON.stringify(path).slice(1, -1), 200) || '""');

function sizeRefusal(changes: FileChange[]): string | undefined {
  const remedy = "Leave out generated files and dependencies, or split the work.";
  if (changes.length > LIMITS.changedFiles)
    return `The change touches ${changes.length} files, and the limit is ${LIMITS.changedFiles}. ${remedy}`;
  const bytes = changes.filter(isWritten).reduce((sum, file) => sum + sizeOf(file), 0);
  if (bytes <= LIMITS.changeBytes) return undefined;
  return `The change holds ${mebibytes(bytes)}, and the limit is ${mebibytes(LIMITS.changeBytes)}. ${remedy}`;
}

function scopeProblem(change: FileChange, scope: Scope, lessonsFolder: string): string | undefined {
  if (scope === "anywhere") return undefined;
  if (isLessonPath(change.path, lessonsFolder) && (!isWritten(change) || change.mode === MODE.regular))
    return undefined;
  return `is not a regular \`.md\` file under ${lessonsFolder}/, and this step may change nothing else. Leave it as it was.`;
}

function fileProblem(file: Written, paths: ReadonlySet<string>, links: Links): string | undefined {
  if (file.mode === MODE.submodule) return "is a submodule. Remove it, and ask a person to add it.";
  if (!Object.values(MODE).includes(file.mode))
    return "has a mode that git does not know. Make it a regular file, an executable or a link.";
  if (sizeOf(file) > LIMITS.fileBytes)
    return `holds ${mebibytes(sizeOf(file))}, and the limit is ${mebibytes(LIMITS.fileBytes)}. Leave it out or make it smaller.`;
  if (contentOf(file).toString("base64") !== file.base64) return "did not arrive as valid base64. Run the step again.";
  for (const { index } of file.path.matchAll(/\//g)) {
    const parent = file.path.slice(0, index);
    if (paths.has(parent) || (links.folded.size > 0 && links.folded.has(foldedPath(parent))))
      return `lies beneath ${named(parent)}, which the change makes a file or a link. Keep one of the two.`;
  }
  if (file.mode !== MODE.link) return undefined;
  // The link must be harmless both where names are exact and where case is ignored.
  return (
    linkProblem(file.path, (path) => links.exact.get(path)) ??
    linkProblem(file.path, (path) => links.folded.get(foldedPath(path)))
  );
}

/** Why the App will not commit a worker's change; empty when it will. `previous` reads a file as it was before. */
export async function refusals(
  changes: FileChange[],
  scope: Scope,
  previous?: (path: string) => Promise<string | undefined>,
  lessonsFolder = LESSONS_FOLDER,
): Promise<string[]> {
  const tooLarge = sizeRefusal(changes);
  if (tooLarge) return [tooLarge];
  const files = changes.filter(isWritten);
  const paths = new Set(files.map((file) => file.path));
  const exact = new Map(
    files
      .filter((file) => file.mode === MODE.link && !pathProblem(file.path))
      .map((link) => [link.path, contentOf(link).toString()]),
  );
  const links = { exact, folded: new Map([...exact].map(([path, target]) => [foldedPath(path), target])) };
  const secretProblem = async (file: Written) => {
    const kind = await findSecret(decodeText(contentOf(file)), async () => previous?.(file.path));
    return (
      kind && `holds what looks like a secret (${kind}). Read it from the environment, and revoke it if it is real.`
    );
  };

  const found: string[] = [];
  const seen = new Set<string>();
  for (const change of changes) {
    const problem =
      pathProblem(change.path) ??
      (seen.has(change.path) ? "appears twice in the change. Report each path once." : undefined) ??
      scopeProblem(change, scope, lessonsFolder) ??
      (isWritten(change) ? (fileProblem(change, paths, links) ?? (await secretProblem(change))) : undefined);
    seen.add(change.path);
    if (problem && found.push(`${named(change.path)} ${problem}`) === MAX_REFUSALS) break;
  }
  return found;
}
