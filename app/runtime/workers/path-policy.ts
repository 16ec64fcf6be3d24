const MAX_PATH_BYTES = 4096;
const MAX_SEGMENT_BYTES = 255;
const MAX_LINK_HOPS = 40;

/** A name as the most forgiving file system reads it: HFS+ ignores some characters, NTFS a stream or trailing dots. */
function folded(segment: string): string {
  const name = segment.normalize("NFKC").replace(/\p{Default_Ignorable_Code_Point}|:.*/gsu, "");
  return name
    .replace(/(?<![. ])[. ]+$/, "")
    .toUpperCase()
    .toLowerCase();
}

export const foldedPath = (path: string): string => path.split("/").map(folded).join("/");

function protectedBecause(path: string): string | undefined {
  const name = foldedPath(path);
  if (/(?:^|\/)(?:\.git|git~\d+)(?:\/|$)/.test(name)) return "is inside git's own directory";
  if (/^(?:\.github|github~\d+)(?:\/|$)/.test(name))
    return "is under .github/, where the rules that judge a change live";
  if (/^(?:docs\/)?codeowners$/.test(name)) return "decides who must review changes";
  if (/(?:^|\/)(?:\.gitmodules|gitmod~\d+|gi7eba~\d+)$/.test(name)) return "configures submodules";
  return undefined;
}

/** Why a worker may not write this path, with the remedy. */
export function pathProblem(path: string): string | undefined {
  const segments = path.split("/");
  if (/[\\\p{Cc}\p{Bidi_Control}\p{Surrogate}]/u.test(path))
    return "has a backslash or a control character in its name. Rename it.";
  if (Buffer.byteLength(path) > MAX_PATH_BYTES || segments.some((name) => Buffer.byteLength(name) > MAX_SEGMENT_BYTES))
    return "has a name too long to check out. Shorten it.";
  if (/^[a-z]:\//i.test(path) || segments.some((name) => /^[. ]*$/.test(name)))
    return "is not a plain path inside the repository. Give it from the root, with no empty, `.` or `..` part.";
  const cause = protectedBecause(path);
  return cause && `${cause}. Leave it as it was, and ask a person to make that change.`;
}

/** Follows a link as a file system would. `targetOf` gives the target of any other link on the way. */
export function linkProblem(path: string, targetOf: (path: string) => string | undefined): string | undefined {
  const problem = (cause: string) => `is a link that ${cause}. Point it at an ordinary file in the repository.`;
  const reached = path.split("/").slice(0, -1);
  const pending: string[] = [];
  let next = targetOf(path);
  for (let hops = 0; next !== undefined; hops++) {
    if (hops === MAX_LINK_HOPS) return problem("goes round in circles");
    if (!next || next.length > 1024 || /[\\\p{Cc}]/u.test(next)) return problem("has no valid target");
    if (/^(?:\/|[a-z]:)/i.test(next)) return problem("leaves the repository");
    pending.unshift(...next.split("/").filter((name) => name !== "" && name !== "."));
    next = undefined;
    while (next === undefined && pending.length > 0) {
      const name = pending.shift() ?? "";
      if (name === "..") {
        if (reached.pop() === undefined) return problem("leaves the repository");
        continue;
      }
      const here = [...reached, name].join("/");
      if (protectedBecause(here)) return problem("leads to a protected path, such as .git or .github");
      next = targetOf(here);
      if (next === undefined) reached.push(name);
    }
  }
  return undefined;
}
