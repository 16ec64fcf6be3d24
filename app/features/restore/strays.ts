import { DAY } from "../../clock.ts";
import type { RepoApi } from "../../github/app.ts";
import { unless } from "../../github/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { taskOfPull } from "../../store/tasks.ts";
import { capitalised } from "../../text/words.ts";
import type { Issue } from "../../trackers/tracker.ts";
import { closingLine } from "../implement/pull-body.ts";
import { loadStates } from "../landing/queue-state.ts";

/** A pull request that Legion opened, and that its store does not know. */
export interface Stray {
  number: number;
  branch: string;
  body: string;
  isOpen: boolean;
  createdAt: number;
}

const MOST_PAGES = 5;
const OLDEST_MS = 30 * DAY;
const TRAIN = /train-[0-9a-f]{12}$/;

/** A store is restored only while the App is stopped, so each process looks once at each repository. */
const found = new WeakMap<Services["github"], Map<number, Promise<Stray[]>>>();

export function straysIn(services: Services, api: RepoApi): Promise<Stray[]> {
  const known = found.get(services.github) ?? new Map<number, Promise<Stray[]>>();
  const strays =
    known.get(api.id) ??
    readStrays(services, api).catch((error) => {
      known.delete(api.id);
      throw error;
    });
  found.set(services.github, known.set(api.id, strays));
  return strays;
}

async function readStrays({ db, clock }: Services, api: RepoApi): Promise<Stray[]> {
  const strays: Stray[] = [];
  for (let page = 1; page <= MOST_PAGES; page++) {
    const listing = { state: "all", sort: "updated", direction: "desc", per_page: 100, page } as const;
    const { data } = await api.octokit.rest.pulls.list({ ...api.repo, ...listing });
    for (const { number, user, head, body, state, created_at } of data) {
      if (user?.login !== api.legion || (await taskOfPull(db, api.id, number))) continue;
      const isOpen = state === "open";
      strays.push({ number, branch: head.ref, body: body ?? "", isOpen, createdAt: Date.parse(created_at) });
    }
    if (data.length < listing.per_page || clock.now() - Date.parse(data.at(-1)?.updated_at ?? "") > OLDEST_MS) break;
  }
  // A train is in the store before it is on GitHub, so one that is not there now belongs to no queue.
  const running = (await loadStates(db, api.id)).map(({ train }) => train?.branch);
  for (const { branch, isOpen } of strays) {
    if (isOpen && TRAIN.test(branch) && !running.includes(branch))
      await unless([403, 404, 422], api.octokit.rest.git.deleteRef({ ...api.repo, ref: `heads/${branch}` }));
  }
  return strays.filter(({ branch }) => !TRAIN.test(branch)).sort((one, other) => other.number - one.number);
}

/** Both the branch, which nobody can rename unnoticed, and the description must name the issue. */
export function isFor({ branch, body }: Stray, issue: Pick<Issue, "key" | "url"> & { service: string }): boolean {
  const slug = (issue.key.toLowerCase().match(/[a-z0-9]+/g) ?? []).join("-");
  // A ticket's address changes with its title.
  const isLink = (line: string) =>
    issue.service === "github"
      ? line === closingLine(issue)
      : line.startsWith(`${capitalised(issue.service)} ticket: [${issue.key}](`);
  return body.split(/\r?\n/).some(isLink) && new RegExp(`(?<![0-9])${slug}(?:-|$)`).test(branch);
}
