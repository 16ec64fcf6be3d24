import { z } from "zod";
import { CodebaseSettings, LESSONS_FOLDER } from "../../../action/protocol/codebase.ts";
import { Text } from "./common.ts";

const LessonsFolder = Text.regex(
  /^(?:\.\/)?(?!\.git(?:hub)?(?:\/|$))\.?\w[\w .-]*(?:\/\.?\w[\w .-]*)*\/?$/,
  "must be a folder inside the repository and outside .github, such as notes/lessons",
).overwrite((folder) => folder.replace(/^\.\/|\/$/g, ""));

export const CODEBASE_KEYS = {
  codebase: z
    .strictObject({ ...CodebaseSettings.shape, lessons_folder: LessonsFolder.default(LESSONS_FOLDER) })
    .prefault({}),
};
