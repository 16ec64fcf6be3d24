export interface FileChange {
  path: string;
  previousPath?: string;
  status: "added" | "removed" | "modified" | "renamed" | "changed";
  sha: string;
  additions: number;
  deletions: number;
  /** Absent for binary files and pure renames. */
  patch?: string;
}

const STATUSES: Record<string, FileChange["status"]> = { A: "added", D: "removed", R: "renamed", T: "changed" };

/** Reads the output of `git diff-tree -r -z --raw --patch`. */
export function parseDiff(output: string): FileChange[] {
  const split = output.indexOf("\0\0");
  if (split < 0) return [];
  const fields = output.slice(0, split).split("\0");
  const sections = `\n${output.slice(split + 2)}`.split("\ndiff --git ").slice(1);
  const changes: FileChange[] = [];
  while (fields.length > 0) {
    const [, , before = "", after = "", code = ""] = fields.shift()?.split(" ") ?? [];
    const status = STATUSES[code.charAt(0)] ?? "modified";
    const previousPath = status === "renamed" ? fields.shift() : undefined;
    // Git prints a change of type as a removal and then an addition.
    const section = sections.splice(0, status === "changed" ? 2 : 1).at(-1) ?? "";
    const start = section.indexOf("\n@@");
    const patch = start < 0 ? undefined : section.slice(start + 1).replace(/\n$/, "");
    const count = (sign: string) => patch?.split("\n").filter((line) => line.startsWith(sign)).length ?? 0;
    const sha = status === "removed" ? before : after;
    changes.push({
      path: fields.shift() ?? "",
      previousPath,
      status,
      sha,
      additions: count("+"),
      deletions: count("-"),
      patch,
    });
  }
  return changes;
}

export interface DiffLine {
  /** Counted from the line under the first hunk's header. */
  position: number;
  /** The position of its hunk's header. */
  hunk: number;
  LEFT?: number;
  RIGHT?: number;
}

/** The lines that a review comment can be anchored to. */
export function diffLines(patch: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let [hunk, left, right] = [0, 0, 0];
  for (const [position, text] of patch.split("\n").entries()) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (header) [hunk, left, right] = [position, Number(header[1]), Number(header[2])];
    else if (text.startsWith("+")) lines.push({ position, hunk, RIGHT: right++ });
    else if (text.startsWith("-")) lines.push({ position, hunk, LEFT: left++ });
    else if (text.startsWith(" ")) lines.push({ position, hunk, LEFT: left++, RIGHT: right++ });
  }
  return lines;
}
