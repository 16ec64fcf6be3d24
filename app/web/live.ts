import { setTimeout } from "node:timers/promises";
import { MINUTE, SECOND } from "../clock.ts";
import { digest } from "../digest.ts";
import { ACTIVE_STATUSES } from "../engine/run.ts";
import { type Call, HttpError, type Route } from "../runtime/http.ts";
import type { Services } from "../runtime/services.ts";
import type { Viewer, Viewers } from "./auth/viewers.ts";
import { idsOf, readSwitches, tasksIn } from "./data/tasks.ts";
import { PRIVATE } from "./respond.ts";

/** The store is asked, not this process, so that a change made by any replica is seen. */
const LOOK_MS = SECOND;
/** Proxies drop a connection that says nothing. */
const LOOKS_BETWEEN_WORDS = 20;
const STREAMS_EACH = 10;

/** Changes when anything that this person may see does, and each minute for the "ago"s. Other repositories leave no trace in it. */
export async function versionFor({ db, clock }: Services, { repos }: Viewer): Promise<string> {
  // Ended tasks are many and seldom change, so only their number is read, which an index has.
  const tasks = await tasksIn(db, repos)
    .where("state", "=", "open")
    .select(({ fn }) => [fn.countAll().as("open"), fn.sum("fence").as("visits"), fn.count("lease_until").as("held")])
    .select(tasksIn(db, repos).select(db.fn.countAll().as("all")).as("all"))
    .execute();
  const runs = await db
    .selectFrom("runs")
    .select(["id", "status", "cost_usd"])
    .where("repo_id", "in", idsOf(repos))
    .where("status", "in", ACTIVE_STATUSES)
    .orderBy("seq")
    .execute();
  const switches = await readSwitches(db, repos);
  return digest([...repos.values()], tasks, runs, [...switches.values()], Math.floor(clock.now() / MINUTE));
}

/** Server-sent events that carry only a version. The page then asks for itself again, past the usual checks. */
export function liveRoute(
  services: Services,
  { viewers, stopping }: { viewers: Viewers; stopping: AbortSignal },
): Route {
  const open = new Map<number, number>();
  const count = (userId: number, change: number) => {
    open.set(userId, (open.get(userId) ?? 0) + change);
    if (open.get(userId) === 0) open.delete(userId);
  };

  async function* events(request: Call, userId: number): AsyncGenerator<Buffer, void, void> {
    const bytes = (text: string) => Buffer.from(`${text}\n\n`);
    let last = "";
    count(userId, 1);
    try {
      for (let looks = 0; !stopping.aborted && !request.env.incoming.socket.destroyed; looks++) {
        const viewer = await viewers.of(request);
        if (!viewer) return yield bytes("data: signed-out");
        const version = await versionFor(services, viewer);
        if (version !== last) yield bytes(`data: ${version}`);
        else if (looks % LOOKS_BETWEEN_WORDS === 0) yield bytes(":");
        last = version;
        await setTimeout(LOOK_MS, undefined, { signal: stopping }).catch(() => {});
      }
    } finally {
      count(userId, -1);
    }
  }

  return async (request) => {
    const userId = (await viewers.of(request))?.signIn.userId;
    if (userId === undefined) throw new HttpError(401, "Sign in first.");
    if ((open.get(userId) ?? 0) >= STREAMS_EACH) throw new HttpError(429, "Close some of the dashboard's tabs.");
    const headers = { ...PRIVATE, "content-type": "text/event-stream", "x-accel-buffering": "no" };
    return new Response(ReadableStream.from(events(request, userId)), { headers });
  };
}
