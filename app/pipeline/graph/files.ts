/** One spelling for each path, however an architect wrote it. */
export function plainPath(path: string): string {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return parts.join("/");
}

/** Those of `files` that are neither approved, nor inside a folder that is. */
export function filesBeyond(approved: string[], files: string[]): string[] {
  const allowed = approved.map(plainPath);
  return [...new Set(files.map(plainPath))].filter(
    (file) => !allowed.some((path) => file === path || file.startsWith(`${path}/`)),
  );
}
