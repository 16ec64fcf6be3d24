import { z } from "zod";
import { read, write } from "../auth.ts";
import { advanceQueue } from "../pulls/queue.ts";
import { created, list, paged } from "../replies.ts";
import { input, limitedText, repoRoute } from "../router.ts";
import { apiUrl, repoShape } from "../shapes/accounts.ts";
import { statusShape } from "../shapes/checks.ts";
import { commitShape } from "../shapes/git.ts";
import { latestStatuses, type Status, timestamp } from "../state.ts";
import { emit } from "../webhooks.ts";
import { commitNamed } from "./commits.ts";

const NewStatus = z.object({
  state: z.enum(["error", "failure", "pending", "success"]),
  context: z.string().default("default"),
  description: limitedText(140).nullable().default(null),
  target_url: z.string().nullable().default(null),
});

function overall(statuses: Status[]): string {
  if (statuses.some(({ state }) => state === "error" || state === "failure")) return "failure";
  return statuses.length > 0 && statuses.every(({ state }) => state === "success") ? "success" : "pending";
}

export const statusRoutes = [
  repoRoute("POST /statuses/{sha}", write("statuses"), (call) => {
    const { repo, hub } = call;
    const { target_url: targetUrl, ...fields } = input(call, NewStatus);
    const sha = commitNamed(repo, call.param("sha"));
    const status = { ...fields, id: hub.nextId(), sha, targetUrl, creator: call.actor(), createdAt: timestamp(hub) };
    repo.statuses.push(status);
    const shape = statusShape(repo, status);
    emit(repo, "status", call.actor(), {
      ...shape,
      sha,
      name: repo.fullName,
      commit: commitShape(repo, sha),
      branches: [],
    });
    advanceQueue(repo);
    return created(shape);
  }),

  repoRoute("GET /commits/{ref}/statuses", read("statuses"), ({ repo, url, param }) => {
    const sha = commitNamed(repo, param("ref"));
    return list(url, repo.statuses.filter((status) => status.sha === sha).reverse(), (status) =>
      statusShape(repo, status),
    );
  }),

  repoRoute("GET /commits/{ref}/status", read("statuses"), ({ repo, url, param }) => {
    const sha = commitNamed(repo, param("ref"));
    const statuses = latestStatuses(repo, sha);
    return paged(url, statuses, (page) => ({
      state: overall(statuses),
      sha,
      total_count: statuses.length,
      statuses: page.map((status) => ({ ...statusShape(repo, status), creator: undefined })),
      repository: repoShape(repo),
      commit_url: `${apiUrl(repo)}/commits/${sha}`,
      url: `${apiUrl(repo)}/commits/${sha}/status`,
    }));
  }),
];
