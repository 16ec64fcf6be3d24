import { unless } from "../../github/errors.ts";
import { listReviewComments, resolveThreads } from "../../github/reviews.ts";
import { MAX_BODY, marker } from "../../github/threads.ts";
import { shorten } from "../../text/shorten.ts";
import type { Handler } from "../visit/context.ts";

export function findingMarker(id: string): string {
  return marker(`finding:${id}`);
}

/** It converges: a second try sees which replies are there and which threads are resolved, and does the rest. */
export const threads: Handler<"threads"> = {
  async send({ api, task, log }, { key, updates }) {
    if (updates.length === 0) return { kind: "done" };
    const pull_number = task.pull_number ?? 0;
    const comments = await listReviewComments(api, pull_number);
    const own = comments.filter(({ user }) => user?.login === api.legion);
    const replied = new Set(own.filter(({ body }) => body.startsWith(marker(key))).map((one) => one.in_reply_to_id));
    const toResolve: string[] = [];
    for (const { thread, reply, resolve } of updates) {
      const firsts =
        typeof thread === "number"
          ? comments.filter(({ id }) => Number(id) === thread)
          : own.filter(({ body }) => body.startsWith(findingMarker(thread)));
      if (resolve) toResolve.push(...firsts.map(({ node_id }) => node_id));
      const comment_id = Number(firsts.at(-1)?.id);
      if (!reply || !comment_id || replied.has(comment_id)) continue;
      const request = { ...api.repo, pull_number, comment_id, body: marker(key) + shorten(reply, MAX_BODY) };
      // A thread that was deleted or locked meanwhile must not hold up the task.
      await unless([404, 422], api.octokit.rest.pulls.createReplyForReviewComment(request));
    }
    const refused = toResolve.length > 0 ? await resolveThreads(api, pull_number, toResolve) : 0;
    if (refused > 0) log.warn({ refused }, "GitHub would not let Legion resolve review threads");
    return { kind: "done" };
  },
};

export const check: Handler<"check"> = {
  async send({ api }, { key, name, sha, passed, title, summary }) {
    const { data } = await api.octokit.rest.checks.create({
      ...api.repo,
      name,
      head_sha: sha,
      external_id: key,
      conclusion: passed ? "success" : "failure",
      output: { title, summary: shorten(summary, MAX_BODY) },
    });
    return { kind: "done", url: data.html_url ?? undefined };
  },

  async find({ api }, { key, name, sha }) {
    const { data } = await api.octokit.rest.checks.listForRef({ ...api.repo, ref: sha, check_name: name });
    return data.check_runs.some((run) => run.external_id === key) ? { kind: "done" } : undefined;
  },
};

export const closePull: Handler<"closePull"> = {
  async send({ api, task }) {
    await api.octokit.rest.pulls.update({ ...api.repo, pull_number: task.pull_number ?? 0, state: "closed" });
    return undefined;
  },
  // The next decision sees whether it is closed.
  find: async () => undefined,
};

export const deleteBranch: Handler<"deleteBranch"> = {
  async send({ api, task }) {
    await unless([403, 404, 422], api.octokit.rest.git.deleteRef({ ...api.repo, ref: `heads/${task.branch}` }));
    return undefined;
  },
};
