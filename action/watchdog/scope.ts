import { posix } from "node:path";
import type { SignalSettings } from "../protocol/watchdog.ts";
import { type Detector, editedPaths, quote, type Watched } from "./activity.ts";
import { isProse, isTestFile } from "./files.ts";

const STRAYS = 5000;

export function outsidePlan({ files }: SignalSettings<"outside_plan">, { planned }: Watched): Detector {
  // A planned file vouches for its folder, and a glob for the folder above its first wildcard.
  const places = planned.map((entry) => {
    const path = posix.normalize(entry).replace(/\*.*/, "*");
    const folder = path.endsWith("/") ? path.slice(0, -1) : posix.dirname(path);
    return `/${folder === "." ? path : folder}/`;
  });
  // An absolute path is outside the workspace: a scratch file.
  const isStray = (path: string) =>
    !posix.isAbsolute(path) &&
    !isTestFile(path) &&
    !isProse(path) &&
    !places.some((place) => `/${path}/`.startsWith(place));
  const strays = new Set<string>();
  let limit = Math.max(files, planned.length);
  return (activity) => {
    if (planned.length === 0) return;
    for (const path of editedPaths(activity)) {
      if (strays.size < STRAYS && isStray(path)) strays.add(path);
    }
    if (strays.size < limit) return;
    limit = strays.size * 2;
    const examples = [...strays].slice(-3).map(quote).join(", ");
    return {
      saw: `${strays.size} files were edited in folders that the plan does not name, among them ${examples}.`,
      advice: "Undo the edits that no criterion needs. If the plan was wrong, go on, and say why in `plan_overruled`.",
    };
  };
}

export function swellingDiff(settings: SignalSettings<"swelling_diff">, { planned }: Watched): Detector {
  let limit = Math.max(settings.lines, settings.lines_per_file * planned.length);
  return (activity) => {
    if (activity.type !== "tick" || activity.changedLines === undefined || activity.changedLines < limit) return;
    // A nudge may end the turn, and with it a long test run.
    if (activity.toolRunning) return;
    // One jump, such as a new lock file, earns one alarm.
    limit = activity.changedLines * 2;
    return {
      saw: `The change has grown to ${activity.changedLines} lines.`,
      advice:
        "Look at `git status` and `git diff --stat`. Remove build output, scratch files and reformatting that the " +
        'task does not need. If the task really is this large, go on, and set `scope` to "bigger" if it should be split.',
    };
  };
}
