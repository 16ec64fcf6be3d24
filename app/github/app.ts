import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import { Probot, ProbotOctokit } from "probot";
import { type Clock, SECOND } from "../clock.ts";
import type { Settings } from "../settings.ts";
import { passFence } from "../store/fence.ts";
import type { RepositoryRef } from "../store/repositories.ts";
import { statusOf } from "./errors.ts";
import { type ChangePace, headersOf, Pacer } from "./pacing.ts";
import { ResponseCache } from "./response-cache.ts";

const API_VERSION = "2022-11-28";
const TIMEOUT_MS = 30 * SECOND;

/** One repository, through its installation. */
export interface RepoApi {
  id: number;
  octokit: ProbotOctokit;
  /** Spread into each request. */
  repo: { owner: string; repo: string };
  /** The App's own login. */
  legion: string;
}

export interface GitHubApp {
  verify(body: string, signature: string): Promise<boolean>;
  login(): Promise<string>;
  /** For the App's own endpoints, which no installation may call. */
  asApp(): Promise<ProbotOctokit>;
  repo(ref: RepositoryRef): Promise<RepoApi>;
  installedRepositories(): Promise<RepositoryRef[]>;
}

interface ClientOptions {
  baseUrl: string;
  auth: { request: ProbotOctokit["request"] };
}

const Octokit = ProbotOctokit.defaults((options: ClientOptions) => ({
  ...options,
  // Probot's own retries can double a write, and its throttle can sleep for an hour. Legion does both jobs itself.
  throttle: { enabled: false },
  retry: { enabled: false },
  // Probot leaves the address out here, and would renew a token at api.github.com whatever the server.
  auth: { ...options.auth, request: options.auth.request.defaults({ baseUrl: options.baseUrl }) },
}));

export async function connectGitHub(given: {
  settings: Settings;
  clock: Clock;
  log: Logger;
  /** For an installation whose limits other processes share. */
  sharedPace?: (installationId: number) => ChangePace;
}): Promise<GitHubApp> {
  const { appId, privateKey, webhookSecret: secret, apiUrl: baseUrl } = given.settings.github;
  // Octokit logs each 304 and 404 as an error. Those that matter are logged where they are handled.
  const log = given.log.child({}, { level: given.log.isLevelEnabled("debug") ? "debug" : "silent" });
  const probot = await new Probot({ appId, privateKey, secret, baseUrl, Octokit, log }).ready();
  const answers = new ResponseCache(given.clock);
  const clients = new LRUCache<number, ProbotOctokit>({
    max: 10_000,
    fetchMethod: async (id) =>
      careful(await probot.auth(id || undefined), {
        id,
        answers,
        pacer: new Pacer(given.clock, {
          unlimited: given.settings.github.unlimited,
          changePace: given.sharedPace?.(id),
        }),
      }),
  });
  const asApp = () => clients.forceFetch(0);
  // All the work that a start finds asks at once, and shares one request.
  const logins = new LRUCache<"own", string>({
    max: 1,
    fetchMethod: async () => `${(await (await asApp()).rest.apps.getAuthenticated()).data?.slug}[bot]`,
  });
  const login = () => logins.forceFetch("own");

  return {
    verify: (body, signature) => probot.webhooks.verify(body, signature).catch(() => false),
    login,
    asApp,
    async repo({ id, owner, name, installation_id }) {
      return {
        id,
        octokit: await clients.forceFetch(installation_id),
        repo: { owner, repo: name },
        legion: await login(),
      };
    },
    async installedRepositories() {
      const app = await asApp();
      const found: RepositoryRef[] = [];
      for (const installation of await app.paginate(app.rest.apps.listInstallations, { per_page: 100 })) {
        if (installation.suspended_at) continue;
        const octokit = await clients.forceFetch(installation.id);
        const repos = await octokit.paginate("GET /installation/repositories", { per_page: 100 });
        for (const { id, owner, name, archived } of repos) {
          if (!archived) found.push({ id, owner: owner.login, name, installation_id: installation.id });
        }
      }
      return found;
    },
  };
}

/** Adds the API version, a time limit, pacing, conditional requests, and a new token when the old one has expired. */
function careful(octokit: ProbotOctokit, { id, answers, pacer }: { id: number; answers: ResponseCache; pacer: Pacer }) {
  octokit.hook.wrap("request", async (request, options) => {
    const { method, url, headers } = octokit.request.endpoint.parse(options);
    await pacer.admit(method, url, options.request?.urgent);
    if (method !== "GET") await passFence();
    const key = `${id} ${headers.accept} ${url}`;
    // Signed links in an answer expire while its ETag stays the same.
    const isCached = method === "GET" && !options.request?.uncached;
    const known = isCached ? answers.find<Awaited<ReturnType<typeof request>>>(key) : undefined;
    // The hooks further in hold on to this same object, so it is changed in place.
    options.headers["x-github-api-version"] = API_VERSION;
    if (known) options.headers["if-none-match"] = known.etag;
    // AbortSignal.timeout would keep all that hangs on the request in memory until its time was up.
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(new Error("GitHub did not answer in time.")), TIMEOUT_MS);
    options.request = { ...options.request, signal: limit.signal };
    try {
      const response = await request(options);
      pacer.note(response.headers);
      // Octokit's parser gives up on a string of some megabytes, such as a large file, and hands over the bare text.
      const isJson = response.headers["content-type"]?.startsWith("application/json");
      if (isJson && typeof response.data === "string" && response.data) response.data = JSON.parse(response.data);
      const { etag, link } = response.headers;
      // A full page can gain a next one with no change to its own content, or to its ETag.
      if (isCached && etag && !isFullPage(response.data)) answers.keep(key, etag, { ...response, headers: { link } });
      return response;
    } catch (error) {
      pacer.note(headersOf(error));
      if (known && statusOf(error) === 304) return known.response();
      if (id && statusOf(error) === 401)
        await octokit.auth({ type: "installation", installationId: id, refresh: true });
      throw await pacer.interpret(error, url);
    } finally {
      clearTimeout(timer);
    }
  });
  return octokit;
}

function isFullPage(data: unknown): boolean {
  return Array.isArray(data) && data.length >= 100;
}
