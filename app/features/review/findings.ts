import type { Finding } from "../../../action/protocol/review.ts";
import { type Entry, entries } from "../../engine/ledger.ts";
import type { PanelFinding } from "./types.ts";

const GRAVITY = { critical: 0, warning: 1, note: 2 } as const;

export function bySeverity<T extends Pick<Finding, "severity">>(findings: T[]): T[] {
  return findings.toSorted((one, other) => GRAVITY[one.severity] - GRAVITY[other.severity]);
}

export function isOpen({ status }: PanelFinding): boolean {
  return status === "open";
}

export function blocks(finding: PanelFinding): boolean {
  return isOpen(finding) && finding.severity === "critical";
}

/** Models of one family share their blind spots, so their agreement counts for less. */
export function confidenceOf({ wordings }: PanelFinding): "high" | "medium" | "low" {
  const families = new Set(wordings.map(({ by }) => by.family).filter((family) => family !== "unknown"));
  if (families.size > 1) return "high";
  return new Set(wordings.map(({ by }) => by.seat)).size > 1 ? "medium" : "low";
}

/** An id as people and models type it: `f3`, `#F3` or `F3:`. */
export function asId(typed: string | null | undefined): string {
  return typed?.replace(/[^a-z\d]/gi, "").toUpperCase() ?? "";
}

export function placeOf({ path, line }: Finding): string {
  return path ? `${path}${line ? `:${line}` : ""}` : "";
}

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
