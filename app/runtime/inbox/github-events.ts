import { z } from "zod";
import { CONFIG_PATHS } from "../../config/schema.ts";
import { START_LABEL } from "../../engine/labels.ts";
import { labelNames, toComment } from "../../github/threads.ts";
import { CALLER_FILE } from "../../github/workflow-runs.ts";
import type { RepositoryRef } from "../../store/repositories.ts";
import { HttpError, header, parseJson, type Route, readBody } from "../http.ts";
import type { Services } from "../services.ts";
import { reviewText } from "./reviews.ts";
import { commentEvent, type InboxEvent, type Signal } from "./signal.ts";

const User = z.object({ login: z.string(), type: z.string().optional() });
const Label = z.object({ name: z.string() });
const Paths = z.array(z.string()).optional();

/** The few fields that Legion reads, of any event. */
const Payload = z.object({
  action: z.string().optional(),
  sender: User.optional(),
  installation: z.object({ id: z.number() }),
  repository: z.object({ id: z.number(), name: z.string(), owner: User, default_branch: z.string() }),
  issue: z
    .object({ number: z.number(), pull_request: z.unknown().optional(), labels: z.array(Label).default([]) })
    .optional(),
  label: Label.optional(),
  comment: z
    .object({
      id: z.number(),
      body: z.string(),
      html_url: z.string(),
      user: User.nullable(),
      created_at: z.string(),
      updated_at: z.string(),
      original_commit_id: z.string().optional(),
    })
    .optional(),
  review: z
    .object({
      id: z.number(),
      body: z.string().nullish(),
      html_url: z.string(),
      user: User.nullable(),
      commit_id: z.string().nullish(),
      submitted_at: z.string().nullish(),
    })
    .optional(),
  pull_request: z.object({ number: z.number() }).optional(),
  check_run: z.object({ head_sha: z.string(), name: z.string() }).optional(),
  workflow_run: z.object({ id: z.number(), path: z.string(), display_title: z.string() }).optional(),
  merge_group: z.object({ head_sha: z.string(), head_ref: z.string() }).optional(),
  sha: z.string().optional(),
  state: z.string().optional(),
  ref: z.string().optional(),
  forced: z.boolean().optional(),
  commits: z.array(z.object({ added: Paths, modified: Paths, removed: Paths })).optional(),
});
type Payload = z.infer<typeof Payload>;

/** Undefined for an event that Legion has no use for. */
export function readGitHubEvent(given: { id: string; event: string; payload: unknown }): InboxEvent | undefined {
  const payload = Payload.safeParse(given.payload).data;
  if (!payload) return undefined;
  const { repository, installation, issue, comment, action } = payload;
  const repo = {
    id: repository.id,
    owner: repository.owner.login,
    name: repository.name,
    installation_id: installation.id,
  };
  if (given.event === "issue_comment") {
    if (!issue || !comment || action !== "created") return undefined;
    return commentEvent(
      { service: "github", repo, number: issue.number, isPull: Boolean(issue.pull_request) },
      toComment(comment),
    );
  }
  const inReview = textInReview(given.event, payload, repo);
  if (inReview) return inReview;
  const signal = signalOf(given.event, payload, repo);
  return signal && { id: `github:${given.id}`, signal };
}

function textInReview(event: string, payload: Payload, repo: RepositoryRef): InboxEvent | undefined {
  const { action, review, comment, pull_request } = payload;
  const text =
    (event === "pull_request_review" && action === "submitted" && review && reviewText("review", review)) ||
    (event === "pull_request_review_comment" && action === "created" && comment && reviewText("inline", comment));
  if (!text || !pull_request) return undefined;
  return commentEvent({ service: "github", repo, number: pull_request.number, isPull: true }, text);
}

function signalOf(event: string, payload: Payload, repo: RepositoryRef): Signal | undefined {
  const { action, issue, pull_request, check_run, workflow_run } = payload;
  const sender = payload.sender?.login;
  if (event === "issues" && issue) {
    const added = action === "opened" ? issue.labels : action === "labeled" && payload.label ? [payload.label] : [];
    const subject = { service: "github", repo, number: issue.number, isPull: false } as const;
    return { kind: labelNames(added).includes(START_LABEL) ? "labelled" : "changed", subject, sender };
  }
  if (event.startsWith("pull_request") && pull_request) {
    // What the merge queue does may bear the name of whoever put the pull request in, Legion included.
    const byQueue = action === "dequeued" || action === "closed";
    return {
      kind: "changed",
      subject: { service: "github", repo, number: pull_request.number, isPull: true },
      sender: byQueue ? undefined : sender,
    };
  }
  if (event === "check_run" && action === "completed" && check_run && !check_run.name.startsWith("legion/")) {
    return { kind: "checked", repo, sha: check_run.head_sha };
  }
  if (event === "status" && payload.sha && payload.state !== "pending")
    return { kind: "checked", repo, sha: payload.sha };
  if (event === "merge_group" && action === "checks_requested" && payload.merge_group) {
    const number = pullOfGroup(payload.merge_group.head_ref);
    return number ? { kind: "merge-group", repo, number, sha: payload.merge_group.head_sha } : undefined;
  }
  if (event === "workflow_run" && action === "completed" && workflow_run?.path.includes(`/${CALLER_FILE}`)) {
    return { kind: "job-ended", repo, title: workflow_run.display_title, runId: String(workflow_run.id) };
  }
  return event === "push" && mayChangeConfig(payload) ? { kind: "config-changed", repo } : undefined;
}

function mayChangeConfig({ ref, repository, forced, commits = [] }: Payload): boolean {
  const paths = commits.flatMap(({ added = [], modified = [], removed = [] }) => [...added, ...modified, ...removed]);
  const touched = forced || paths.length === 0 || paths.some((path) => CONFIG_PATHS.includes(path));
  return ref === `refs/heads/${repository.default_branch}` && touched;
}

/** GitHub sends nothing larger. */
const GITHUB_BYTES = 25 * 1024 * 1024;

export function webhookRoutes(services: Services): Record<string, Route> {
  const { github } = services;
  return {
    async "POST /api/github/webhooks"(request) {
      const signature = header(request, "x-hub-signature-256");
      const id = header(request, "x-github-delivery");
      const event = header(request, "x-github-event");
      const body = (await readBody(request, GITHUB_BYTES)).toString();
      if (!body || !(await github.verify(body, signature))) {
        throw new HttpError(401, "The signature is wrong. WEBHOOK_SECRET must be the App's webhook secret.");
      }
      const payload = parseJson(body);
      const own = readGitHubEvent({ id, event, payload });
      const given = { id, event, payload, now: services.clock.now() };
      const events = own ? [own] : services.features.flatMap((feature) => feature.onWebhook?.(given) ?? []);
      await Promise.all(events.map(services.post));
      return { ok: true };
    },
  };
}

/** The pull request that a merge group's branch is named for. */
export function pullOfGroup(ref: string): number | undefined {
  return Number(/\/pr-(\d+)-[0-9a-f]+$/.exec(ref)?.[1]) || undefined;
}
