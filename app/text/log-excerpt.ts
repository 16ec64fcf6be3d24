import { printable } from "./characters.ts";
import { clip } from "./shorten.ts";

const WINDOW_BEFORE = 2_000_000;
const WINDOW_AFTER = 200_000;
const MAX_LINE = 500;
const GAP = "[…]";
const TIMESTAMP = /^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?/;
const NOISE = /^(?:##\[(?:group|endgroup|debug|command)\]|\[command\]|::(?:group|endgroup|debug)::)|\bPASSED +\[/;

/** Lines worth keeping with their surroundings, the most telling first. */
const SIGNALS = [
  { pattern: /^##\[error\]Process completed/, before: 3, after: 0 },
  {
    pattern: /^(?:FAILED|ERROR) \S|^=+ .*\b(?:failed|errors?)\b|^Found \d+ errors?|^\d+ errors?, /,
    before: 0,
    after: 0,
  },
  { pattern: /^E {2,}|^_{3,} .+ _{3,}$|^> {3}|^\S+\.py:\d+: \w+$|^##\[error\]/, before: 0, after: 0 },
  { pattern: /:\d+:\d+(?:: [A-Z]+\d+ | - error|: error)|\berror TS\d+|^Would reformat/, before: 0, after: 2 },
  { pattern: /^ *--> \S+:\d+:\d+/, before: 1, after: 7 },
  { pattern: /^\s*(?:not ok \d|✖ |FAIL )|^Traceback \(most recent/, before: 0, after: 18 },
  { pattern: /^E {2,}/, before: 12, after: 4 },
  { pattern: /^\s*(?:\w*(?:Error|Exception)\b|error\b|fatal:|npm (?:ERR!|error))/, before: 2, after: 5 },
  { pattern: /^##\[error\]/, before: 40, after: 0 },
];

/** Only the stretch that leads up to the last error is read, however long the log. */
function failingStretch(log: string): string {
  const error = log.lastIndexOf("##[error]");
  const anchor = error < 0 ? log.length : error;
  const start = Math.max(0, anchor - WINDOW_BEFORE);
  const stretch = log.slice(start, anchor + WINDOW_AFTER);
  return start === 0 ? stretch : stretch.slice(stretch.indexOf("\n") + 1);
}

function cleanLines(log: string): string[] {
  const lines: string[] = [];
  let stepHeader: number | undefined;
  for (const raw of log.split("\n")) {
    const text = raw.replace(TIMESTAMP, "").trimEnd();
    // A progress bar redraws itself after each carriage return.
    const line = clip(printable(text.slice(text.lastIndexOf("\r") + 1).slice(0, MAX_LINE * 4)), MAX_LINE);
    if (/^(?:Post job cleanup\.|Cleaning up orphan processes)$/.test(line)) break;
    if (line.startsWith("##[group]Run ")) {
      stepHeader = lines.push(`$ ${line.slice("##[group]Run ".length)}`);
    } else if (line === "##[endgroup]" && stepHeader !== undefined) {
      // The group that opens a step repeats its script and lists its environment.
      lines.length = stepHeader;
      stepHeader = undefined;
    } else if (!NOISE.test(line) && (line || lines.at(-1))) lines.push(line);
  }
  return lines;
}

function* byRelevance(lines: string[], share: number): Generator<number> {
  // Each kind of signal first gets a share of the room, so that a flood of one does not crowd out the rest.
  for (const allowance of [share, Number.POSITIVE_INFINITY]) {
    for (const { pattern, before, after } of SIGNALS) {
      let spent = 0;
      for (const [index, line] of lines.entries()) {
        if (spent > allowance) break;
        if (!pattern.test(line)) continue;
        for (let at = index; at <= index + after; at++) yield at;
        for (let at = index - 1; at >= index - before; at--) yield at;
        spent += lines.slice(Math.max(0, index - before), index + after + 1).join("\n").length;
      }
    }
  }
  for (let back = 1; back <= 60; back++) yield lines.length - back;
}

/** The part of an Actions job log that says why it failed, in at most `max` characters. */
export function logExcerpt(log: string, max = 6000): string {
  const lines = cleanLines(failingStretch(log));
  const whole = lines.join("\n").trim();
  if (whole.length <= max) return whole;
  const chosen = new Set<number>();
  let room = max - GAP.length - 1;
  for (const index of byRelevance(lines, max / 3)) {
    const line = lines[index];
    if (line === undefined || chosen.has(index)) continue;
    const neighbours = Number(chosen.has(index - 1)) + Number(chosen.has(index + 1));
    const cost = line.length + 1 + (1 - neighbours) * (GAP.length + 1);
    if (cost > room) break;
    room -= cost;
    chosen.add(index);
  }
  if (chosen.size === 0) return clip(lines.findLast(Boolean) ?? "", max);
  return [...chosen]
    .sort((a, b) => a - b)
    .map((index) => (index === 0 || chosen.has(index - 1) ? lines[index] : `${GAP}\n${lines[index]}`))
    .join("\n");
}
