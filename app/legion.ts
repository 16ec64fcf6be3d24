import { EventEmitter, once, setMaxListeners } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { setFlagsFromString } from "node:v8";
import type { Logger } from "pino";
import { type Clock, SECOND } from "./clock.ts";
import { SCHEMA_PATH, schemaResponse } from "./config/json-schema.ts";
import { messageOf, UserError } from "./errors.ts";
import { FEATURES } from "./features.ts";
import { connectGitHub } from "./github/app.ts";
import { startRetention } from "./operations/retention.ts";
import { operationsRoutes } from "./operations/routes.ts";
import { DefaultBranches } from "./runtime/default-branch.ts";
import type { Feature } from "./runtime/feature.ts";
import { jsonServer, type Route } from "./runtime/http.ts";
import { webhookRoutes } from "./runtime/inbox/github-events.ts";
import { Inbox } from "./runtime/inbox/inbox.ts";
import { Sweeper } from "./runtime/inbox/sweeper.ts";
import { Pump } from "./runtime/pump.ts";
import type { Services } from "./runtime/services.ts";
import { taskQueue } from "./runtime/visit/queue.ts";
import { workerRoutes } from "./runtime/workers/routes.ts";
import type { Settings } from "./settings.ts";
import { wakeAllInTurn } from "./store/leases.ts";
import { paceInStore } from "./store/meta.ts";
import { openStore } from "./store/open.ts";
import { listTasks, type TaskOverview } from "./store/overview.ts";
import { wakeTasks } from "./store/tasks.ts";
import { startUptime } from "./store/uptime.ts";
import { dashboardRoutes } from "./web/dashboard.ts";

const TASKS_AT_ONCE = 16;
export const DRAIN_MS = 5 * SECOND;

export interface Legion {
  url: string;
  tasks(): Promise<TaskOverview[]>;
  /** Resolves once nothing is due or under way. */
  idle(): Promise<void>;
  sweep(): Promise<void>;
  /** Finishes what is under way, and begins nothing more. */
  stop(): Promise<void>;
}

/** How requests get to a server. `close` lets those under way finish. */
export interface Listener {
  open(server: Server): Promise<string>;
  close(server: Server): Promise<void>;
}

export async function startLegion({
  settings,
  clock,
  log,
  features = FEATURES,
  moreRoutes,
  listener = { open: (server) => listen(server, settings), close: closeServer },
}: {
  features?: readonly Feature[];
  settings: Settings;
  clock: Clock;
  log: Logger;
  /** Served beside the App's own, such as the set-up page. */
  moreRoutes?: (services: Services) => Record<string, Route>;
  listener?: Listener;
}): Promise<Legion> {
  const sharedPace = settings.databaseUrl ? (id: number) => paceInStore(db, id) : undefined;
  const github = await connectGitHub({ settings, clock, log, sharedPace });
  const { db, close, ...replicas } = await openStore(settings.dataDir, settings);

  const startedAt = clock.now();
  const uptime = await startUptime(db, clock, { shared: Boolean(settings.databaseUrl) });
  const wake = async (ids: number[]) => {
    if (ids.length === 0) return;
    await wakeTasks(db, ids, clock.now());
    reconciler.poke();
    replicas.announce();
  };
  const services: Services = {
    settings,
    appUrl: () => settings.publicUrl ?? url,
    clock,
    uptime,
    log,
    db,
    github,
    features,
    wake,
    post: (event) => inbox.add(event),
    jobNews: new EventEmitter(),
    defaultBranches: new DefaultBranches(clock, features),
  };
  try {
    for (const feature of features) await feature.start?.(services);
  } catch (error) {
    uptime.stop();
    await close();
    throw error;
  }
  const reconciler = new Pump({ queue: taskQueue(services), clock, log, width: TASKS_AT_ONCE });
  const inbox = new Inbox(services);
  const sweeper = new Sweeper(services);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const metrics = settings.metricsToken ? (await import("./operations/metrics.ts")).createMetrics(services) : undefined;
  const retention = startRetention(services);
  const routes = {
    "GET /ping": async () => "PONG",
    [`GET ${SCHEMA_PATH}`]: async () => schemaResponse(features),
    ...operationsRoutes(services, { metrics, stopping: stopping.signal }),
    ...dashboardRoutes(services, stopping.signal),
    ...moreRoutes?.(services),
    ...Object.assign({}, ...features.map((feature) => feature.routes?.(services))),
    ...webhookRoutes(services),
    ...workerRoutes(services, stopping.signal),
  };
  const server = jsonServer(routes, log, metrics?.observe);

  const stop = async () => {
    stopping.abort();
    await listener.close(server);
    await retention.stop();
    await sweeper.stop();
    await inbox.pump.stop();
    await reconciler.stop();
    uptime.stop();
    await close();
  };
  const url = await listener.open(server).catch(async (error) => {
    await stop();
    throw error;
  });
  // A crash may have come between a change and the wake-up that goes with it.
  await wakeAllInTurn(db, { now: startedAt, downSince: uptime.lastRanAt });
  await inbox.resume();
  await replicas.listen({
    log,
    onWakeUp() {
      inbox.pump.poke();
      reconciler.poke();
    },
  });
  reconciler.poke();
  void sweeper.run();

  return {
    url,
    stop,
    tasks: () => listTasks(db),
    sweep: () => sweeper.run(),
    async idle() {
      await retention.idle();
      const parts = [sweeper, inbox.pump, reconciler];
      while (parts.some((part) => part.busy)) await Promise.all(parts.map((part) => part.idle()));
    },
  };
}

export async function listen(server: Server, { host, port }: Pick<Settings, "host" | "port">): Promise<string> {
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    throw new UserError(`Legion cannot listen on ${host}:${port} (${messageOf(error)}). Set another HOST or PORT.`);
  }
  return `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}

export async function closeServer(server: Server): Promise<void> {
  const closed = new Promise((resolve) => server.close(resolve));
  const idle = setInterval(() => server.closeIdleConnections(), 20);
  const impatient = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  await closed;
  clearInterval(idle);
  clearTimeout(impatient);
}

/**
 * On a machine with memory to spare, V8 lets the heap grow to four times what is in use before it collects.
 * The App's is small and quick to collect, so it trades a little time for a much lower peak.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=20");
}
