import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { admitRuns } from "../../../app/store/admission.ts";
import { openStore } from "../../../app/store/open.ts";
import { loadTask } from "../../../app/store/tasks.ts";

/** Gives each repository one task. The runs of the first were queued first. */
async function storeWith(repos) {
  const dir = await mkdtemp(join(tmpdir(), "legion-admission-"));
  const { db, close } = await openStore(dir, { disposable: true });
  onTestFinished(async () => {
    await close();
    await rm(dir, { recursive: true });
  });
  const insert = (table, row) => db.insertInto(table).values(row).execute();
  for (const [index, { queued = 0, working = 0, waiting = 0, limit = 10, failures = 0 }] of repos.entries()) {
    const id = index + 1;
    const name = `repo-${id}`;
    await insert("repositories", { id, owner: "acme", name, installation_id: 1, known_since: 0, worker_limit: limit });
    const issue = { repo_id: id, service: "github", issue_ref: "1", attempt: 1 };
    await insert("tasks", { id, ...issue, state: "open", view: "{}", failures, created_at: 0 });
    const own = { task_id: id, repo_id: id, created_at: 0 };
    for (let run = 0; run < queued; run++)
      await insert("runs", { id: `${name}-${run}`, ...own, step: "plan", status: "queued", spec: '{"request":{}}' });
    for (const [job, state] of [...Array(working).fill("claimed"), ...Array(waiting).fill("waiting")].entries())
      await insert("jobs", { id: `${name}-${job}`, ...own, state, heard_at: 0 });
  }
  return db;
}

const CASES = [
  { when: "both want more than there is", cap: 4, repos: [{ queued: 9 }, { queued: 9 }], get: [2, 2] },
  { when: "one already works", cap: 6, repos: [{ queued: 9, working: 2 }, { queued: 9 }], get: [1, 3] },
  { when: "one wants little", cap: 6, repos: [{ queued: 9 }, { queued: 1 }, { queued: 9 }], get: [3, 1, 2] },
  { when: "one is at its own limit", cap: 6, repos: [{ queued: 9, limit: 1 }, { queued: 9 }], get: [1, 5] },
  { when: "one worker is left for equals", cap: 1, repos: [{ queued: 1 }, { queued: 1 }], get: [1, 0] },
  { when: "the cap is full", cap: 2, repos: [{ queued: 1, working: 2 }, { queued: 1 }], get: [0, 0] },
  { when: "one cannot be visited", cap: 2, repos: [{ queued: 9, failures: 3 }, { queued: 9 }], get: [0, 2] },
  { when: "one's jobs only wait", cap: 2, repos: [{ waiting: 2 }, { queued: 9 }], get: [0, 2] },
];

test.each(CASES)("under the operator's cap, repositories get $get when $when, whichever asks first", async (given) => {
  const { cap: everywhere, repos, get } = given;
  for (const order of [[...repos.keys()], [...repos.keys()].reverse()]) {
    const db = await storeWith(repos);
    const admitted = repos.map(() => 0);
    for (const index of order.filter((at) => !repos[at].failures)) {
      const asker = { task: await loadTask(db, index + 1), workers: repos[index].limit ?? 10, everywhere };
      admitted[index] = await db.transaction().execute((trx) => admitRuns(trx, { ...asker, now: 0, uptime: 0 }));
    }
    expect(admitted).toEqual(get);
    expect(await db.selectFrom("jobs").select("id").where("state", "<>", "ended").execute()).toHaveLength(everywhere);
  }
});
