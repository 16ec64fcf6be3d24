/** The lines of the new file that a patch shows, added or as context. GitHub refuses a comment on any other. */
export function anchorableLines(patch: string | undefined): Set<number> {
  const lines = new Set<number>();
  let next = 0;
  let remaining = 0;
  for (const line of patch?.split("\n") ?? []) {
    const hunk = /^@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (hunk) {
      next = Number(hunk[1]);
      remaining = Number(hunk[2] ?? 1);
    } else if (remaining > 0 && /^[+ ]/.test(line)) {
      lines.add(next++);
      remaining--;
    }
  }
  return lines;
}
