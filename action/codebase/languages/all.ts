import type { Language } from "./language.ts";
import { python } from "./python.ts";
import { typescript } from "./typescript.ts";

export const LANGUAGES: Language[] = [python, typescript];

export const languageOf = (path: string): Language | undefined =>
  LANGUAGES.find(({ extensions }) => extensions.test(path));
