import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { expect, onTestFailed, test } from "vitest";
import { liveSettings } from "./settings.ts";

const { at, client, minutes } = liveSettings(process.env);
const { rest, paginate } = new Octokit(client);
const POLL_MS = 5000;
/** Legion starts at once on a webhook, and within a few minutes on its sweep. */
const FIRST_WORD_MS = 5 * 60_000;

const say = (issue_number, body) => rest.issues.createComment({ ...at, issue_number, body });

async function statusOf(issue) {
  const comments = await paginate(rest.issues.listComments, { ...at, issue_number: issue.number, per_page: 100 });
  return comments.find(({ user, body }) => user?.type === "Bot" && body.startsWith("<!-- legion:status -->"))?.body;
}

async function pullFor(issue) {
  const { data } = await rest.pulls.list({ ...at, state: "all", sort: "created", direction: "desc", per_page: 50 });
  const names = new RegExp(`(#|/issues/)${issue.number}\\b`);
  return data.find(({ number, user, body }) => number > issue.number && user?.type === "Bot" && names.test(body));
}

/** Gives each approval that is asked for, and overrules nothing. */
async function followToMerge(issue) {
  const began = Date.now();
  let before: string | undefined;
  for (; Date.now() - began < minutes * 60_000; await sleep(POLL_MS)) {
    const status = await statusOf(issue);
    if (!status && Date.now() - began > FIRST_WORD_MS)
      throw new Error(`Legion has not answered on ${issue.html_url}. Check that it runs, and is installed there.`);
    const headline = /^### Legion: (.*)/m.exec(status ?? "")?.[1];
    if (!headline) continue;
    const asksApproval = headline.startsWith("waiting for approval");
    const pull = asksApproval ? await pullFor(issue) : undefined;
    const now = `${headline} ${pull?.head.sha ?? ""}`;
    if (now === before) continue;
    before = now;
    console.log(`${issue.html_url}: ${now}`);
    if (headline === "merged") return;
    if (asksApproval) await say((pull ?? issue).number, "/legion approve");
    else if (!headline.startsWith("working")) throw new Error(`The task did not merge:\n\n${status}`);
  }
  throw new Error(`${issue.html_url} did not merge in ${minutes} minutes. LEGION_LIVE_MINUTES allows more.`);
}

test("an issue becomes a reviewed and merged pull request", async () => {
  const name = `greet_${randomBytes(4).toString("hex")}`;
  const { data: issue } = await rest.issues.create({
    ...at,
    title: `Add ${name}`,
    body: `Add a function \`${name}\` in a new file, with a test. Given "Ada", it returns "Hello, Ada".`,
    labels: ["legion"],
  });
  // A task that nobody watches would go on spending.
  onTestFailed(async () => void (await say(issue.number, "/legion cancel")));
  await followToMerge(issue);

  const pull = await pullFor(issue);
  expect(pull?.merged_at, "the pull request's time of merging").toBeTruthy();
  const named = { ...at, pull_number: pull.number };
  expect((await paginate(rest.pulls.listFiles, named)).map(({ patch }) => patch).join("\n")).toContain(name);
  const { data: review } = await rest.checks.listForRef({ ...at, ref: pull.head.sha, check_name: "legion/review" });
  expect(review.check_runs.map(({ conclusion }) => conclusion)).toContain("success");
});
