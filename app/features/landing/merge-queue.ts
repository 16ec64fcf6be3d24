import { z } from "zod";
import { messageOf, UserError } from "../../errors.ts";
import type { RepoApi } from "../../github/app.ts";
import { statusOf, unless } from "../../github/errors.ts";
import type { QueueEntry } from "./types.ts";

const AsyncMerge = z.object({
  status: z.string(),
  details: z.object({ uuid: z.string().optional(), message: z.string().optional() }),
});
const Conflict = z.object({ response: z.object({ data: AsyncMerge }) });

const Refused = z.object({ errors: z.array(z.object({ type: z.enum(["FORBIDDEN", "UNPROCESSABLE"]) })).min(1) });

const Entry = z.object({
  repository: z.object({ pullRequest: z.object({ id: z.string(), merged: z.boolean(), isInMergeQueue: z.boolean() }) }),
});

const ENTRY = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) { id merged isInMergeQueue } }
}`;
const ENQUEUE = `mutation ($id: ID!, $sha: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $sha }) { clientMutationId }
}`;
const DEQUEUE = "mutation ($id: ID!) { dequeuePullRequest(input: { id: $id }) { clientMutationId } }";

/** Safe to repeat. Returns the request's id, unless the pull request is in the queue already. */
export async function requestQueue(api: RepoApi, pull: { number: number; sha: string }) {
  const { octokit, repo } = api;
  const request = { ...repo, pull_number: pull.number, sha: pull.sha, merge_action: "merge_queue" } as const;
  try {
    const { data } = await octokit.request("PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge-async", request);
    return AsyncMerge.parse(data).details.uuid;
  } catch (error) {
    if (statusOf(error) === 404) return enqueueDirectly(api, pull);
    const pending = statusOf(error) === 409 ? Conflict.safeParse(error).data : undefined;
    if (!pending) throw error;
    return pending.response.data.details.uuid;
  }
}

/** Enterprise Server has a merge queue, and no `merge-async`. */
async function enqueueDirectly(api: RepoApi, { number, sha }: { number: number; sha: string }): Promise<undefined> {
  const { id, merged, isInMergeQueue } = await readEntry(api, number);
  if (merged || isInMergeQueue) return;
  await api.octokit.graphql(ENQUEUE, { id, sha }).catch((error) => {
    throw Refused.safeParse(error).success ? new UserError(messageOf(error)) : error;
  });
}

async function readEntry({ octokit, repo }: RepoApi, number: number) {
  return Entry.parse(await octokit.graphql(ENTRY, { ...repo, number })).repository.pullRequest;
}

export async function readQueueEntry(
  api: RepoApi,
  { number, base, request: uuid }: { number: number; base: string; request?: string },
): Promise<QueueEntry> {
  const { octokit, repo } = api;
  const route = "GET /repos/{owner}/{repo}/pulls/{pull_number}/merge-async/{uuid}";
  const answer = uuid ? await unless([404], octokit.request(route, { ...repo, pull_number: number, uuid })) : undefined;
  const result = answer && AsyncMerge.parse(answer.data);
  if (result?.status === "pending") return { state: "pending" };

  const { merged, isInMergeQueue } = await readEntry(api, number);
  if (merged) return { state: "merged" };
  if (!isInMergeQueue)
    return { state: "out", refusal: result?.status === "failed" ? result.details.message : undefined };
  const ref = `heads/gh-readonly-queue/${base}/pr-${number}-`;
  const { data: groups } = await octokit.rest.git.listMatchingRefs({ ...repo, ref });
  return { state: "queued", group: groups.at(-1)?.object.sha };
}

export async function leaveGitHubQueue(api: RepoApi, number: number): Promise<void> {
  const { id, isInMergeQueue } = await readEntry(api, number);
  if (isInMergeQueue) await api.octokit.graphql(DEQUEUE, { id });
}
