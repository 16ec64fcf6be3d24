/** One job, and then the task waits for a person. */
export const WAITING = {
  pipeline: [
    { architect: { rounds: 0 } },
    "approve-requirements",
    "implement",
    "checks",
    "review",
    "approve-merge",
    "merge",
  ],
  limits: { worker_idle_retire_seconds: 0, workers: 10 },
};

export async function addRepositories(simulation, count) {
  const names = Array.from({ length: count }, (_, at) => (at === 0 ? "acme/shop" : `acme/shop-${at}`));
  for (const name of names.slice(1)) await simulation.addRepository(name);
  return names;
}

/** Calls back with `{ repo, number }` whenever Legion asks for an approval. Returns the function that stops it. */
function onAsk({ github }, listener) {
  return github.onExchange(({ caller, method, url, body }) => {
    const [, repo, number] = /repos\/(.+)\/issues\/(\d+)\/comments$/.exec(url) ?? [];
    if (caller === "app" && method === "POST" && repo && body.body.startsWith("<!-- legion:ask"))
      listener({ repo, number: Number(number) });
  });
}

/**
 * Opens issues across the repositories, and runs until all of them wait for approval: `withPulls` of them for that of
 * a checked and reviewed pull request, and the rest for that of their requirements. Returns their issues.
 */
export async function addWaitingTasks(simulation, { repos, count, withPulls = 0 }) {
  const issues = [];
  const toApprove = [];
  let waiting = 0;
  const undo = onAsk(simulation, (ask) => {
    const index = issues.findLastIndex(({ repo, number }) => repo === ask.repo && number === ask.number);
    if (index >= 0 && index < withPulls) toApprove.push(ask);
    else waiting++;
  });
  const haveCome = async (wave) => {
    for (const ask of toApprove.splice(0)) await simulation.comment({ ...ask, body: "/legion approve" });
    return waiting >= wave;
  };
  for (let opened = 0; opened < count; ) {
    const wave = Math.min(count, opened + 5 * repos.length);
    for (; opened < wave; opened++) {
      const repo = repos[opened % repos.length];
      issues.push({ repo, number: await simulation.openIssue({ repo, title: "Greet" }) });
    }
    if (!(await simulation.runUntil(() => haveCome(wave), { minutes: 120 })))
      throw new Error(`Only ${waiting} of ${wave} tasks came to wait for approval.`);
    simulation.github.deliveries.length = 0;
  }
  undo();
  // The sweep catches up with what was written, and the last jobs' timers run out.
  await simulation.runUntil(() => false, { minutes: 15 });
  return issues;
}

/** A person who approves whatever is asked, each time the returned function is called. */
export function approver(simulation) {
  const asks = [];
  onAsk(simulation, (ask) => asks.push(ask));
  return async () => {
    for (const ask of asks.splice(0)) await simulation.comment({ ...ask, body: "/legion approve" });
  };
}

/** Counts from now on. The sandbox's own counts leave out a 304, as GitHub's rate limit does. */
export function countRequests({ github }) {
  const before = { ...github.requests };
  const routes = new Map();
  let unchanged = 0;
  github.onExchange(({ caller, route, status }) => {
    if (caller !== "app") return;
    if (status === 304) unchanged++;
    else routes.set(route, (routes.get(route) ?? 0) + 1);
  });
  return () => {
    const writes = github.requests.writes - before.writes;
    return { counted: github.requests.reads - before.reads + writes, writes, unchanged, routes: [...routes] };
  };
}
