/** A task as the command line shows it. */
export interface TaskOverview {
  id: number;
  repo: string;
  /** `#12` or `ENG-123`. */
  key: string;
  title: string;
  state: "open" | "merged" | "finished" | "cancelled";
  /** Where the task stands, once Legion has looked at it. */
  standing?: {
    step: string;
    kind: "pass" | "skip" | "wait" | "run" | "redo" | "escalate";
    reason: string;
    remedy?: string;
    /** Set when only a person can move it on. An approval is asked for on the issue or on the pull request. */
    needs?: "issue-approval" | "pull-approval" | "person";
  };
  pull?: number;
  runs: {
    step: string;
    role: string;
    agent: string;
    outcome: "queued" | "dispatched" | "running" | "succeeded" | "failed" | "escalated" | "cancelled";
    summary?: string;
    costUsd: number;
  }[];
  /** Each change of standing, oldest first. `reason` is Markdown. */
  journal: { id: number; at: number; step: string; kind: string; reason: string }[];
}
