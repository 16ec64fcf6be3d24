import type { Choice } from "./tracker.ts";

// A pressed button comes back as plain words, so each value is a command's name.

export const APPROVAL_CHOICES: Choice[] = [{ label: "Approve", value: "approve" }];

export const ESCALATION_CHOICES: Choice[] = [
  { label: "Retry", value: "retry" },
  { label: "Cancel", value: "cancel" },
];
