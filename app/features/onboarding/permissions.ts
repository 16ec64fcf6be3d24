export interface Permission {
  name: string;
  /** As GitHub's settings page calls it. */
  title: string;
  access: "read" | "write";
  purpose: string;
  /** The webhook events that it opens, of those which Legion reads. */
  events: string[];
  /** Needed only for the purpose given, which many do without. */
  optional?: boolean;
}

/** All that the App asks for. The manifest, the set-up page, the doctor and the manual follow this table. */
export const PERMISSIONS: Permission[] = [
  {
    name: "actions",
    title: "Actions",
    access: "write",
    purpose: "Starting and cancelling workers, and reading CI logs",
    events: ["workflow_run"],
  },
  {
    name: "checks",
    title: "Checks",
    access: "write",
    purpose: "Reading CI, and reporting Legion's own checks",
    events: ["check_run"],
  },
  {
    name: "statuses",
    title: "Commit statuses",
    access: "read",
    purpose: "CI that reports statuses",
    events: ["status"],
  },
  { name: "contents", title: "Contents", access: "write", purpose: "The config, commits and merges", events: ["push"] },
  {
    name: "issues",
    title: "Issues",
    access: "write",
    purpose: "Comments and labels",
    events: ["issues", "issue_comment"],
  },
  {
    name: "members",
    title: "Members",
    access: "read",
    purpose: "An organisation's teams, where the config lets a team approve",
    events: [],
    optional: true,
  },
  {
    name: "merge_queues",
    title: "Merge queues",
    access: "read",
    purpose: "Merge groups, where the branch has a queue",
    events: ["merge_group"],
    optional: true,
  },
  {
    name: "metadata",
    title: "Metadata",
    access: "read",
    purpose: "Who has write access, and branch rules",
    events: [],
  },
  {
    name: "pull_requests",
    title: "Pull requests",
    access: "write",
    purpose: "Pull requests and reviews",
    events: ["pull_request", "pull_request_review", "pull_request_review_comment"],
  },
];

export const WEBHOOK_PATH = "/api/github/webhooks";
