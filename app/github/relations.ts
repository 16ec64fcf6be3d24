import type { Relations, Written } from "../trackers/tracker.ts";
import type { RepoApi } from "./app.ts";
import { unless } from "./errors.ts";
import { marker } from "./marker.ts";

// GitHub Enterprise Server may have neither sub-issues nor dependencies, and answers 404. The graph still runs in order.
// 422 says that the relation is already there.
const TOLERATED = [404, 422];

type Raw = { id: number; number: number; html_url: string; title: string; body?: string | null };

function written({ number, html_url: url, title, body }: Raw): Written {
  return { ref: String(number), key: `#${number}`, url, title, body: body ?? "" };
}

export function githubRelations({ octokit, repo, legion }: RepoApi, issue_number: number): Relations {
  const { issues } = octokit.rest;
  const issue = { ...repo, issue_number };
  const idOf = async (ref: string) => (await issues.get({ ...repo, issue_number: Number(ref) })).data.id;
  const adopt = async (child: Raw) => {
    await unless(TOLERATED, issues.addSubIssue({ ...issue, sub_issue_id: child.id }));
    return written(child);
  };
  return {
    async createChild(key, { title, body }) {
      return adopt((await issues.create({ ...repo, title, body: marker(key) + body })).data);
    },
    async findChild(key) {
      const { data } = await issues.listForRepo({ ...repo, creator: legion, state: "all", per_page: 100 });
      const child = data.find(({ body }) => body?.startsWith(marker(key)));
      return child && adopt(child);
    },
    rewrite: async (text) => written((await issues.update({ ...issue, ...text })).data),
    async blockers() {
      const all = await unless([404], octokit.paginate(issues.listDependenciesBlockedBy, { ...issue, per_page: 100 }));
      return (all ?? [])
        .filter(({ state }) => state === "open")
        .map(({ number, html_url }) => ({ key: `#${number}`, url: html_url }));
    },
    async setBlockers({ add, remove }) {
      for (const ref of remove)
        await unless(TOLERATED, issues.removeDependencyBlockedBy({ ...issue, issue_id: await idOf(ref) }));
      for (const ref of add)
        await unless(TOLERATED, issues.addBlockedByDependency({ ...issue, issue_id: await idOf(ref) }));
    },
    async drop() {
      await issues.update({ ...issue, state: "closed", state_reason: "not_planned" });
    },
  };
}

/** Closes each open issue that `createChild` made with one of these keys, unless it is the one kept for that key. */
export async function closeStrayChildren(
  { octokit, repo, legion }: RepoApi,
  children: { key: string; kept: string | undefined }[],
): Promise<void> {
  const { issues } = octokit.rest;
  const open = await octokit.paginate(issues.listForRepo, { ...repo, creator: legion, state: "open", per_page: 100 });
  for (const { number, body } of open) {
    const child = children.find(({ key }) => body?.startsWith(marker(key)));
    if (!child || child.kept === String(number)) continue;
    // With its marker gone, `findChild` cannot take it for the real one.
    const note = child.kept ? `A repeat of #${child.kept}.` : "Opened late, and no longer wanted.";
    await issues.update({ ...repo, issue_number: number, body: note, state: "closed", state_reason: "not_planned" });
  }
}
