import type { Style, Terminal } from "../../../runtime/cli-command.ts";
import { clip } from "../../../text/shorten.ts";
import { type Finding, type Level, placeOf, withOutput } from "../finding.ts";

const STYLES: Record<Level, Style> = { block: "red", explain: "yellow", note: "dim" };

/** One line each, the gravest first. */
export function printFindings(terminal: Terminal, findings: Finding[]): void {
  for (const level of ["block", "explain", "note"] as const) {
    for (const finding of findings.filter((one) => one.level === level)) {
      const place = finding.path ? `${placeOf(finding)}: ` : "";
      terminal.say(
        "  ",
        [STYLES[level], level.padEnd(8)],
        place,
        clip(withOutput(finding).message, 300).replace(/\s+/g, " "),
      );
    }
  }
}
