/** Whether a path names a Markdown file under docs/solutions/, the only place where a retro may write. */
export function isLessonPath(path: string): boolean {
  const isPlain = path.split("/").every((segment) => /^[^.\\\p{Cc}][^\\\p{Cc}]*$/u.test(segment));
  return isPlain && path.startsWith("docs/solutions/") && path.endsWith(".md");
}
