import { UserError } from "../../errors.ts";
import { WEBHOOK_PATH } from "../../features/onboarding/permissions.ts";
import { HttpError, LOST_BROWSER, type Route } from "../../runtime/http.ts";
import { sameSecret } from "../auth/forms.ts";
import { redirect } from "../respond.ts";
import { askAddress, readAddress } from "./address.ts";
import { Answers, fixedAnswers, settingsOf } from "./answers.ts";
import { askCredentials, readCredentials } from "./credentials.ts";
import { render } from "./frame.ts";
import { type Asked, guarded, newSecret, type Site } from "./gate.ts";
import { CREATED_PATH, convertManifest } from "./manifest.ts";
import { createPage } from "./pages.ts";
import { noteProgress, readProgress } from "./progress.ts";
import { doubtAbout, REACH_PATH } from "./reach.ts";
import { type Env, save } from "./saved.ts";

interface BeforeApp extends Site {
  /** Where this server listens. */
  local(): string;
  /** A guess at where Legion's source is. */
  source: string | undefined;
  /** Puts the App in this server's place. */
  reload(): void;
}

/** The steps up to the App's creation. Nothing of the App is served yet, and no webhook is taken. */
export function routesBeforeApp(site: BeforeApp): Record<string, Route> {
  const { env, local, source } = site;
  const mark = newSecret();
  const fixed = fixedAnswers(env);
  const drafted = () => readProgress(env).draft;

  async function showAddress({ token }: Asked): Promise<Response> {
    const values = drafted()?.answers ?? { webUrl: "https://github.com", source };
    return askAddress({ token, local: local(), hasApp: false, fixed, values });
  }

  async function takeAddress({ request, form, token }: Asked): Promise<Response> {
    const taken = await readAddress(Answers, { form, fixed, doubt: (answers) => doubtAbout(answers, mark) });
    if (!("answers" in taken)) return askAddress({ token, local: local(), hasApp: false, fixed, ...taken });
    const origin = request.req.header("origin") ?? "";
    // Another tab may be on GitHub's form with the earlier state.
    const state = drafted()?.state ?? newSecret();
    noteProgress(env, { draft: { ...taken, state, origin: URL.canParse(origin) ? origin : local() } });
    return redirect("/setup");
  }

  function begin(values: Env): Response {
    save(env, values);
    site.reload();
    return redirect("/setup?done=app");
  }

  async function takeApp({ query }: Asked): Promise<Response> {
    const draft = drafted();
    if (!draft || !sameSecret(query.get("state") ?? "", draft.state))
      throw new HttpError(403, "That App was not asked for by this set-up page.");
    // GitHub gives the key once. A folder that cannot keep it fails here, before it is asked for.
    noteProgress(env, { unfinished: true });
    const settings = settingsOf(draft.answers, env);
    const created = await convertManifest(settings.GITHUB_API_URL, query.get("code") ?? "").catch((error: unknown) => {
      if (error instanceof UserError) return error.message;
      throw error;
    });
    // Not 502, which some proxies replace with a page of their own.
    return typeof created === "string" ? render(createPage(draft, created), 503) : begin({ ...settings, ...created });
  }

  async function takeCredentials({ form, token }: Asked): Promise<Response> {
    const draft = drafted();
    if (!draft) return redirect("/setup");
    const settings = settingsOf(draft.answers, env);
    const taken = await readCredentials(site, { form, present: { ...settings, ...env } });
    if (!("changes" in taken)) return askCredentials({ token, fixed: {}, ...taken });
    noteProgress(env, { unfinished: true });
    return begin({ ...settings, ...taken.changes });
  }

  return {
    "GET /": async () => redirect("/setup"),
    "GET /healthz": async () => ({ ok: true }),
    [`GET ${REACH_PATH}`]: async () => mark,
    [`POST ${WEBHOOK_PATH}`]: async () => {
      throw new HttpError(503, "Legion is not set up yet, and takes no webhooks.");
    },
    ...guarded(site, {
      async "GET /setup"(asked) {
        const draft = drafted();
        return draft ? render(createPage(draft)) : showAddress(asked);
      },
      "GET /setup/address": showAddress,
      "POST /setup/address": takeAddress,
      [`GET ${CREATED_PATH}`]: takeApp,
      "GET /setup/app": ({ token }) => askCredentials({ token, fixed: {}, values: {} }),
      "POST /setup/app": takeCredentials,
    }),
    [LOST_BROWSER]: async () => redirect("/setup"),
  };
}
