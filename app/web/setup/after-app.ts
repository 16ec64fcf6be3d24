import type { Route } from "../../runtime/http.ts";
import type { Services } from "../../runtime/services.ts";
import { redirect } from "../respond.ts";
import { askAddress, readAddress } from "./address.ts";
import { fixedAnswers, laterAnswers } from "./answers.ts";
import { checklistPage, checklistPath } from "./checklist.ts";
import { askCredentials, fixedCredentials, readCredentials } from "./credentials.ts";
import { type Filled, render } from "./frame.ts";
import { type Asked, guarded, type Pages, type Site } from "./gate.ts";
import { askLinear, linearChanges, NO_LINEAR, parseLinear, tryLinear } from "./linear.ts";
import { CREATED_PATH } from "./manifest.ts";
import { noteProgress, readProgress } from "./progress.ts";
import { doubtAbout, REACH_PATH } from "./reach.ts";
import { type Env, save, savedFile, withSaved } from "./saved.ts";
import { markOf, nameOf, probeRepository, readStanding } from "./standing.ts";
import { stepsLeft, stepsOf } from "./steps.ts";
import { moveWebhook, pointWebhook, sendAgain } from "./webhook.ts";

interface AfterApp extends Site {
  /** Where this server listens. */
  local(): string;
  /** Starts the App again on the settings as they are now saved. */
  reload(): void;
}

const LOCKED = { sessions: [], link: undefined };

/** The checklist, and the forms that change an installation. The running App serves them for as long as it runs. */
export function routesAfterApp(site: AfterApp): (services: Services) => Record<string, Route> {
  return (services) => ({
    [`GET ${REACH_PATH}`]: async () => markOf(services),
    ...guarded(site, {
      ...checklist(site, services),
      ...address(site, services),
      ...credentials(site),
      ...linear(site, services),
    }),
  });
}

function apply({ env, reload }: AfterApp, changes: Env): Response {
  save(env, changes);
  reload();
  return redirect("/setup?done=saved");
}

function checklist({ env }: AfterApp, services: Services): Pages {
  const { github, settings, appUrl } = services;
  const read = (wanted?: string | null) => readStanding(services, { wanted, moved: readProgress(env).moved });
  return {
    async "GET /setup"({ query, token }) {
      const about = { file: savedFile(env), hasReplicas: Boolean(settings.databaseUrl) };
      return render(
        checklistPage({ standing: await read(query.get("repo")), token, done: query.get("done"), ...about }),
      );
    },
    [`GET ${CREATED_PATH}`]: async () => redirect("/setup?done=late"),

    async "POST /setup/webhook"({ form }) {
      await pointWebhook(github, { address: appUrl(), secret: settings.github.webhookSecret });
      await sendAgain(github);
      return redirect(checklistPath(form.repo));
    },
    async "POST /setup/probe"({ form }) {
      await probeRepository(services, form.repo);
      return redirect(checklistPath(form.repo));
    },
    async "POST /setup/lock"() {
      noteProgress(env, LOCKED);
      return redirect("/setup");
    },
    async "POST /setup/finish"({ form }) {
      if (stepsLeft(stepsOf(await read(form.repo))) > 0) return redirect("/setup?done=nothing");
      noteProgress(env, { ...LOCKED, draft: undefined, unfinished: undefined, moved: undefined });
      return redirect("/setup");
    },
  };
}

function address(site: AfterApp, services: Services): Pages {
  const { env, log } = site;
  const { github, settings } = services;
  const { publicUrl, source, operators } = settings;
  const fixed = fixedAnswers(env);
  const values = { publicUrl, source, operators: operators.join(", ") };
  const shown = (token: string) => ({ token, local: site.local(), hasApp: true, fixed, values });

  async function move(address: string): Promise<void> {
    await moveWebhook(env, github, { address, secret: settings.github.webhookSecret });
    // The move is made. Without this delivery, the checklist offers another.
    await sendAgain(github).catch((err) => log.warn({ err }, "Could not have a webhook sent again"));
  }

  return {
    "GET /setup/address": ({ token }) => askAddress(shown(token)),
    async "POST /setup/address"({ form, token }) {
      const isNew = (address: string) => !fixed.publicUrl && address !== publicUrl;
      const doubt = async (answers: { publicUrl: string }) =>
        isNew(answers.publicUrl)
          ? doubtAbout({ ...answers, webUrl: settings.github.webUrl }, markOf(services))
          : undefined;
      const taken = await readAddress(laterAnswers(fixed), { form: { ...values, ...form }, fixed, doubt });
      if (!("answers" in taken)) return askAddress({ ...shown(token), ...taken });
      const { answers } = taken;
      if (isNew(answers.publicUrl)) await move(answers.publicUrl);
      // What the environment sets must end with its variable, above all who is an operator.
      const own = (name: keyof typeof answers) => (fixed[name] ? undefined : answers[name] || undefined);
      return apply(site, {
        LEGION_PUBLIC_URL: own("publicUrl"),
        LEGION_SOURCE: own("source"),
        LEGION_OPERATORS: own("operators"),
      });
    },
  };
}

function credentials(site: AfterApp): Pages {
  const fixed = fixedCredentials(site.env);
  return {
    "GET /setup/app": ({ token }) => askCredentials({ token, fixed, values: withSaved(site.env) }),
    async "POST /setup/app"({ form, token }) {
      const taken = await readCredentials(site, { form, present: withSaved(site.env) });
      return "changes" in taken ? apply(site, taken.changes) : askCredentials({ token, fixed, ...taken });
    },
  };
}

function linear(site: AfterApp, services: Services): Pages {
  const { env } = site;
  const connected = Boolean(services.linear);
  const installed = async () => (await services.github.installedRepositories()).map(nameOf);
  const ask = ({ token }: Asked, filled: Omit<Filled, "fixed">) =>
    askLinear({ token, appUrl: services.appUrl(), connected, fixed: env, ...filled });

  return {
    async "GET /setup/linear"(asked) {
      // Only where there is no choice is it made for the operator.
      const [only, another] = connected ? [] : await installed();
      return ask(asked, { values: { LINEAR_REPOSITORIES: only && !another ? `*=${only}` : "", ...withSaved(env) } });
    },
    async "POST /setup/linear"(asked) {
      const { form } = asked;
      if (form.disconnect) return apply(site, NO_LINEAR);
      const present = withSaved(env);
      const changes = linearChanges({ form, present, fixed: env });
      const parsed = parseLinear({ ...present, ...changes, ...env });
      const errors = "errors" in parsed ? parsed.errors : await tryLinear(services, parsed.settings, await installed());
      if (Object.keys(errors).length === 0) return apply(site, changes);
      return ask(asked, { values: present, typed: form, errors });
    },
  };
}
