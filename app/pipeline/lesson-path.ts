/** Whether a path names a Markdown file in the lessons folder, the only place where a retro may write. */
export function isLessonPath(path: string, folder: string): boolean {
  const within = path.slice(folder.length + 1).split("/");
  const isPlain = within.every((segment) => /^[^.\\\p{Cc}][^\\\p{Cc}]*$/u.test(segment));
  return isPlain && path.startsWith(`${folder}/`) && path.endsWith(".md");
}
