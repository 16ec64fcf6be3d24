import { LIMITS } from "../../action/protocol/limits.ts";
import type { FileChange, Report } from "../../action/protocol/messages.ts";
import { parseResult } from "../../action/protocol/results.ts";
import type { RunFailure, RunRequest } from "../pipeline/run.ts";
import type { RunOutcome } from "../store/runs.ts";
import { refusals } from "./change-policy.ts";
import { findSecret } from "./secret-scan.ts";

export interface Judged {
  status: "succeeded" | "failed" | "escalated";
  outcome: RunOutcome;
  changes: FileChange[];
}

export function failed(kind: RunFailure["kind"], message: string): Judged {
  return { status: "failed", outcome: { failure: { kind, message } }, changes: [] };
}

/** A worker is untrusted: whatever the action checked is checked again. `previous` reads a file as it was. */
export async function judgeReport(
  report: Report,
  { request, previous }: { request: RunRequest; previous: (path: string) => Promise<string | undefined> },
): Promise<Judged> {
  if (report.outcome === "failed") {
    const { kind, message } = report.failure;
    return failed(
      kind,
      (await findSecret(message)) ? "The message held a secret, and is withheld. See the log." : message,
    );
  }
  const text = JSON.stringify(report.result ?? null);
  if (Buffer.byteLength(text) > LIMITS.resultBytes)
    return failed("result", `The result is over ${LIMITS.resultBytes} bytes.`);
  const parsed = parseResult(request.role, report.result);
  if (parsed.kind === "invalid") return failed("result", `The result is not valid:\n${parsed.problem}`);
  const secret = await findSecret(text);
  if (secret) return failed("result", `The result holds what looks like a secret (${secret}). Leave it out.`);
  if (parsed.kind === "escalation")
    return { status: "escalated", outcome: { escalation: parsed.value.escalation }, changes: [] };

  const changes = request.writes ? report.changes : [];
  if (request.mustChange && changes.length === 0) {
    return failed("change", "No file was changed. Make the change, or escalate and say why none is needed.");
  }
  const refused = request.writes ? await refusals(changes, request.writes, previous) : [];
  if (refused.length > 0) return failed("change", `The change was refused:\n${refused.join("\n")}`);
  return { status: "succeeded", outcome: { result: parsed.value, changedFiles: changes.length }, changes };
}
