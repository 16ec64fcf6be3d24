import type { Comment, Issue, Person, Thread } from "../trackers/tracker.ts";
import type { RepoApi } from "./app.ts";
import { unless } from "./errors.ts";

/** GitHub takes 65,536 characters, and counts some as more than one. */
export const MAX_BODY = 60_000;

const REACTIONS = { accepted: "+1", confused: "confused" } as const;

type User = { login: string; type?: string } | null | undefined;

export function toPerson(user: User): Person | undefined {
  return user ? { id: user.login, name: user.login, bot: user.type === "Bot" } : undefined;
}

export function toComment(
  raw: {
    id: number | bigint;
    body?: string | null;
    html_url: string;
    user: User;
    created_at: string;
    updated_at: string;
    minimized?: unknown;
  },
  legion?: string,
): Comment {
  return {
    id: String(raw.id),
    position: Number(raw.id),
    createdAt: Date.parse(raw.created_at),
    body: raw.body ?? "",
    url: raw.html_url,
    author: toPerson(raw.user),
    byLegion: legion !== undefined && raw.user?.login === legion,
    edited: raw.updated_at !== raw.created_at,
    editedAt: raw.updated_at === raw.created_at ? undefined : Date.parse(raw.updated_at),
    hidden: raw.minimized ? true : undefined,
  };
}

/** The conversation of an issue or a pull request. */
export function githubThread(
  { octokit, repo, legion }: RepoApi,
  issue_number: number,
  request: { urgent?: boolean } = {},
): Thread {
  const { issues, reactions } = octokit.rest;
  const comments = async () => {
    const all = await octokit.paginate(issues.listComments, { ...repo, issue_number, per_page: 100 });
    return all.map((raw) => toComment(raw, legion));
  };
  return {
    service: "github",
    maxLength: MAX_BODY,
    comments,
    async post(key, body) {
      const { data } = await issues.createComment({ ...repo, issue_number, body: marker(key) + body, request });
      return toComment(data, legion);
    },
    async find(key) {
      return (await comments()).filter((comment) => comment.byLegion && comment.body.startsWith(marker(key)));
    },
    async edit(id, key, body) {
      const edit = issues.updateComment({ ...repo, comment_id: Number(id), body: marker(key) + body });
      return (await unless([404], edit)) !== undefined;
    },
    async remove(id) {
      await unless([404], issues.deleteComment({ ...repo, comment_id: Number(id) }));
    },
    async react(id, reaction) {
      await unless(
        [404],
        reactions.createForIssueComment({ ...repo, comment_id: Number(id), content: REACTIONS[reaction] }),
      );
    },
  };
}

export function labelNames(labels: (string | { name?: string })[]): string[] {
  return labels.map((label) => (typeof label === "string" ? label : (label.name ?? "")).toLowerCase());
}

export function toIssue(raw: {
  number: number;
  title: string;
  body?: string | null;
  html_url: string;
  state: string;
  labels: Parameters<typeof labelNames>[0];
  issue_dependencies_summary?: { blocked_by: number };
}): Issue {
  return {
    key: `#${raw.number}`,
    title: raw.title,
    body: raw.body ?? "",
    url: raw.html_url,
    open: raw.state === "open",
    labels: labelNames(raw.labels),
    blocked: (raw.issue_dependencies_summary?.blocked_by ?? 0) > 0,
  };
}

/** Put first in a body, where no shortening can reach it. */
export function marker(key: string): string {
  return `<!-- legion:${key} -->\n`;
}
