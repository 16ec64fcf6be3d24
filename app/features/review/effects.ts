import type { Effect } from "../../engine/effects.ts";
import type { Fact } from "../../engine/ledger.ts";
import { statusOf } from "../../github/errors.ts";
import { listReviews } from "../../github/reviews.ts";
import { MAX_BODY, marker } from "../../github/threads.ts";
import { postInParts } from "../../runtime/effects/comment.ts";
import { findingMarker } from "../../runtime/effects/pull.ts";
import type { Handler, Handlers } from "../../runtime/visit/context.ts";
import { threadOf, type Visit } from "../../runtime/visit/context.ts";
import { anchorableLines } from "../../text/diff-lines.ts";
import { splitMarkdown } from "../../text/split.ts";
import { paragraphs } from "../../text/words.ts";
import { bySeverity } from "./findings.ts";
import type { PanelFinding, ReviewEffects } from "./types.ts";
import { findingText, isRaised, LONGEST_FINDING, reviewBody } from "./wording.ts";

/** More than this in one review meets GitHub's limit on creating content. */
const MOST_INLINE = 50;
const LONGEST_RANGE = 100;

interface Anchored {
  finding: PanelFinding;
  place: { path: string; line: number; start_line?: number; start_side?: "RIGHT" };
  /** The comment covers just the lines that the finding's suggestion replaces. */
  exact: boolean;
}

const review: Handler<"review"> = {
  async send(visit, effect) {
    const inline = await anchor(visit, effect.round.findings.filter(isRaised));
    try {
      return await submit(visit, effect, inline);
    } catch (error) {
      // One anchor that GitHub dislikes fails the whole review, so the findings go in its body instead.
      if (statusOf(error) !== 422 || inline.length === 0) throw error;
      return (await findReview(visit, effect)) ?? submit(visit, effect, []);
    }
  },
  find: findReview,
};

async function findReview({ api, task }: Visit, { key }: Effect<"review">): Promise<Fact | undefined> {
  const reviews = await listReviews(api, task.pull_number ?? 0);
  const found = reviews.find(({ user, body }) => user?.login === api.legion && body.startsWith(marker(key)));
  return found && { kind: "done", url: found.html_url };
}

async function anchor({ api, task }: Visit, findings: PanelFinding[]): Promise<Anchored[]> {
  if (!findings.some(({ wordings: [{ path, line }] }) => path && line)) return [];
  const { octokit, repo } = api;
  const query = { ...repo, pull_number: task.pull_number ?? 0, per_page: 100 };
  const files = await octokit.paginate(octokit.rest.pulls.listFiles, query);
  const shown = new Map(files.map((file) => [file.filename, anchorableLines(file.patch)]));
  return bySeverity(findings)
    .flatMap((finding) => placeIn(shown, finding) ?? [])
    .slice(0, MOST_INLINE);
}

function placeIn(shown: Map<string, Set<number>>, finding: PanelFinding): Anchored | undefined {
  const [lead] = finding.wordings;
  const wording = finding.wordings.find(({ path, line }) => shown.get(path ?? "")?.has(line ?? 0));
  if (!wording?.path || !wording.line) return undefined;
  const { path, line } = wording;
  const start = wording.start_line ?? line;
  if (wording !== lead || start === line) return { finding, place: { path, line }, exact: wording === lead };
  // Lines that are all shown, with no gap, lie in one hunk.
  const length = line - start;
  const whole =
    length > 0 && length < LONGEST_RANGE && Array.from({ length }).every((_, at) => shown.get(path)?.has(start + at));
  return { finding, place: { path, line, ...(whole && { start_line: start, start_side: "RIGHT" }) }, exact: whole };
}

/** No finding is lost: what is not inline is in the body, and what the body cannot hold is in comments beside it. */
async function submit(visit: Visit, { key, round }: Effect<"review">, inline: Anchored[]): Promise<Fact> {
  const { api, task } = visit;
  const whole = reviewBody(round, new Set(inline.map(({ finding }) => finding)));
  const [body = "", ...overflow] = splitMarkdown(whole, MAX_BODY - 200);
  const thread = threadOf(visit, "pull");
  // With other findings inline, the text is cut elsewhere, so comments from an earlier try cannot stand for these.
  const overflowKey = `${key}:more-${inline.length}`;
  if (overflow.length > 0 && (await thread.find(overflowKey)).length === 0) {
    await postInParts(thread, overflowKey, paragraphs("### More findings of the review", ...overflow));
  }
  const { data } = await api.octokit.rest.pulls.createReview({
    ...api.repo,
    pull_number: task.pull_number ?? 0,
    commit_id: round.sha,
    // GitHub lets no author approve its own pull request. The `legion/review` check carries the verdict.
    event: "COMMENT",
    body: marker(key) + paragraphs(body, overflow.length > 0 && "The rest is under “More findings of the review”."),
    comments: inline.map(({ finding, place, exact }) => ({
      ...place,
      side: "RIGHT",
      body: findingMarker(finding.id) + findingText(finding, { round, room: LONGEST_FINDING, anchor: { exact } }),
    })),
  });
  return { kind: "done", url: data.html_url };
}

export const REVIEW_HANDLERS: Handlers<keyof ReviewEffects> = { review };
