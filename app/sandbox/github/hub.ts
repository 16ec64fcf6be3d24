import type { GitHubOptions } from "./handle.ts";
import { advanceQueue } from "./pulls/queue.ts";
import { moveRef } from "./refs.ts";
import { type App, type Grants, type Hub, isoSeconds } from "./state.ts";
import { Webhooks } from "./webhooks.ts";

/** The least that Legion asks for: no `workflows` and no `administration`. */
const LEAST_GRANTS: Grants = {
  metadata: "read",
  contents: "write",
  pull_requests: "write",
  issues: "write",
  checks: "write",
  actions: "write",
  statuses: "read",
};

function withBot(app: Omit<App, "bot">, botId: number): App {
  return { ...app, bot: { id: botId, login: `${app.slug}[bot]`, type: "Bot", permission: "none" } };
}

export function createHub(url: string, { clock, runner, unlimited = false }: GitHubOptions): Hub {
  const grants: Grants = { ...LEAST_GRANTS, members: "read", merge_queues: "read" };
  const app = withBot({ id: 101, slug: "legion", name: "Legion", grants }, 102);
  const actions = withBot(
    { id: 15368, slug: "github-actions", name: "GitHub Actions", grants: { ...LEAST_GRANTS, statuses: "write" } },
    41898282,
  );
  let lastId = 1000;
  return {
    url,
    clock,
    runner,
    createdAt: isoSeconds(clock.now()),
    app,
    actions,
    installationId: 103,
    users: new Map([app.bot, actions.bot].map((bot) => [bot.login, bot])),
    tokens: new Map(),
    repos: new Map(),
    webhooks: new Webhooks(),
    attachments: new Map(),
    working: new Map(),
    oidcRequests: new Map(),
    budget: { used: 0, resetsAt: 0 },
    unlimited,
    stopped: false,
    nextId: () => ++lastId,
    advanceQueue,
    moveRef,
  };
}
