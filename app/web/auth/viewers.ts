import { LRUCache } from "lru-cache";
import { z } from "zod";
import { MINUTE, SECOND } from "../../clock.ts";
import { digest } from "../../digest.ts";
import { unless } from "../../github/errors.ts";
import type { Call } from "../../runtime/http.ts";
import type { Services } from "../../runtime/services.ts";
import type { RepositoryRef } from "../../store/repositories.ts";
import { sealedCookie } from "./cookies.ts";
import { loadSignIn, SIGN_IN_MS, type SignIn } from "./sign-ins.ts";

const RECHECK_MS = 2 * MINUTE;
const RETRY_MS = 15 * SECOND;
const CHECKS_AT_ONCE = 10;
/** Past this many, repositories that never had a task are left out, to spare the rate limit. */
const MANY_REPOSITORIES = 50;

type Level = "write" | "read" | "none" | "unknown";

export interface VisibleRepo extends RepositoryRef {
  fullName: string;
  canWrite: boolean;
}

export interface Viewer {
  signInId: string;
  signIn: SignIn;
  login: string;
  /** Each form carries it. Another site cannot know it. */
  formToken: string;
  isOperator: boolean;
  /** All that this person may see, by id. Every query starts from it. */
  repos: Map<number, VisibleRepo>;
  /** How many repositories are hidden because GitHub could not be asked. */
  unconfirmed: number;
}

/** Tells who sent a request, and what they may see now. */
export class Viewers {
  readonly cookie: ReturnType<typeof sealedCookie<{ id: string; formToken: string }>>;
  readonly #services: Services;
  readonly #levels = new LRUCache<string, { level: Promise<Level>; until: number }>({ max: 20_000 });

  constructor(services: Services) {
    this.#services = services;
    const schema = z.object({ id: z.string(), formToken: z.string() });
    this.cookie = sealedCookie(services, { name: "legion-session", schema, lifeMs: SIGN_IN_MS });
  }

  async of(request: Call): Promise<Viewer | undefined> {
    const { db, settings } = this.#services;
    const session = await this.cookie.read(request);
    const signIn = session && (await loadSignIn(db, session.id));
    if (!session || !signIn) return undefined;
    const viewer: Viewer = {
      signInId: session.id,
      signIn,
      login: signIn.login,
      formToken: session.formToken,
      isOperator: settings.operators.some((login) => login.toLowerCase() === signIn.login.toLowerCase()),
      repos: new Map(),
      unconfirmed: 0,
    };
    const candidates = await this.#candidates(signIn);
    while (candidates.length > 0) {
      const batch = candidates.splice(0, CHECKS_AT_ONCE);
      const levels = await Promise.all(batch.map((repo) => this.#level(signIn, repo)));
      for (const [index, repo] of batch.entries()) {
        const level = levels[index];
        if (level === "unknown") viewer.unconfirmed += 1;
        if (level !== "read" && level !== "write") continue;
        viewer.repos.set(repo.id, { ...repo, fullName: `${repo.owner}/${repo.name}`, canWrite: level === "write" });
      }
    }
    return viewer;
  }

  /** A control does not rely on what was true a minute ago. */
  async canWriteNow({ signIn }: Viewer, repo: RepositoryRef): Promise<boolean> {
    return (await this.#ask(signIn, repo)) === "write";
  }

  async #candidates({ repos }: SignIn): Promise<RepositoryRef[]> {
    const { db } = this.#services;
    const granted = new Set(repos.map(({ id }) => id));
    let known = db.selectFrom("repositories").select(["id", "owner", "name", "installation_id"]);
    if (granted.size > MANY_REPOSITORIES) known = known.where("id", "in", db.selectFrom("tasks").select("repo_id"));
    return (await known.orderBy("owner").orderBy("name").execute()).filter(({ id }) => granted.has(id));
  }

  async #level(signIn: SignIn, repo: RepositoryRef): Promise<Level> {
    const now = this.#services.clock.now();
    if (now < signIn.at + RECHECK_MS) return signIn.repos.find(({ id }) => id === repo.id)?.canWrite ? "write" : "read";
    const key = digest(signIn.userId, signIn.login, repo.id);
    const known = this.#levels.get(key);
    if (known && now < known.until) return known.level;
    const asked = { level: this.#ask(signIn, repo), until: now + RECHECK_MS };
    this.#levels.set(key, asked);
    if ((await asked.level) === "unknown") asked.until = now + RETRY_MS;
    return asked.level;
  }

  async #ask({ login, userId }: SignIn, ref: RepositoryRef): Promise<Level> {
    const { github, log } = this.#services;
    try {
      const { octokit, repo } = await github.repo(ref);
      const asked = octokit.rest.repos.getCollaboratorPermissionLevel({ ...repo, username: login });
      const data = (await unless([404], asked))?.data;
      // A login that was given up may now be someone else's.
      if (!data || Number(data.user?.id) !== userId) return "none";
      if (data.permission === "admin" || data.permission === "write") return "write";
      return data.permission === "read" ? "read" : "none";
    } catch (err) {
      log.warn({ err, repo: ref.id }, "Could not check a person's access, so the repository is hidden from them");
      return "unknown";
    }
  }
}
