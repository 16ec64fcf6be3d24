import { type Entry, entries } from "../ledger.ts";
import { asId } from "./findings.ts";
import type { PanelFinding } from "./types.ts";

export interface Dismissal {
  command: Entry<"command">;
  id: string;
  why: string;
  /** The finding as it stood when the command came. Undefined if there was none of that id. */
  finding: PanelFinding | undefined;
}

export function dismissalsIn(ledger: Entry[]): Dismissal[] {
  return ledger.flatMap((command, index) => {
    if (command.kind !== "command" || command.name !== "dismiss") return [];
    const [, typed, why = ""] = /^(\S*)[\s:,—–-]*(.*)$/s.exec(command.argument.trim()) ?? [];
    const id = asId(typed);
    const finding = entries(ledger.slice(0, index), "reviewed")
      .at(-1)
      ?.findings.find((one) => one.id === id);
    return [{ command, id, why, finding }];
  });
}

/** Dismissing a warning does not let through the critical finding that it later becomes. */
export function withDismissals(findings: PanelFinding[], dismissals: Dismissal[]): PanelFinding[] {
  return findings.map((finding) => {
    const dismissal = dismissals.find(
      ({ finding: seen, why }) =>
        seen?.id === finding.id && why && (seen.severity === "critical" || finding.severity !== "critical"),
    );
    if (!dismissal || finding.status === "fixed") return finding;
    return {
      ...finding,
      status: "dismissed",
      overrule: { by: dismissal.command.by, why: dismissal.why, families: [] },
    };
  });
}
