import { mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type Logger, pino } from "pino";
import type { Clock } from "../clock.ts";
import { callerWorkflow } from "../features/onboarding/caller-workflow.ts";
import { type Legion, startLegion } from "../legion.ts";
import type { Settings } from "../settings.ts";
import type { RepositoryOptions, SandboxGitHub, SandboxRepository } from "./github/handle.ts";
import { OAUTH_CLIENT } from "./github/routes/oauth.ts";
import { startGitHub } from "./github/start.ts";
import { startLinear } from "./linear/start.ts";
import type { Runner } from "./runner/runner.ts";
import { copyWithScaffold, type Scaffold } from "./scaffold.ts";

const CALLER_PATH = ".github/workflows/legion.yml";
/** Only named: the sandbox's runner starts the action itself. */
const WORKER = "sandbox/legion@main";

type Linear = Awaited<ReturnType<typeof startLinear>>;

export interface SandboxOptions {
  /** An empty folder, which the caller removes afterwards. */
  dir: string;
  clock: Clock;
  runner(context: { dir: string; appUrl: () => string }): Runner;
  /** Legion's caller workflow is added to it. */
  repository: RepositoryOptions;
  /** Replaces the repository's `.github/legion.yml`. */
  config?: string;
  /** Legion's source as the caller workflow names it (`owner/name@ref`), for a runner that reads that file. */
  worker?: string;
  sweepSeconds?: number;
  /** An empty PostgreSQL database, in place of SQLite. */
  databaseUrl?: string;
  /** GitHub has no rate limits, and the App knows it. */
  unlimited?: boolean;
  log?: Logger;
  /** Starts the App, where that is to be another build of it. */
  startApp?: typeof startLegion;
}

export interface Sandbox {
  github: SandboxGitHub;
  linear: Linear;
  repository: SandboxRepository;
  /** Set when the repository is a copy of a git repository. */
  scaffold?: Scaffold;
  /** With the port that the App took, so that another process can take the App's place after `stopApp`. */
  settings: Settings;
  appUrl: string;
  /** Opens the dashboard, signed in as `admin`. */
  dashboardUrl: string;
  /** The App as last started. */
  readonly app: Legion;
  stopApp(): Promise<void>;
  /** Stops the App if it runs, and starts it on the same port and data. */
  restartApp(): Promise<void>;
  stop(): Promise<void>;
}

/** A local GitHub with one repository, a local Linear, and the App connected to both. All bind to loopback. */
export async function startSandbox(options: SandboxOptions): Promise<Sandbox> {
  const { dir, clock, startApp = startLegion, log = pino({ level: "silent" }) } = options;
  const services: { stop(): Promise<void> }[] = [];
  let running: Legion | undefined;
  let appUrl = "";

  async function stopApp(): Promise<void> {
    const app = running;
    running = undefined;
    await app?.stop();
  }
  async function stop(): Promise<void> {
    try {
      await stopApp();
    } finally {
      await Promise.all(services.splice(0).map((service) => service.stop()));
    }
  }

  try {
    await Promise.all(["github", "app"].map((name) => mkdir(join(dir, name), { recursive: true })));
    const runner = options.runner({ dir: join(dir, "jobs"), appUrl: () => appUrl });
    const github = await startGitHub({ dir: join(dir, "github"), clock, runner, unlimited: options.unlimited });
    services.push(github);
    const linear = await startLinear({ clock });
    services.push(linear);

    const onAnyPort = settingsFor(options, github, linear);
    let app = await startApp({ settings: onAnyPort, clock, log });
    running = app;
    appUrl = app.url;
    const settings = { ...onAnyPort, port: Number(new URL(appUrl).port) };
    const { from, scaffold } = await contentFor(options, appUrl);
    const repository = await github.createRepository({ ...options.repository, from });
    github.deliverTo(`${appUrl}/api/github/webhooks`);
    linear.deliverTo(`${appUrl}/api/linear/webhooks`);

    return {
      github,
      linear,
      repository,
      scaffold,
      settings,
      appUrl,
      dashboardUrl: `${appUrl}/auth/sign-in?login=admin`,
      get app() {
        return app;
      },
      stopApp,
      async restartApp() {
        await stopApp();
        app = await startApp({ settings, clock, log });
        running = app;
      },
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

function settingsFor(options: SandboxOptions, github: SandboxGitHub, linear: Linear): Settings {
  return {
    host: "127.0.0.1",
    port: 0,
    dataDir: join(options.dir, "app"),
    databaseUrl: options.databaseUrl,
    disposable: true,
    github: {
      appId: github.app.id,
      privateKey: github.app.privateKey,
      webhookSecret: github.app.webhookSecret,
      apiUrl: github.apiUrl,
      oidcIssuer: github.oidcIssuer,
      unlimited: options.unlimited,
      webUrl: github.apiUrl,
      clientId: OAUTH_CLIENT.id,
      clientSecret: OAUTH_CLIENT.secret,
    },
    linear: {
      apiKey: linear.tokens.app,
      apiUrl: linear.apiUrl,
      webhookSecret: linear.webhookSecret,
      repositories: { "*": options.repository.fullName },
      approvers: [linear.users.member.id],
    },
    sweepSeconds: options.sweepSeconds ?? 30,
    operators: ["admin"],
    retentionDays: 30,
  };
}

async function contentFor(
  { dir, repository, config, worker = WORKER }: SandboxOptions,
  appUrl: string,
): Promise<{ from: RepositoryOptions["from"]; scaffold?: Scaffold }> {
  const files = {
    [CALLER_PATH]: callerWorkflow({ appUrl, worker }),
    ...(config !== undefined && { ".github/legion.yml": config }),
  };
  if ("files" in repository.from) return { from: { files: { ...repository.from.files, ...files } } };
  const scaffold = await copyWithScaffold({
    source: resolve(repository.from.gitDir),
    gitDir: resolve(dir, "copy.git"),
    branch: repository.defaultBranch ?? "main",
    files: { ...files, ...(config !== undefined && { ".github/legion.yaml": null }) },
  });
  return { from: { gitDir: scaffold.gitDir }, scaffold };
}
