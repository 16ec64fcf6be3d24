import { LESSONS_FOLDER } from "../../../action/protocol/codebase.ts";
import { code } from "../../text/inert.ts";
import type { Survey } from "./project.ts";

/** Site generators and packaging tools pass over a folder whose name starts with a dot. */
const UNPUBLISHED_FOLDER = ".lessons";

/** The settings of a generator that may lie elsewhere, and still reads docs/. */
const GENERATOR =
  /^(?:[^/]+\/){0,2}(?:(?:mkdocs[\w.-]*|\.?readthedocs|_quarto|_toc|myst|retype|\.gitbook)\.ya?ml|(?:docusaurus|rspress)\.config\.\w+|(?:book|zensical)\.toml|docfx\.json)$|^(?:conf\.py|_config\.yml)$/;

/** A docs/ that holds more than Markdown and pictures is built by something, whichever generator that is. */
const READ_AS_IT_IS = /\.(?:md|txt|png|jpe?g|gif|svg|webp|pdf|drawio)$|\/(?:\.gitkeep|CODEOWNERS)$/i;

/** Settings that follow from how the repository is kept, each with the comment above it and a note for people. */
export interface Habit {
  comment: string;
  keys: object;
  note: string;
}

export function habitsOf(survey: Survey): Habit[] {
  return [lessonsFolder(survey), signOff(survey)].filter((habit) => habit !== undefined);
}

function lessonsFolder({ paths }: Survey): Habit | undefined {
  // Lessons that are there already have done the site no harm, and would no longer be read.
  if (paths.some((path) => path.startsWith(`${LESSONS_FOLDER}/`) && path.endsWith(".md"))) return undefined;
  const sign =
    paths.find((path) => GENERATOR.test(path)) ??
    paths.find((path) => /^docs\//i.test(path) && !READ_AS_IT_IS.test(path));
  if (!sign) return undefined;
  const exclude = paths.includes("conf.py") ? " Add it to `exclude_patterns` in `conf.py`." : "";
  return {
    comment: "Outside docs/, where a lesson would be published, or fail a strict build.",
    keys: { codebase: { lessons_folder: UNPUBLISHED_FOLDER } },
    note: `Lessons: in ${code(UNPUBLISHED_FOLDER)}, since ${code(sign)} suggests that \`docs\` is built into a site.${exclude}`,
  };
}

function signOff({ paths, files, reported }: Survey): Habit | undefined {
  const sign =
    paths.find((path) => /^(?:\.github\/)?dco(?:\.\w+)?$/i.test(path)) ??
    Object.keys(files).find(
      (path) => path.startsWith(".github/") && /\bdco\b|signed-off-by/i.test(files[path] ?? ""),
    ) ??
    reported.find(({ name }) => /\bdco\b/i.test(name))?.name;
  if (!sign) return undefined;
  return {
    comment: "Each commit gets a Signed-off-by line. `true` names the App; you can give `Name <address>` instead.",
    keys: { sign_off: true },
    note: `Sign-off: the App **signs off** its commits, since ${code(sign)} asks for that. Check that your project allows it.`,
  };
}
