import type { Pull } from "../pipeline/snapshot.ts";
import type { GateRecord } from "../pipeline/verdict.ts";
import { code, inertBlock, inertLine } from "../text/inert.ts";
import { clip } from "../text/shorten.ts";
import { bullets, listedUpTo, paragraphs, shortSha } from "../text/words.ts";

// What Legion says to the people who review and approve a pull request.

const MOST_FILES = 100;

export function mergeRequest(given: {
  pull: Pull;
  since?: string;
  overrules: (NonNullable<GateRecord["overrules"]>[number] & { step: string })[];
  warnings?: string[];
  /** Undefined when there are too many to list. */
  files: { path: string; lines: number }[] | undefined;
  obstacles: string[];
  remedy: string;
}): string {
  const { pull, since, warnings = [], obstacles, remedy } = given;
  const changes = `[the head moved](${pull.url}/files/${since}..${pull.head})`;
  const overrules = given.overrules.map(
    ({ step, what, by, why }) =>
      `${code(step)}: ${inertLine(clip(what, 500))} — by ${code(by)}: ${inertLine(clip(why, 1000))}`,
  );
  return paragraphs(
    `**Approval needed:** may Legion merge [#${pull.number}](${pull.url}) at ${shortSha(pull.head)}?`,
    since && `Since Legion asked at ${shortSha(since)}, ${changes}, so no earlier approval counts.`,
    overrules.length > 0 && paragraphs("**Let through on someone's word:**", bullets(overrules)),
    warnings.length > 0 && paragraphs("**Before you approve:**", bullets(warnings)),
    withoutLines(given.files),
    obstacles.length > 0 && paragraphs("**The branch's rules:**", bullets(obstacles)),
    remedy,
  );
}

/** Taken from GitHub, so that it does not hang on a reviewer owning up to what it passed over. */
function withoutLines(files: { path: string; lines: number }[] | undefined): string | false {
  if (!files) return "**Look for binary and moved files yourself:** the change has too many files to list them.";
  const paths = files.filter(({ lines }) => lines === 0).map(({ path }) => code(clip(path, 300)));
  return (
    paths.length > 0 &&
    `**No lines for a reviewer to read**, as in a binary, moved or empty file: ${listedUpTo(MOST_FILES, paths)}.`
  );
}

/** `sha` is the commit that the implementer made in answer, if it made one. */
export function threadReply({ body, sha }: { body: string | undefined; sha: string | undefined }): string {
  const outcome = sha ? `Its change is in ${shortSha(sha)}.` : "It changed no file.";
  if (!body) return `The implementer was given this comment, and wrote no answer to it. ${outcome}`;
  return paragraphs(`The implementer answers. ${outcome}`, inertBlock(clip(body, 8000)));
}

export function implementerAnswer(summary: string): string {
  return paragraphs(
    "The implementer changed no file in answer to the review, and says:",
    inertBlock(clip(summary, 8000)),
  );
}
