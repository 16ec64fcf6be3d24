import { LRUCache } from "lru-cache";
import { type Clock, MINUTE } from "../clock.ts";
import { CONFIG_PATHS, type ParsedConfig, parseConfig } from "../config/schema.ts";
import type { BranchRules, RepoSettings, Repository } from "../engine/snapshot.ts";
import type { Policies } from "../engine/step.ts";
import type { RepoApi } from "../github/app.ts";
import { branchTip, listFolder, readFile, readRepoSettings, readRules } from "../github/repository.ts";

const SETTINGS_FRESH_MS = 5 * MINUTE;
const RULES_FRESH_MS = 10 * MINUTE;

export type LoadedConfig = ParsedConfig & { path: string };

/** Reads what each repository's default branch holds, and keeps what a sha fixes. */
export class DefaultBranches {
  readonly #clock: Clock;
  readonly #features: Policies;
  readonly #settings = new LRUCache<number, { at: number; value: RepoSettings }>({ max: 10_000 });
  readonly #rules = new LRUCache<string, { at: number; value: BranchRules }>({ max: 10_000 });
  readonly #configs = new LRUCache<string, LoadedConfig, { api: RepoApi; sha: string }>({
    max: 2000,
    fetchMethod: (_key, _stale, { context }) => loadConfig(context.api, context.sha, (text) => this.#parsed.memo(text)),
  });

  /** Most commits leave the config as it was, and share one reading of it. */
  readonly #parsed = new LRUCache<string, ParsedConfig>({
    maxSize: 2_000_000,
    sizeCalculation: (_config, text) => text.length + 2000,
    memoMethod: (text) => parseConfig(text, this.#features),
  });

  constructor(clock: Clock, features: Policies) {
    this.#features = features;
    this.#clock = clock;
  }

  async read(api: RepoApi, { afresh = false } = {}): Promise<Repository> {
    // The name seldom changes, so its tip is read while it is being confirmed.
    const lastName = this.#settings.get(api.id)?.value.defaultBranch;
    const [settings, tip] = await Promise.all([this.#settingsOf(api, afresh), lastName && branchTip(api, lastName)]);
    const sha = lastName === settings.defaultBranch ? tip : await branchTip(api, settings.defaultBranch);
    if (!sha) throw new Error(`The default branch, ${settings.defaultBranch}, has no commit.`);
    return { ...settings, base: settings.defaultBranch, sha, trustedSha: sha };
  }

  async name(api: RepoApi): Promise<string> {
    return (await this.#settingsOf(api)).defaultBranch;
  }

  async #settingsOf(api: RepoApi, afresh = false): Promise<RepoSettings> {
    const known = this.#settings.get(api.id);
    if (!afresh && known && this.#clock.now() - known.at < SETTINGS_FRESH_MS) return known.value;
    const value = await readRepoSettings(api);
    this.#settings.set(api.id, { at: this.#clock.now(), value });
    return value;
  }

  async rules(api: RepoApi, branch: string, { afresh }: { afresh: boolean }): Promise<BranchRules> {
    const known = this.#rules.get(`${api.id}:${branch}`);
    if (!afresh && known && this.#clock.now() - known.at < RULES_FRESH_MS) return known.value;
    const value = await readRules(api, branch);
    this.#rules.set(`${api.id}:${branch}`, { at: this.#clock.now(), value });
    return value;
  }

  /** After a failure, the settings or the rules may be its cause. */
  forget(repoId: number): void {
    for (const key of [...this.#rules.keys()]) if (key.startsWith(`${repoId}:`)) this.#rules.delete(key);
    this.#settings.delete(repoId);
  }

  config(api: RepoApi, sha: string): Promise<LoadedConfig> {
    return this.#configs.forceFetch(`${api.id}:${sha}`, { context: { api, sha } });
  }
}

async function loadConfig(api: RepoApi, sha: string, parse: (text: string) => ParsedConfig): Promise<LoadedConfig> {
  const present = await listFolder(api, ".github", sha);
  const [path, twin] = CONFIG_PATHS.filter((candidate) => present.includes(candidate));
  if (!path) return { ...parse(""), path: "" };
  if (twin) return { ok: false, path, errors: [{ line: 1, message: `${twin} exists too. Keep one of the two.` }] };
  const text = await readFile(api, path, sha);
  if (text === undefined) throw new Error(`GitHub lists ${path}, but does not serve it.`);
  return { ...parse(text), path };
}
