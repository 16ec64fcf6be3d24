import { DAY, MINUTE } from "../../clock.ts";
import { digest } from "../../digest.ts";
import { START_LABEL } from "../../engine/labels.ts";
import type { RepoApi } from "../../github/app.ts";
import { labelNames, toComment, toIssue } from "../../github/threads.ts";
import { forgetReadBefore } from "../../store/inbox.ts";
import { type RepositoryRow, saveRepository, updateRepository } from "../../store/repositories.ts";
import type { Services } from "../services.ts";
import { listReviewTexts } from "./reviews.ts";
import { commentEvent, fingerprintOf, type InboxEvent } from "./signal.ts";

// The sweep finds what lost events left behind, and posts it to the inbox as those events would have.
// Its lists are conditional requests, so a quiet repository costs nothing of the rate limit.

/** Longer than GitHub or Linear would deliver an event again. */
const INBOX_MEMORY_MS = 7 * DAY;

interface Cursor {
  issues: string;
  comments: string;
  /** `since` goes by the second and by edits, so this tells which comments are really new. */
  commentId: number;
}

export async function sweep(services: Services): Promise<void> {
  const { db, github, clock, log } = services;
  const post = (events: (InboxEvent | undefined)[]) =>
    Promise.all(events.map((event) => event && services.post(event)));
  const failed = (err: unknown) => log.warn({ err }, "Part of the sweep failed, and is left to the next");

  const repositories = await github.installedRepositories().catch(failed);

  for (const installed of repositories ?? []) {
    const repo = await saveRepository(db, installed, clock.now());

    await sweepRepository(await github.repo(repo), repo)
      .then(async ({ events, cursor }) => {
        await post(events);
        const text = JSON.stringify(cursor);
        if (text !== repo.cursor) await updateRepository(db, repo.id, { cursor: text });
      })
      .catch(failed);
  }
  for (const feature of services.features) await feature.onSweep?.(services, repositories ?? undefined).catch(failed);
  await forgetReadBefore(db, clock.now() - INBOX_MEMORY_MS);
}

async function sweepRepository(api: RepoApi, row: RepositoryRow) {
  const { octokit, repo: names, legion } = api;
  const { cursor: saved, known_since, ...repo } = row;
  const start = new Date(known_since - MINUTE).toISOString().replace(/\.\d+/, "");
  const cursor: Cursor = saved ? JSON.parse(saved) : { issues: start, comments: start, commentId: 0 };
  const { issues } = octokit.rest;
  const page = { ...names, per_page: 100 };
  const scope = saved ? ({ state: "all", since: cursor.issues } as const) : { labels: START_LABEL };
  const changed = await octokit.paginate(issues.listForRepo, { ...page, ...scope });
  const comments = await octokit.paginate(issues.listCommentsForRepo, { ...page, since: cursor.comments });

  const issueEvents = changed.map((issue): InboxEvent => {
    const isPull = Boolean(issue.pull_request);
    const labelled = !isPull && issue.state === "open" && labelNames(issue.labels).includes(START_LABEL);
    return {
      id: `sweep:${repo.id}:${digest(issue)}`,
      signal: {
        kind: labelled ? "labelled" : "changed",
        subject: { service: "github", repo, number: issue.number, isPull },
        gist: isPull ? undefined : fingerprintOf(toIssue(issue)),
      },
    };
  });
  const commentEvents = comments.map((raw) => {
    const comment = toComment(raw, legion);
    const number = Number(raw.issue_url.split("/").at(-1));
    const subject = { service: "github", repo, number, isPull: /\/pull\/\d+#/.test(raw.html_url) } as const;
    // An edited comment no longer shows what its author first wrote.
    return comment.edited || comment.position <= cursor.commentId ? undefined : commentEvent(subject, comment);
  });
  for (const { number } of changed.filter((issue) => issue.pull_request && issue.state === "open")) {
    const subject = { service: "github", repo, number, isPull: true } as const;
    const given = (await listReviewTexts(api, number, cursor.issues)).filter(({ edited }) => !edited);
    commentEvents.push(...given.map((comment) => commentEvent(subject, comment)));
  }
  const newest = (since: string, items: { updated_at: string }[]) =>
    [since, ...items.map((item) => item.updated_at)].sort().at(-1) ?? since;
  return {
    events: [...issueEvents, ...commentEvents],
    cursor: {
      issues: saved ? newest(cursor.issues, changed) : start,
      comments: newest(cursor.comments, comments),
      commentId: comments.reduce((most, { id }) => Math.max(most, Number(id)), cursor.commentId),
    },
  };
}
