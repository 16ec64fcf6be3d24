import { buildSchema, graphqlSync } from "graphql";
import { z } from "zod";
import { authorize, read, write } from "../auth.ts";
import { actOn, dequeue, findPull, setDraft } from "../pulls/lifecycle.ts";
import { enqueue } from "../pulls/queue.ts";
import { reviewDecision } from "../pulls/rules.ts";
import { found, ok, Refusal } from "../replies.ts";
import { actorOf, type Call, findRepo, input, route } from "../router.ts";
import { nodeId } from "../shapes/accounts.ts";
import { reviewCommentShape } from "../shapes/pulls.ts";
import type { Pull, Repo, ReviewComment, User } from "../state.ts";
import { transferIssue } from "../transfer.ts";

const connectionOf = (type: string) =>
  `type ${type}Connection { nodes: [${type}], totalCount: Int!, pageInfo: PageInfo! }`;

const SCHEMA = buildSchema(`
  scalar URI
  type Query { repository(owner: String!, name: String!): Repository }
  type Repository { id: ID!, pullRequest(number: Int!): PullRequest, issueOrPullRequest(number: Int!): IssueOrPullRequest }
  union IssueOrPullRequest = Issue | PullRequest
  scalar DateTime
  enum PullRequestReviewDecision { APPROVED CHANGES_REQUESTED REVIEW_REQUIRED }
  type PullRequest {
    id: ID!, number: Int!, isDraft: Boolean!, headRefOid: String!, reviewDecision: PullRequestReviewDecision
    merged: Boolean!, isInMergeQueue: Boolean!, lastEditedAt: DateTime, editor: Actor
    reviewThreads(first: Int, after: String): PullRequestReviewThreadConnection!
    reviewRequests(first: Int, after: String): ReviewRequestConnection
  }
  type PullRequestReviewThread {
    id: ID!, isResolved: Boolean!, path: String!, line: Int
    comments(first: Int, after: String): PullRequestReviewCommentConnection!
  }
  type PullRequestReviewComment { id: ID!, databaseId: Int, url: URI!, body: String!, author: Actor }
  type ReviewRequest { asCodeOwner: Boolean!, requestedReviewer: RequestedReviewer }
  interface Actor { login: String! }
  type User implements Actor { login: String! }
  type Bot implements Actor { login: String! }
  type Team { slug: String!, combinedSlug: String!, name: String! }
  union RequestedReviewer = User | Bot | Team
  type PageInfo { hasNextPage: Boolean!, endCursor: String }
  ${["PullRequestReviewThread", "PullRequestReviewComment", "ReviewRequest"].map(connectionOf).join("\n")}

  input ConvertPullRequestToDraftInput { pullRequestId: ID!, clientMutationId: String }
  input MarkPullRequestReadyForReviewInput { pullRequestId: ID!, clientMutationId: String }
  input ResolveReviewThreadInput { threadId: ID!, clientMutationId: String }
  type PullRequestPayload { pullRequest: PullRequest, clientMutationId: String }
  type ThreadPayload { thread: PullRequestReviewThread, clientMutationId: String }
  input DequeuePullRequestInput { id: ID!, clientMutationId: String }
  type DequeuePullRequestPayload { clientMutationId: String }
  scalar GitObjectID
  input EnqueuePullRequestInput { pullRequestId: ID!, expectedHeadOid: GitObjectID, clientMutationId: String }
  type EnqueuePullRequestPayload { clientMutationId: String }
  type Issue { number: Int!, lastEditedAt: DateTime, editor: Actor }
  input TransferIssueInput { issueId: ID!, repositoryId: ID!, clientMutationId: String }
  type TransferIssuePayload { issue: Issue, clientMutationId: String }
  type Mutation {
    transferIssue(input: TransferIssueInput!): TransferIssuePayload
    enqueuePullRequest(input: EnqueuePullRequestInput!): EnqueuePullRequestPayload
    dequeuePullRequest(input: DequeuePullRequestInput!): DequeuePullRequestPayload
    convertPullRequestToDraft(input: ConvertPullRequestToDraftInput!): PullRequestPayload
    markPullRequestReadyForReview(input: MarkPullRequestReadyForReviewInput!): PullRequestPayload
    resolveReviewThread(input: ResolveReviewThreadInput!): ThreadPayload
  }
`);

const Request = z.object({
  query: z.string(),
  variables: z.record(z.string(), z.unknown()).nullish(),
  operationName: z.string().nullish(),
});

function connection<T>(items: T[]) {
  return ({ first, after }: { first?: number; after?: string | null }) => {
    if (!first || first < 0 || first > 100) throw new Error("You must provide a `first` value between 1 and 100.");
    const start = Number(after ?? 0);
    const nodes = items.slice(start, start + first);
    const end = start + nodes.length;
    const pageInfo = { hasNextPage: end < items.length, endCursor: nodes.length > 0 ? String(end) : null };
    return { nodes, totalCount: items.length, pageInfo };
  };
}

/** GraphQL names a bot without its `[bot]`. */
const actorNode = ({ type, login }: User) => ({ __typename: type, login: login.replace("[bot]", "") });

function threadNode(repo: Repo, pull: Pull, first: ReviewComment) {
  const comments = pull.comments
    .filter((comment) => comment === first || comment.replyTo === first.id)
    .map((comment) => {
      const { node_id, id, html_url, body } = reviewCommentShape(repo, pull, comment);
      return { id: node_id, databaseId: id, url: html_url, body, author: actorNode(comment.review.user) };
    });
  const { path, line, resolved } = first;
  return { id: nodeId("PRRT", first.id), isResolved: resolved, path, line, comments: connection(comments) };
}

function pullNode(repo: Repo, pull: Pull) {
  const threads = pull.comments.filter((comment) => !comment.replyTo).map((first) => threadNode(repo, pull, first));
  const requests = pull.requested.map(({ user, asCodeOwner }) => ({ asCodeOwner, requestedReviewer: actorNode(user) }));
  return {
    id: nodeId("PR", pull.id),
    number: pull.issue.number,
    isDraft: pull.draft,
    merged: pull.merge !== undefined,
    isInMergeQueue: pull.queued !== undefined,
    headRefOid: pull.head.sha,
    reviewDecision: () => reviewDecision(repo, pull),
    reviewThreads: connection(threads),
    reviewRequests: connection(requests),
  };
}

function resolvers({ hub, caller }: Call) {
  /** The pull request that holds the node `id`, once the caller is known to be allowed to change it. */
  function holderOf(id: string, holds: (pull: Pull) => boolean) {
    for (const repo of hub.repos.values()) {
      const pull = [...repo.pulls.values()].find(holds);
      if (!pull) continue;
      authorize(caller, repo, write("pull_requests"));
      return actOn(repo, pull, actorOf(caller));
    }
    throw new Refusal(404, `Could not resolve to a node with the global id of '${id}'`);
  }
  const draftSetter = (draft: boolean) => (request: { input: { pullRequestId: string } }) => {
    const id = request.input.pullRequestId;
    const act = holderOf(id, (pull) => nodeId("PR", pull.id) === id);
    if (act.issue.state === "closed") throw new Error("The pull request is closed.");
    setDraft(act, draft);
    return { ...request.input, pullRequest: pullNode(act.repo, act.pull) };
  };
  return {
    repository({ owner, name }: { owner: string; name: string }) {
      const repo = findRepo(hub, owner, name);
      authorize(caller, repo, read("pull_requests"));
      const pullRequest = ({ number }: { number: number }) => pullNode(repo, findPull(repo, number));
      const issueOrPullRequest = ({ number }: { number: number }) => {
        const { lastEdit } = found(repo.issues[number - 1]);
        const __typename = repo.pulls.has(number) ? "PullRequest" : "Issue";
        return { __typename, number, lastEditedAt: lastEdit?.at, editor: lastEdit && actorNode(lastEdit.by) };
      };
      return { id: nodeId("R", repo.id), issueOrPullRequest, pullRequest };
    },
    transferIssue({ input }: { input: { issueId: string; repositoryId: string } }) {
      const repos = [...hub.repos.values()];
      const issueIn = (repo: Repo) =>
        repo.issues.find(({ id, movedTo }) => !movedTo && nodeId("I", id) === input.issueId);
      const [repo, to] = [
        found(repos.find(issueIn)),
        found(repos.find(({ id }) => nodeId("R", id) === input.repositoryId)),
      ];
      for (const each of [repo, to]) authorize(caller, each, write("issues"));
      return { ...input, issue: transferIssue({ repo, issue: found(issueIn(repo)), actor: actorOf(caller) }, to) };
    },
    enqueuePullRequest({ input }: { input: { pullRequestId: string; expectedHeadOid?: string } }) {
      const act = holderOf(input.pullRequestId, (pull) => nodeId("PR", pull.id) === input.pullRequestId);
      if (act.pull.queued) throw new Refusal(422, "Pull request is already in the queue");
      const moved = (input.expectedHeadOid ?? act.pull.head.sha) !== act.pull.head.sha;
      const refusal = moved ? "Head branch was modified." : enqueue(act);
      if (refusal) throw new Refusal(422, refusal);
      return input;
    },
    dequeuePullRequest({ input }: { input: { id: string } }) {
      dequeue(
        holderOf(input.id, (pull) => nodeId("PR", pull.id) === input.id),
        "MANUAL",
      );
      return input;
    },
    convertPullRequestToDraft: draftSetter(true),
    markPullRequestReadyForReview: draftSetter(false),
    resolveReviewThread(request: { input: { threadId: string } }) {
      const id = request.input.threadId;
      const threadIn = (pull: Pull) => pull.comments.find((comment) => nodeId("PRRT", comment.id) === id);
      const { repo, pull } = holderOf(id, (each) => threadIn(each) !== undefined);
      const first = threadIn(pull);
      if (first) first.resolved = true;
      return { ...request.input, thread: first && threadNode(repo, pull, first) };
    },
  };
}

const ERROR_TYPES: Record<number, string> = { 403: "FORBIDDEN", 404: "NOT_FOUND", 422: "UNPROCESSABLE" };

export const graphqlRoutes = [
  route("POST /graphql", (call) => {
    actorOf(call.caller);
    const { query: source, variables: variableValues, operationName } = input(call, Request);
    const result = graphqlSync({ schema: SCHEMA, source, variableValues, operationName, rootValue: resolvers(call) });
    const errors = result.errors?.map((error) => {
      const cause = error.originalError;
      return { ...error.toJSON(), type: cause instanceof Refusal ? ERROR_TYPES[cause.reply.status] : undefined };
    });
    return ok({ data: result.data, errors });
  }),
];
