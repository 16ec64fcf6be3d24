import type { Config } from "../../config/schema.ts";
import { code } from "../../text/inert.ts";
import { bullets } from "../../text/words.ts";
import type { Effect } from "../effects.ts";
import { type Entry, entries } from "../ledger.ts";
import type { Verdict } from "../verdict.ts";

export const READY_CHECK = "legion/ready";

export interface Gate {
  name: string;
  verdict?: Verdict;
}

export function isCleared({ verdict }: Gate): boolean {
  return verdict?.kind === "pass" || verdict?.kind === "skip";
}

export function gateSummary(gates: Gate[]): string {
  return bullets(
    gates.map(({ name, verdict }) => `${code(name)}: ${verdict?.reason.split("\n")[0] ?? "Not reached."}`),
  );
}

/** A commit gets `legion/ready` once its gates have passed, and a second only if that stops being true. */
export function readinessEffects(given: { config: Config; ledger: Entry[]; sha: string; gates: Gate[] }): Effect[] {
  const { config, ledger, sha, gates } = given;
  const passed = gates.every(isCleared);
  const said = entries(ledger, "readiness");
  const standing = said.findLast((entry) => entry.sha === sha)?.passed ?? false;
  if (passed === standing || (passed && !config.checks.ready_check)) return [];
  const title = passed ? "Every gate passed" : "No longer ready";
  return [{ kind: "readiness", key: `readiness:${said.length}`, sha, passed, title, summary: gateSummary(gates) }];
}

/** Legion's request to put this head in GitHub's merge queue, unless it has taken that back. */
export function standingRequest(ledger: Entry[], sha: string): Entry<"enqueued"> | undefined {
  const last = ledger.findLast((entry) => entry.kind === "enqueued" || entry.kind === "dequeued");
  return last?.kind === "enqueued" && last.sha === sha ? last : undefined;
}
