import { loadParsers } from "../../../../action/protocol/syntax/parse.ts";
import type { Change, FileVersions, Found } from "./findings.ts";
import { newHooks } from "./hooks.ts";
import { isTestFile, languageOf } from "./paths.ts";
import { loosenedSettings } from "./settings/compare.ts";
import { newSuppressions } from "./suppressions.ts";
import { parse } from "./syntax.ts";
import { weakenedTests } from "./tests/compare.ts";

/** Everything in a change that weakens what judges it. */
export async function analyse(change: Change): Promise<Found[]> {
  const languages = change.files.flatMap(({ path, previousPath = path }) => [path, previousPath].map(languageOf));
  if (languages.some((language) => language && language !== "script")) await loadParsers();
  return [syntaxErrors, weakenedTests, newSuppressions, loosenedSettings, newHooks].flatMap((find) => find(change));
}

function syntaxErrors({ files }: Change): Found[] {
  return files.flatMap(({ path, previousPath = path, before, after }: FileVersions): Found[] => {
    const errorIn = (name: string, text?: string) => (text && languageOf(name) ? parse(name, text).error : undefined);
    const [old, now] = [errorIn(previousPath, before), errorIn(path, after)];
    if (!now && !old) return [];
    const what = now
      ? "The file does not parse, so what the change does to it went unchecked."
      : "The file did not parse before, so what the change does to it went unchecked.";
    // Syntax that the parser does not know must not be a place to hide in. A fixture may be broken on purpose.
    const holdsTests = isTestFile(path) || /^\s*#\[test\]/m.test(before ?? "");
    return [
      {
        kind: "unreadable",
        level: now && holdsTests ? "explain" : "note",
        path,
        line: now?.line,
        what,
        content: after,
      },
    ];
  });
}
