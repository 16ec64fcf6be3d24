import { parsePatch } from "diff";
import { digest } from "../digest.ts";

// Whether two heads make the same change, although they may rest on different commits of the base.

/** A file that a head changes from its merge base. It has no `patch` if it is binary, very large or only moved. */
export interface ChangedContent {
  path: string;
  previousPath?: string;
  status: string;
  blob: string | null;
  patch?: string;
}

/** Lines that are taken out and put in together. `at` is their place in the old file. */
interface Edit {
  at: number;
  lines: string[];
}

function editsIn(patch = ""): Edit[] {
  const edits: Edit[] = [];
  for (const hunk of parsePatch(`${patch}\n`).flatMap(({ hunks }) => hunks)) {
    let [at, isOpen] = [hunk.oldStart, false];
    for (const line of hunk.lines) {
      if (!isOpen && /^[+-]/.test(line)) edits.push({ at, lines: [] });
      isOpen = /^[+-]/.test(line) || (isOpen && line.startsWith("\\"));
      if (isOpen) edits.at(-1)?.lines.push(line);
      if (/^[ -]/.test(line)) at++;
    }
  }
  return edits;
}

/** Equal for changes that may be the same. It leaves out where the lines stand, which `inSamePlaces` settles. */
export function digestOfEdits(files: ChangedContent[]): string {
  const text = ({ patch, blob }: ChangedContent) => (patch ? editsIn(patch).map(({ lines }) => lines) : blob);
  return digest(files.map((file) => [file.path, file.previousPath, file.status, text(file)]).sort());
}

/** For changes with equal edits. `base` is what the base did between the commits that they rest on. */
export function inSamePlaces(earlier: ChangedContent[], later: ChangedContent[], base: ChangedContent[]): boolean {
  return earlier.every((file) => {
    const now = later.find(({ path }) => path === file.path);
    const moved = base.find(({ path }) => path === (file.previousPath ?? file.path));
    if (!moved) return now?.blob === file.blob;
    if (!file.patch || !moved.patch) return false;
    const growth = ({ lines }: Edit) =>
      lines.reduce((sum, [sign]) => sum + Number(sign === "+") - Number(sign === "-"), 0);
    const theirs = editsIn(moved.patch);
    const shifted = ({ at }: Edit) => theirs.reduce((place, edit) => place + (edit.at < at ? growth(edit) : 0), at);
    return (
      editsIn(file.patch).map(shifted).join() ===
      editsIn(now?.patch)
        .map(({ at }) => at)
        .join()
    );
  });
}
