import { z } from "zod";
import type { PersonReview, ReviewState } from "../pipeline/review/types.ts";
import type { RepoApi } from "./app.ts";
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
    counted.push({ id: Number(id), by: user.login, state: verdict, sha: commit_id ?? "" });
  }
  return counted;
}

/** A review's body and its inline comments. */
export async function readReviewText(api: RepoApi, pull_number: number, reviewId: number): Promise<string[]> {
  const { octokit, repo } = api;
  const body = (await listReviews(api, pull_number)).find((review) => Number(review.id) === reviewId)?.body;
  const comments = await octokit.paginate(octokit.rest.pulls.listReviewComments, {
    ...repo,
    pull_number,
    per_page: 100,
  });
  const inline = comments
    .filter((comment) => Number(comment.pull_request_review_id) === reviewId)
    .map((comment) => `${comment.path}:${comment.line ?? comment.original_line ?? 1}: ${comment.body}`);
  return [...(body ? [body] : []), ...inline];
}

const REVIEW_STATE = `query($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) {
    reviewDecision
    reviewRequests(first: 100) { nodes { asCodeOwner requestedReviewer { ... on User { login } ... on Team { slug } } } }
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved comments(first: 1) { nodes { url } } }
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
        z.object({ isResolved: z.boolean(), comments: nodes(z.object({ url: z.string() })) }),
      ).extend({
        pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
      }),
    }),
  }),
});

/** GraphQL alone tells this, and tells it for classic branch protection too. */
export async function readReviewState(api: RepoApi, number: number, after: string | null = null): Promise<ReviewState> {
  // Without access to a team's name GitHub answers with errors and the rest of the data, which is enough.
  const answer = await api.octokit.graphql(REVIEW_STATE, { ...api.repo, number, after }).catch((error) => {
    if (ReviewStatePage.safeParse(error?.data).success) return error.data;
    throw error;
  });
  const { reviewDecision, reviewRequests, reviewThreads } = ReviewStatePage.parse(answer).repository.pullRequest;
  const { hasNextPage, endCursor } = reviewThreads.pageInfo;
  const open = reviewThreads.nodes.filter((thread) => !thread.isResolved);
  return {
    reviewRequired: reviewDecision === "REVIEW_REQUIRED",
    pendingOwners: reviewRequests.nodes
      .filter((request) => request.asCodeOwner)
      .map(({ requestedReviewer }) => requestedReviewer?.login ?? requestedReviewer?.slug ?? "a team"),
    openThreads: [
      ...open.flatMap((thread) => thread.comments.nodes.map((comment) => comment.url)),
      ...(hasNextPage ? (await readReviewState(api, number, endCursor)).openThreads : []),
    ],
  };
}
