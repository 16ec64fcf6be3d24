import { z } from "zod";
import type { PersonReview, ReviewState, ReviewText } from "../engine/snapshot.ts";
import type { RepoApi } from "./app.ts";
import { unless } from "./errors.ts";
import { canWrite } from "./repository.ts";
import { toPerson } from "./threads.ts";

export function listReviews({ octokit, repo }: RepoApi, pull_number: number) {
  return octokit.paginate(octokit.rest.pulls.listReviews, { ...repo, pull_number, per_page: 100 });
}

const VERDICTS: Record<string, PersonReview["state"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes_requested",
  DISMISSED: "dismissed",
};

/** The latest verdict of each person with write access. A review that only comments changes no verdict. */
export async function readPersonReviews(api: RepoApi, pull: number): Promise<PersonReview[]> {
  const verdicts = (await listReviews(api, pull)).filter((review) => review.state in VERDICTS);
  const latest = new Map(verdicts.map((review) => [review.user?.login, review]));
  const counted: PersonReview[] = [];
  for (const { id, user, state, commit_id } of latest.values()) {
    const verdict = VERDICTS[state];
    if (!user || !verdict || !(await canWrite(api, toPerson(user)))) continue;
    const before = verdicts.filter((review) => review.user?.login === user.login).slice(0, -1);
    const unmet = before.slice(before.findLastIndex((review) => review.state !== "CHANGES_REQUESTED") + 1);
    const earlier = unmet.map((review) => Number(review.id));
    counted.push({ id: Number(id), by: user.login, state: verdict, sha: commit_id ?? "", earlier });
  }
  return counted;
}

export function listReviewComments({ octokit, repo }: RepoApi, pull_number: number) {
  return octokit.paginate(octokit.rest.pulls.listReviewComments, { ...repo, pull_number, per_page: 100 });
}

export async function deleteReviewComment({ octokit, repo }: RepoApi, comment_id: number): Promise<void> {
  await unless([404], octokit.rest.pulls.deleteReviewComment({ ...repo, comment_id }));
}

/** A review's body and its inline comments. */
export async function readReviewText(api: RepoApi, pull: number, reviewId: number): Promise<ReviewText> {
  const [reviews, comments] = await Promise.all([listReviews(api, pull), listReviewComments(api, pull)]);
  return {
    body: reviews.find((review) => Number(review.id) === reviewId)?.body ?? "",
    comments: comments
      .filter((comment) => Number(comment.pull_request_review_id) === reviewId)
      .map(({ id, in_reply_to_id, path, line, original_line, body }) => ({
        thread: Number(in_reply_to_id ?? id),
        place: `${path}:${line ?? original_line ?? 1}`,
        body,
      })),
  };
}

const REVIEW_STATE = `query($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) {
    reviewDecision
    reviewRequests(first: 100) { nodes { asCodeOwner requestedReviewer { ... on User { login } ... on Team { slug } } } }
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { id isResolved comments(first: 1) { nodes { id url } } }
    }
  } }
}`;

const nodes = <T extends z.ZodType>(node: T) => z.object({ nodes: z.array(node) });

const ReviewStatePage = z.object({
  repository: z.object({
    pullRequest: z.object({
      reviewDecision: z.string().nullable(),
      reviewRequests: nodes(
        z.object({
          asCodeOwner: z.boolean(),
          requestedReviewer: z.object({ login: z.string(), slug: z.string() }).partial().nullable(),
        }),
      ),
      reviewThreads: nodes(
        z.object({
          id: z.string(),
          isResolved: z.boolean(),
          comments: nodes(z.object({ id: z.string(), url: z.string() })),
        }),
      ).extend({
        pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
      }),
    }),
  }),
});

async function readPage(api: RepoApi, number: number, after: string | null) {
  // Without access to a team's name GitHub answers with errors and the rest of the data, which is enough.
  const answer = await api.octokit.graphql(REVIEW_STATE, { ...api.repo, number, after }).catch((error) => {
    if (ReviewStatePage.safeParse(error?.data).success) return error.data;
    throw error;
  });
  return ReviewStatePage.parse(answer).repository.pullRequest;
}

async function readWithOpenThreads(api: RepoApi, number: number) {
  const { reviewThreads, ...state } = await readPage(api, number, null);
  const threads = [...reviewThreads.nodes];
  for (let { pageInfo } = reviewThreads; pageInfo.hasNextPage; ) {
    const page = (await readPage(api, number, pageInfo.endCursor)).reviewThreads;
    threads.push(...page.nodes);
    pageInfo = page.pageInfo;
  }
  return { ...state, open: threads.filter((thread) => !thread.isResolved) };
}

/** GraphQL alone tells this, and tells it for classic branch protection too. */
export async function readReviewState(api: RepoApi, number: number): Promise<ReviewState> {
  const { reviewDecision, reviewRequests, open } = await readWithOpenThreads(api, number);
  return {
    reviewRequired: reviewDecision === "REVIEW_REQUIRED",
    pendingOwners: reviewRequests.nodes
      .filter((request) => request.asCodeOwner)
      .map(({ requestedReviewer }) => requestedReviewer?.login ?? requestedReviewer?.slug ?? "a team"),
    openThreads: open.flatMap((thread) => thread.comments.nodes.map((comment) => comment.url)),
  };
}

const RESOLVE = "mutation($threadId: ID!) { resolveReviewThread(input: { threadId: $threadId }) { thread { id } } }";

const Refused = z.object({ errors: z.array(z.object({ type: z.enum(["FORBIDDEN", "NOT_FOUND"]) })).min(1) });

/** Resolves the threads that begin with these comments, named by node id. Returns how many GitHub refused. */
export async function resolveThreads(api: RepoApi, number: number, firstComments: string[]): Promise<number> {
  let refused = 0;
  for (const { id, comments } of (await readWithOpenThreads(api, number)).open) {
    if (!comments.nodes.some((comment) => firstComments.includes(comment.id))) continue;
    await api.octokit.graphql(RESOLVE, { threadId: id }).catch((error) => {
      if (!Refused.safeParse(error).success) throw error;
      refused++;
    });
  }
  return refused;
}
