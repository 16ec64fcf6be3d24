import { UserError } from "../../errors.ts";
import { WEBHOOK_PATH } from "../../features/onboarding/permissions.ts";
import { type Call, HttpError, type Route } from "../../runtime/http.ts";
import { sameSecret } from "../auth/forms.ts";
import { queryOf, redirect } from "../respond.ts";
import { Answers, fixedAnswers, settingsOf } from "./answers.ts";
import { render } from "./frame.ts";
import { type Gate, newSecret } from "./gate.ts";
import { CREATED_PATH, type CreatedApp, convertManifest, manifestFor, registrationUrl } from "./manifest.ts";
import { addressPage, createPage, LOCKED } from "./pages.ts";
import { doubtAbout, REACH_PATH } from "./reach.ts";
import { type Env, save } from "./saved.ts";

interface BeforeApp {
  gate: Gate;
  env: Env;
  /** Where this server listens. */
  local(): string;
  /** A guess at where Legion's source is. */
  source: string | undefined;
  /** Puts the App in this server's place. Only the given request's connection lives on. */
  handOver(app: CreatedApp, request: Call): Promise<void>;
}

export function guarded(gate: Gate, route: Route): Route {
  return (request) => (gate.admits(request) ? route(request) : render(LOCKED, 403));
}

/** The steps up to the App's creation. Nothing of the App is served yet, and no webhook is taken. */
export function routesBeforeApp({ gate, env, local, source, handOver }: BeforeApp): Record<string, Route> {
  const mark = newSecret();
  const state = newSecret();
  const fixed = fixedAnswers(env);
  let chosen: { answers: Answers; reached: boolean; origin: string } | undefined;

  const askAddress = (rest: Partial<Parameters<typeof addressPage>[0]> = {}) => {
    const values = chosen?.answers ?? { webUrl: "https://github.com", source };
    return render(
      addressPage({ token: gate.formToken, local: local(), fixed, values, ...rest }),
      rest.errors ? 422 : 200,
    );
  };
  const show = (error?: string) => {
    if (!chosen) return askAddress();
    const { answers, origin } = chosen;
    const registration = { action: registrationUrl(answers, state), manifest: manifestFor(answers, origin) };
    return render(createPage({ ...chosen, ...registration, error }), error ? 502 : 200);
  };

  async function takeAddress(request: Call): Promise<Response> {
    const values = await gate.readForm(request);
    const parsed = Answers.safeParse({ publicUrl: "", webUrl: "", organization: "", source: "", ...values, ...fixed });
    if (!parsed.success) {
      const errors = Object.fromEntries(parsed.error.issues.map(({ path, message }) => [String(path[0]), message]));
      return askAddress({ values, errors });
    }
    const doubt = await doubtAbout(parsed.data, mark);
    if (doubt && (doubt.certain || !values.overrule))
      return askAddress({ values, errors: { publicUrl: doubt.message }, mayOverrule: !doubt.certain });
    // GitHub's answer holds the App's key. Better to learn now that it could not be kept.
    try {
      save(env, {});
    } catch (error) {
      throw new HttpError(
        500,
        `Legion cannot write to its data folder (${error}). Set LEGION_DATA_DIR to one that it can.`,
      );
    }
    const { origin = "" } = request.env.incoming.headers;
    chosen = { answers: parsed.data, reached: !doubt, origin: URL.canParse(origin) ? origin : local() };
    return redirect("/setup");
  }

  async function takeApp(request: Call): Promise<Response> {
    const query = queryOf(request);
    if (!chosen || !sameSecret(query.get("state") ?? "", state))
      throw new HttpError(403, "That App was not asked for by this set-up page.");
    const settings = settingsOf(chosen.answers, env);
    const created = await convertManifest(settings.GITHUB_API_URL, query.get("code") ?? "").catch((error: unknown) => {
      if (error instanceof UserError) return error.message;
      throw error;
    });
    if (typeof created === "string") return show(created);
    save(env, { ...settings, ...created.values });
    await handOver(created.app, request);
    const onward = redirect("/setup");
    onward.headers.set("connection", "close");
    return onward;
  }

  return {
    "GET /": async () => redirect("/setup"),
    "GET /healthz": async () => ({ ok: true }),
    [`GET ${REACH_PATH}`]: async () => mark,
    "GET /setup": async (request) => {
      const cookie = gate.enter(queryOf(request).get("token") ?? "");
      return cookie ? redirect("/setup", [cookie]) : guarded(gate, () => show())(request);
    },
    "GET /setup/address": guarded(gate, () => askAddress()),
    "POST /setup/address": guarded(gate, takeAddress),
    [`GET ${CREATED_PATH}`]: guarded(gate, takeApp),
    [`POST ${WEBHOOK_PATH}`]: async () => {
      throw new HttpError(503, "Legion is not set up yet, and takes no webhooks.");
    },
  };
}
