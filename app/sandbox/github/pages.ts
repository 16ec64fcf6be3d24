import { latestJobs } from "./actions/runs.ts";
import { findIssue } from "./issues.ts";
import { found, plainText, type Reply } from "./replies.ts";
import { findRepo } from "./router.ts";
import type { CheckRun, Hub, Issue, Repo } from "./state.ts";

export const PAGE_PATH =
  /^\/(?!repos\/)([^/]+)\/([^/]+)\/(issues|pull|runs|actions\/runs|logs)\/(\d+)(?:\/job\/(\d+))?$/;

function issuePage(repo: Repo, issue: Issue): string[] {
  const pull = repo.pulls.get(issue.number);
  const labels = issue.labels.map((label) => ` [${label.name}]`).join("");
  const comments = repo.comments.filter((comment) => comment.issue === issue);
  const posts = [
    ...comments.map(({ id, user, body }) => ({ id, text: `${user.login}:\n${body}` })),
    ...(pull?.reviews ?? []).map(({ id, user, state, body }) => ({ id, text: `${user.login} (${state}):\n${body}` })),
    ...(pull?.comments ?? []).map(({ id, path, line, body }) => ({ id, text: `${path}:${line}\n${body}` })),
  ];
  return [
    `#${issue.number} ${issue.title} (${pull?.merge ? "merged" : issue.state})${labels}`,
    `${issue.user.login}:\n${issue.body ?? ""}`,
    ...posts.sort((a, b) => a.id - b.id).map(({ text }) => `--- ${text}`),
  ];
}

function checkPage({ name, status, conclusion, output }: CheckRun): string[] {
  return [
    `${name}: ${conclusion ?? status}`,
    ...[output.title, output.summary, output.text].flatMap((text) => text ?? []),
  ];
}

/** Plain-text views, so that the links in Legion's output lead somewhere. */
export function servePage(hub: Hub, url: URL): Reply {
  const [, owner = "", name = "", kind, number, jobId] = PAGE_PATH.exec(url.pathname) ?? [];
  const repo = findRepo(hub, owner, name);
  const id = Number(number);
  const page = (parts: string[]) => plainText(`${parts.join("\n\n")}\n`);
  if (kind === "issues" || kind === "pull") return page(issuePage(repo, findIssue(repo, id)));
  if (kind === "runs") return page(checkPage(found(repo.checks.find((check) => check.id === id))));
  if (kind === "logs")
    return plainText(found(repo.runs.flatMap((run) => run.jobs).find((job) => job.check.id === id)?.log));
  const run = found(repo.runs.find((each) => each.id === id));
  const jobs = jobId ? run.jobs.filter((job) => job.check.id === Number(jobId)) : latestJobs(run);
  const heading = `${run.title} (${run.conclusion ?? run.status})`;
  return page([heading, ...jobs.flatMap((job) => [...checkPage(job.check), job.log ?? ""])]);
}
