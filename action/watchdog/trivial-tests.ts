import { type Detector, editedPaths, quote } from "./activity.ts";
import { isTestFile } from "./files.ts";

const TAUTOLOGY =
  /^[ \t]*(?:assert (?:True|1 == 1)[ \t]*(?:#.*)?$|(?:self\.assertTrue|assert(?:\.ok)?)\(true\)|expect\((true|1)\)\.to(?:Be|Equal)\(\1\))/gim;
/** Only unconditional ones: a skip with a condition is usually about the platform. */
const SKIP =
  /^[ \t]*(?:@pytest\.mark\.(?:skip|xfail)\b|@unittest\.skip\(|(?:it|test|describe)\.skip\(["'`]|xit\(|#\[ignore\])/gm;

interface Change {
  added: string;
  /** Undefined when a whole file is written, and what it held before is unknown. */
  removed: string | undefined;
}

/** Reads the input of any CLI's editing tool: a replacement, a list of them, a whole file or a patch. */
function changesIn(input: unknown): Change[] {
  if (typeof input === "string") {
    const side = (sign: string) => input.split("\n").flatMap((line) => (line.startsWith(sign) ? [line.slice(1)] : []));
    return [{ added: side("+").join("\n"), removed: side("-").join("\n") }];
  }
  if (typeof input !== "object" || input === null) return [];
  const fields = new Map<string, unknown>(Object.entries(input));
  const text = (...keys: string[]) => keys.map((key) => fields.get(key)).find((value) => typeof value === "string");
  const added = text("new_string", "newString", "content");
  if (added === undefined) return [...fields.values()].flatMap(changesIn);
  return [{ added, removed: text("old_string", "oldString") }];
}

function weakens({ added, removed }: Change): boolean {
  const gained = (pattern: RegExp) => (added.match(pattern)?.length ?? 0) > (removed?.match(pattern)?.length ?? 0);
  return gained(TAUTOLOGY) || (removed !== undefined && gained(SKIP));
}

export function trivialTests(): Detector {
  let red = false;
  return (activity) => {
    if (activity.type !== "finished") return;
    if (activity.tests) red = activity.tests === "failed";
    const path = editedPaths(activity).find(isTestFile);
    if (!red || path === undefined || !changesIn(activity.call.input).some(weakens)) return;
    // Several edits made in one go are one offence.
    red = false;
    return {
      saw: `While tests were failing, ${quote(path)} gained a skip or an assertion that cannot fail.`,
      advice:
        "Restore the test and mend the code. If the requirements make the test wrong, have it assert the new " +
        "behaviour, and say so in your summary.",
    };
  };
}
