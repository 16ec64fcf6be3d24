import type { Finding } from "../../../action/protocol/review.ts";
import { statusOf } from "../../github/errors.ts";
import { listReviews } from "../../github/reviews.ts";
import { MAX_BODY, marker } from "../../github/threads.ts";
import type { Effect } from "../../pipeline/effects.ts";
import type { Fact } from "../../pipeline/ledger.ts";
import type { ReviewEffects } from "../../pipeline/review/types.ts";
import { bySeverity, findingText } from "../../reports/review.ts";
import { anchorableLines } from "../../text/diff-lines.ts";
import { shorten } from "../../text/shorten.ts";
import { splitMarkdown } from "../../text/split.ts";
import { paragraphs } from "../../text/words.ts";
import { type Pass, threadOf } from "../pass.ts";
import { postInParts } from "./comment.ts";
import type { Handler, Handlers } from "./handler.ts";

/** More than this in one review meets GitHub's limit on creating content. */
const MOST_INLINE = 50;
const FINDING_LENGTH = 8000;

const review: Handler<"review"> = {
  async send(pass, effect) {
    const inline = await anchorable(pass, effect.findings);
    try {
      return await submit(pass, effect, inline);
    } catch (error) {
      // One anchor that GitHub dislikes fails the whole review, so the findings go in its body instead.
      if (statusOf(error) !== 422 || inline.length === 0) throw error;
      return (await findReview(pass, effect)) ?? submit(pass, effect, []);
    }
  },
  find: findReview,
};

async function findReview({ api, task }: Pass, { key }: Effect<"review">): Promise<Fact | undefined> {
  const reviews = await listReviews(api, task.pull_number ?? 0);
  const found = reviews.find(({ user, body }) => user?.login === api.legion && body.startsWith(marker(key)));
  return found && { kind: "done", url: found.html_url };
}

async function anchorable({ api, task }: Pass, findings: Finding[]): Promise<Finding[]> {
  if (!findings.some(({ path, line }) => path && line)) return [];
  const { octokit, repo } = api;
  const query = { ...repo, pull_number: task.pull_number ?? 0, per_page: 100 };
  const files = await octokit.paginate(octokit.rest.pulls.listFiles, query);
  const lines = new Map(files.map((file) => [file.filename, anchorableLines(file.patch)]));
  return bySeverity(findings.filter(({ path, line }) => lines.get(path ?? "")?.has(line ?? 0))).slice(0, MOST_INLINE);
}

/** No finding is lost: what is not inline is in the body, and what the body cannot hold is in comments beside it. */
async function submit(pass: Pass, effect: Effect<"review">, inline: Finding[]): Promise<Fact> {
  const { api, task } = pass;
  const text = (finding: Finding, withPlace: boolean) =>
    shorten(findingText(finding, { withPlace }), FINDING_LENGTH, effect.whole);
  const rest = bySeverity(effect.findings).filter((finding) => !inline.includes(finding));
  const whole = paragraphs(effect.heading, ...rest.map((finding) => text(finding, true)));
  const [body = "", ...overflow] = splitMarkdown(whole, MAX_BODY - 200);
  const thread = threadOf(pass, "pull");
  const overflowKey = `${effect.key}:more`;
  if (overflow.length > 0 && (await thread.find(overflowKey)).length === 0) {
    await postInParts(thread, overflowKey, paragraphs("### More findings of the review", ...overflow));
  }
  const { data } = await api.octokit.rest.pulls.createReview({
    ...api.repo,
    pull_number: task.pull_number ?? 0,
    commit_id: effect.sha,
    // GitHub lets no author approve its own pull request. The `legion/review` check carries the verdict.
    event: "COMMENT",
    body:
      marker(effect.key) + paragraphs(body, overflow.length > 0 && "The rest is under “More findings of the review”."),
    comments: inline.map((finding) => ({
      path: finding.path ?? "",
      line: finding.line ?? 0,
      side: "RIGHT",
      body: text(finding, false),
    })),
  });
  return { kind: "done", url: data.html_url };
}

export const REVIEW_HANDLERS: Handlers<keyof ReviewEffects> = { review };
