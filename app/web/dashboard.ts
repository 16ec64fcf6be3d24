import { DAY } from "../clock.ts";
import { type Call, HttpError, LOST_BROWSER, type Route } from "../runtime/http.ts";
import type { Services } from "../runtime/services.ts";
import { knownLockout } from "../trackers/linear/workspace.ts";
import { assetRoutes } from "./assets/routes.ts";
import { localPath, readForm } from "./auth/forms.ts";
import { signInRoutes } from "./auth/routes.ts";
import { type Viewer, Viewers } from "./auth/viewers.ts";
import { flipSwitch } from "./controls.ts";
import { readDays } from "./data/days.ts";
import { readDetail } from "./data/detail.ts";
import { readOverview } from "./data/overview.ts";
import { readResults } from "./data/results.ts";
import { findTasks } from "./data/search.ts";
import { readSpend } from "./data/spend.ts";
import { type Repos, readSwitches, readTask } from "./data/tasks.ts";
import { serveEvidence } from "./evidence.ts";
import type { Html } from "./html.ts";
import { liveRoute, versionFor } from "./live.ts";
import { controlsPage } from "./pages/controls.ts";
import { homePage } from "./pages/home.ts";
import { type Frame, problemPage, signInPage } from "./pages/layout.ts";
import { RESULT_PERIODS, resultsPage } from "./pages/results.ts";
import { searchIn, searchPage } from "./pages/search.ts";
import { SPEND_PERIODS, spendPage } from "./pages/spend.ts";
import { taskPage } from "./pages/task.ts";
import { notFound, page, queryOf, redirect } from "./respond.ts";

export function dashboardRoutes(services: Services, stopping: AbortSignal): Record<string, Route> {
  const { db, clock, appUrl } = services;
  const viewers = new Viewers(services);

  const signedIn = (route: (viewer: Viewer, request: Call) => Promise<Response>): Route => {
    return async (request) => {
      const viewer = await viewers.of(request);
      if (viewer) return route(viewer, request);
      return page(
        signInPage({
          appUrl: appUrl(),
          next: request.req.method === "GET" ? localPath(request.env.incoming.url) : "/",
        }),
        401,
      );
    };
  };
  const view = (render: (frame: Frame, request: Call) => Promise<Html>) =>
    signedIn(async (viewer, request) => {
      // Taken before the page is read, so that a change in between brings a refresh.
      const version = await versionFor(services, viewer);
      const query = queryOf(request);
      const frame = { viewer, version, query, repos: chosen(viewer, query), path: localPath(request.env.incoming.url) };
      const switches = await readSwitches(db, viewer.repos);
      // Anyone on GitHub can sign in, and a stranger is told nothing.
      const lockout = viewer.isOperator || viewer.repos.size > 0 ? await knownLockout(services) : undefined;
      return page(await render({ ...frame, now: clock.now(), switches, lockout }, request));
    });

  const pages: Record<string, Route> = {
    ...signInRoutes(services, viewers),

    "GET /": view(async (frame) => homePage(frame, await readOverview(db, frame.repos, frame.now))),

    "GET /tasks": view(async (frame) => searchPage(frame, await findTasks(db, frame.repos, searchIn(frame.query)))),

    "GET /tasks/:id": view(async (frame, request) => {
      const task = await readTask(db, frame.viewer.repos, request.req.param("id") ?? "");
      if (!task) throw notFound();
      return taskPage(frame, await readDetail(services, frame.viewer.repos, task));
    }),

    "GET /results": view(async (frame) => {
      const days = periodOf(frame, RESULT_PERIODS);
      return resultsPage(frame, { days, results: await readResults(db, frame.repos, frame.now - days * DAY) });
    }),

    "GET /spend": view(async (frame) => {
      const { repos, now } = frame;
      const days = await readDays(db, repos, { now, count: periodOf(frame, SPEND_PERIODS) });
      const spend = await readSpend(db, repos, days[0]?.start ?? now);
      return spendPage(frame, { days, spend, retentionDays: services.settings.retentionDays });
    }),

    "GET /controls": view(async (frame) => controlsPage(frame)),

    "POST /controls": signedIn(async (viewer, request) => {
      const form = await readForm(request, { viewer, appUrl: appUrl() });
      const message = await flipSwitch(services, { viewers, viewer, form });
      const back = localPath(form.get("next"));
      return message ? page(problemPage({ status: 409, message, back }), 409) : redirect(appUrl() + back);
    }),

    "GET /evidence/:path{.+}": signedIn((viewer, request) =>
      serveEvidence(db, { viewer, path: request.req.param("path") ?? "" }),
    ),
  };

  return {
    ...assetRoutes(),
    [LOST_BROWSER]: () => page(problemPage(notFound()), 404),
    "GET /live": liveRoute(services, { viewers, stopping }),
    ...Object.fromEntries(Object.entries(pages).map(([name, route]) => [name, withProblemPages(services, route)])),
  };
}

function periodOf({ query }: Frame, periods: number[]): number {
  return periods.find((days) => String(days) === query.get("days")) ?? 30;
}

/** `?repo=` narrows a page to one of the person's repositories. */
function chosen({ repos }: Viewer, query: URLSearchParams): Repos {
  const repo = repos.get(Number(query.get("repo")));
  return repo ? new Map([[repo.id, repo]]) : repos;
}

function withProblemPages({ log }: Services, route: Route): Route {
  return (request) =>
    route(request).catch((err) => {
      if (err instanceof HttpError) return page(problemPage(err), err.status);
      // Without the query, which may hold a sign-in code.
      log.error({ err, path: request.req.path }, "A page failed");
      return page(problemPage({ status: 500, message: "Try again in a moment. The App's log has the cause." }), 500);
    });
}
