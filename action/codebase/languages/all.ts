import { go } from "./go.ts";
import { java } from "./java.ts";
import type { Language } from "./language.ts";
import { python } from "./python.ts";
import { rust } from "./rust.ts";
import { typescript } from "./typescript.ts";

export const LANGUAGES: Language[] = [python, typescript, go, rust, java];

export const languageOf = (path: string): Language | undefined =>
  LANGUAGES.find(({ extensions }) => extensions.test(path));
