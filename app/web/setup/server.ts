import { once } from "node:events";
import type { Socket } from "node:net";
import type { Logger } from "pino";
import type { Clock } from "../../clock.ts";
import { type Legion, listen, startLegion } from "../../legion.ts";
import { readBasics, readSettings } from "../../read-settings.ts";
import { jsonServer } from "../../runtime/http.ts";
import { routesAfterApp } from "./after-app.ts";
import { routesBeforeApp } from "./before-app.ts";
import { Gate } from "./gate.ts";
import { type Env, withSaved } from "./saved.ts";

interface SetupServer {
  url: string;
  /** With the one-time token. */
  setupUrl: string;
  /** Once there is an App. */
  readonly app: Legion | undefined;
  /** Rejects if the App cannot start, and never resolves. */
  failed: Promise<never>;
  stop(): Promise<void>;
}

/** Serves the set-up page and then, on the same port and with no restart, the App that it created. */
export async function startSetup(given: {
  env: Env;
  source?: string;
  clock: Clock;
  log: Logger;
}): Promise<SetupServer> {
  const { source, clock, log } = given;
  const env = Object.fromEntries(Object.entries(given.env).filter(([, value]) => value?.trim()));
  const { HOST: host, PORT: port } = readBasics(withSaved(env));
  const gate = new Gate();
  const sockets = new Set<Socket>();
  let app: Legion | undefined;
  let moreRoutes: ReturnType<typeof routesAfterApp> | undefined;
  let stopped = false;
  let fail = (_error: unknown) => {};
  const failed = new Promise<never>((_, reject) => {
    fail = reject;
  });

  let changes = Promise.resolve();
  const reload = () => {
    changes = changes.then(replaceApp).catch(fail);
    return changes;
  };
  async function replaceApp(): Promise<void> {
    const old = app;
    app = undefined;
    await old?.stop();
    if (stopped) return;
    const settings = { ...readSettings(withSaved(env)), port: Number(new URL(url).port || 80) };
    app = await startLegion({ settings, clock, log, moreRoutes });
    log.info({ url }, "Legion is ready");
  }

  const routes = routesBeforeApp({
    gate,
    env,
    source,
    local: () => url,
    handOver(created, request) {
      server.close();
      for (const socket of sockets) if (socket !== request.env.incoming.socket) socket.destroy();
      moreRoutes = routesAfterApp({ gate, env, app: created, reload });
      return reload();
    },
  });
  const server = jsonServer(routes, log).on("connection", (socket) => {
    sockets.add(socket.once("close", () => sockets.delete(socket)));
  });
  // An address that stands for every interface is none that a browser can open.
  const url = (await listen(server, { host, port })).replace(/\/\/(0\.0\.0\.0|\[::\]):/, "//localhost:");

  return {
    url,
    setupUrl: `${url}/setup?token=${gate.token}`,
    get app() {
      return app;
    },
    failed,
    async stop() {
      stopped = true;
      const closed = server.listening && once(server.close(), "close");
      for (const socket of sockets) socket.destroy();
      await Promise.all([closed, reload()]);
    },
  };
}
