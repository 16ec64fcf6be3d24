import { code } from "../text/inert.ts";
import type { Pull } from "./snapshot.ts";
import type { Verdict } from "./verdict.ts";

export function conflictOf(pull: Pull): Verdict | undefined {
  if (pull.mergeable !== false) return undefined;
  return {
    kind: "escalate",
    cause: `conflict:${pull.head}`,
    reason: `[#${pull.number}](${pull.url}) conflicts with ${code(pull.base)}.`,
    remedy: "Resolve the conflict and push to the branch. Legion then checks and reviews the result.",
  };
}
