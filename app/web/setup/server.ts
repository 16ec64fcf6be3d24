import { type Legion, startLegion } from "../../legion.ts";
import { readBasics, readSettings } from "../../read-settings.ts";
import { jsonServer } from "../../runtime/http.ts";
import { routesAfterApp } from "./after-app.ts";
import { routesBeforeApp } from "./before-app.ts";
import { newLink, type Site } from "./gate.ts";
import { Port } from "./port.ts";
import { readProgress } from "./progress.ts";
import { hasCredentials, withoutEmpty, withSaved } from "./saved.ts";

interface Served {
  url: string;
  /** With its one-time token, while set-up is not finished. */
  setupUrl: string | undefined;
  /** Once there is an App. */
  readonly app: Legion | undefined;
  /** Rejects if the App cannot start on changed settings, and never resolves. */
  failed: Promise<never>;
  stop(): Promise<void>;
}

/** An address that stands for every interface is none that a browser can open. */
export const forBrowser = (url: string): string => url.replace(/\/\/(0\.0\.0\.0|\[::\]):/, "//localhost:");

/** Serves the App with its set-up page, or that page alone until there is an App. Changed settings need no restart. */
export async function startServer(given: Site & { guessSource?(): Promise<string | undefined> }): Promise<Served> {
  const { clock, log } = given;
  const env = withoutEmpty(given.env);
  const site = { env, clock, log, reload: () => void reload() };
  const hasApp = hasCredentials(withSaved(env));
  // All that is wrong with the settings is said at once.
  if (hasApp) readSettings(withSaved(env));
  const { HOST: host, PORT } = readBasics(withSaved(env));
  const port = new Port({ host, port: PORT });
  let app: Legion | undefined;
  let stopped = false;
  let fail = (_error: unknown) => {};
  const failed = new Promise<never>((_, reject) => {
    fail = reject;
  });

  async function startApp(): Promise<string> {
    const settings = readSettings(withSaved(env));
    const moreRoutes = routesAfterApp({ ...site, local: () => forBrowser(url) });
    app = await startLegion({ settings, clock, log, moreRoutes, listener: port });
    log.info({ url: app.url }, "Legion is ready");
    if (!settings.source) log.info("LEGION_SOURCE is not set, so new repositories get no set-up pull request");
    return app.url;
  }
  async function startWithoutApp(): Promise<string> {
    const routes = routesBeforeApp({ ...site, source: await given.guessSource?.(), local: () => url });
    return forBrowser(await port.open(jsonServer(routes, log)));
  }

  let changes = Promise.resolve();
  function reload(): Promise<void> {
    const replace = async () => {
      const old = app;
      app = undefined;
      await (old ? old.stop() : port.close());
      if (!stopped) await startApp();
    };
    changes = changes.then(replace).catch(fail);
    return changes;
  }
  async function stop(): Promise<void> {
    stopped = true;
    await Promise.all([port.shut(), reload()]);
  }

  const url = await (hasApp ? startApp() : startWithoutApp());
  try {
    // Only now, so that a second start, which fails, leaves the first one's link alone.
    const setupUrl = !hasApp || readProgress(env).unfinished ? forBrowser(url) + newLink(env, clock) : undefined;
    return {
      url,
      setupUrl,
      get app() {
        return app;
      },
      failed,
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
