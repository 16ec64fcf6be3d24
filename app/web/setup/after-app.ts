import { UserError } from "../../errors.ts";
import { examineLinear } from "../../features/doctor/examine.ts";
import { readSettings } from "../../read-settings.ts";
import { type Call, HttpError, type Route } from "../../runtime/http.ts";
import type { Services } from "../../runtime/services.ts";
import { linearInstallUrl } from "../../trackers/linear/inbox/routes.ts";
import { queryOf } from "../respond.ts";
import { guarded } from "./before-app.ts";
import { render } from "./frame.ts";
import type { Gate } from "./gate.ts";
import type { CreatedApp } from "./manifest.ts";
import { donePage, installPage, LINEAR_SAVED, linearInstallPage, linearPage } from "./pages.ts";
import { type Env, save, savedFile, withSaved } from "./saved.ts";

const LINEAR_FIELDS = ["CLIENT_ID", "CLIENT_SECRET", "WEBHOOK_SECRET", "API_KEY", "REPOSITORIES", "APPROVERS"].map(
  (name) => `LINEAR_${name}`,
);

interface AfterApp {
  gate: Gate;
  env: Env;
  app: CreatedApp;
  /** Starts the App again on the settings as they are now saved. */
  reload(): void;
}

/** The last steps, which the running App serves until the operator finishes. They outlive a reload. */
export function routesAfterApp({ gate, env, app, reload }: AfterApp): (services: Services) => Record<string, Route> {
  const token = gate.formToken;
  let finished = false;
  const whileOpen =
    (route: Route): Route =>
    async (request) => {
      if (finished) throw new HttpError(404, "There is no such route.");
      return guarded(gate, route)(request);
    };

  return (services) => {
    const { appUrl, github, settings } = services;
    const installed = async () => (await github.installedRepositories()).map(({ owner, name }) => `${owner}/${name}`);
    const offerLinear = async (form: { open?: boolean; values?: Env; error?: string } = {}) =>
      render(linearPage({ token, appUrl: appUrl(), repositories: await installed(), ...form }), form.error ? 422 : 200);

    async function show(request: Call): Promise<Response> {
      const repositories = await installed();
      if (repositories.length === 0)
        return render(installPage({ app, file: savedFile(env), looked: queryOf(request).has("looked") }));
      if (!services.linear) return offerLinear();
      if ((await services.linear.agent?.installation.isInstalled()) === false)
        return render(linearInstallPage({ token, url: await linearInstallUrl(services) }));
      const failure = (await examineLinear(services, repositories)).find(({ level }) => level === "failure");
      const problem = failure && "remedy" in failure ? `${failure.says} ${failure.remedy}` : undefined;
      return render(linearInstallPage({ token, problem: problem?.replaceAll("`", "") }));
    }

    async function takeLinear(request: Call): Promise<Response> {
      const form = await gate.readForm(request);
      const values = Object.fromEntries(LINEAR_FIELDS.map((name) => [name, form[name] || undefined]));
      const error = linearProblem({ ...withSaved(env), ...values });
      if (error) return offerLinear({ values, error });
      save(env, values);
      request.env.incoming.socket.once("close", reload);
      const page = await render(LINEAR_SAVED);
      page.headers.set("connection", "close");
      return page;
    }

    return {
      "GET /setup": whileOpen(show),
      "GET /setup/linear": whileOpen(() => offerLinear({ open: true })),
      "POST /setup/linear": whileOpen(takeLinear),
      "POST /setup/finish": whileOpen(async (request) => {
        await gate.readForm(request);
        const repositories = await installed();
        finished = true;
        return render(donePage({ appUrl: appUrl(), webUrl: settings.github.webUrl, repositories }));
      }),
    };
  };
}

/** Settings that Legion would refuse at its next start must never be saved. */
function linearProblem(env: Env): string | undefined {
  try {
    return readSettings(env).linear ? undefined : "Give the application's client ID and secret, or an API key.";
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return Array.from(error.message.matchAll(/^- (.*)/gm), ([, problem]) => problem).join(" ") || error.message;
  }
}
