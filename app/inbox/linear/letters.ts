import type { LinearEvent } from "../../linear/workspace.ts";
import { START_LABEL } from "../../pipeline/labels.ts";
import { commentLetter, type Letter } from "../signal.ts";

/** What has an id of its own is known by that, so that it counts once whether a webhook or a poll brings it. */
export function linearLetter(deliveryId: string, event: LinearEvent): Letter | undefined {
  const id = `linear:${deliveryId}`;
  if (event.kind === "revoked") return { id, signal: event };
  const subject = { service: "linear", issueId: event.issueId } as const;
  switch (event.kind) {
    case "issue":
      return { id, signal: { kind: event.labelsAdded.includes(START_LABEL) ? "labelled" : "changed", subject } };
    case "comment":
      return commentLetter(subject, event.comment);
    case "session":
      return { id: `session:${event.sessionId}`, signal: { kind: "session", subject, sessionId: event.sessionId } };
    case "prompt":
      return { id: `prompt:${event.prompt.id}`, signal: { kind: "prompt", subject, prompt: event.prompt } };
  }
}
