import type { Finding } from "../../../action/protocol/review.ts";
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
