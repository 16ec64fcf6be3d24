import { messageOf, UserError } from "../../errors.ts";
import type { RepoApi } from "../../github/app.ts";
import { statusOf, unless } from "../../github/errors.ts";
import { marker } from "../../github/threads.ts";
import type { Issue, NewChild, Relations, Written } from "../tracker.ts";

type Raw = { id: number; number: number; html_url: string; title: string; body?: string | null };

function written({ number, html_url: url, title, body }: Raw): Written {
  return { ref: String(number), key: `#${number}`, url, title, body: body ?? "" };
}

/** Resolves to why the relation is missing, if it is. 422 is GitHub's answer both to a repeat and at a cap. */
async function link(request: Promise<unknown>, isThere: () => Promise<boolean>): Promise<string | undefined> {
  try {
    await request;
    return undefined;
  } catch (error) {
    if (statusOf(error) === 404) return "Not found. GitHub Enterprise Server may not have this kind of relation.";
    if (statusOf(error) !== 422) throw error;
    return (await isThere()) ? undefined : messageOf(error);
  }
}

export function githubRelations(api: RepoApi, issue_number: number): Relations {
  const { octokit, repo, legion } = api;
  const { issues } = octokit.rest;
  const issue = { ...repo, issue_number };
  const idOf = async (ref: string) => (await issues.get({ ...repo, issue_number: Number(ref) })).data.id;
  const allBlockers = async () =>
    (await unless([404], octokit.paginate(issues.listDependenciesBlockedBy, { ...issue, per_page: 100 }))) ?? [];
  const adopt = async (child: Raw): Promise<NewChild> => {
    const hasParent = async () =>
      Boolean(await unless([404], issues.getParent({ ...repo, issue_number: child.number })));
    return {
      ...written(child),
      unlinked: await link(issues.addSubIssue({ ...issue, sub_issue_id: child.id }), hasParent),
    };
  };
  return {
    async createChild(key, { title, body }) {
      return adopt((await issues.create({ ...repo, title, body: marker(key) + body })).data);
    },
    async findChild(key) {
      const { data } = await issues.listForRepo({ ...repo, creator: legion, state: "all", per_page: 100 });
      // After a restore it may be older than these.
      const linked =
        data.length < 100 ? undefined : await unless([404], issues.listSubIssues({ ...issue, per_page: 100 }));
      const child = [...data, ...(linked?.data ?? [])].find(
        ({ user, body }) => user?.login === legion && body?.startsWith(marker(key)),
      );
      return child && adopt(child);
    },
    async rewrite(text) {
      const { data } = await issues.get(issue);
      // It is no longer Legion's to edit, and its new number would name another issue here.
      if (await movedTo(api, data)) return written({ ...data, number: issue_number });
      return written((await issues.update({ ...issue, ...text })).data);
    },
    async blockers() {
      return (await allBlockers())
        .filter(({ state }) => state === "open")
        .map(({ number, html_url, repository_url }) => {
          const home = repository_url.split("/").slice(-2).join("/");
          return { key: `${home === `${repo.owner}/${repo.repo}` ? "" : home}#${number}`, url: html_url };
        });
    },
    async setBlockers({ add, remove }) {
      for (const ref of remove)
        await unless([404, 422], issues.removeDependencyBlockedBy({ ...issue, issue_id: await idOf(ref) }));
      let refusal: string | undefined;
      for (const ref of add) {
        const issue_id = await idOf(ref);
        const isThere = async () => (await allBlockers()).some(({ id }) => id === issue_id);
        refusal = (await link(issues.addBlockedByDependency({ ...issue, issue_id }), isThere)) ?? refusal;
      }
      if (refusal) throw new UserError(refusal);
    },
    closeStrays: (children) => closeStrayChildren({ octokit, repo, legion }, children),
    async drop() {
      await issues.update({ ...issue, state: "closed", state_reason: "not_planned" });
    },
  };
}

/** Closes each open issue that `createChild` made with one of these keys, unless it is the one kept for that key. */
async function closeStrayChildren(
  { octokit, repo, legion }: Omit<RepoApi, "id">,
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

/** Where an issue is now, if it has been transferred. GitHub redirects to it, so its answer looks like any other. */
export async function movedTo(
  { octokit, repo }: RepoApi,
  answer: { number: number; html_url: string; repository_url: string },
): Promise<Issue["movedTo"]> {
  const [owner = "", name = ""] = answer.repository_url.split("/").slice(-2);
  if (`${owner}/${name}`.toLowerCase() === `${repo.owner}/${repo.repo}`.toLowerCase()) return undefined;
  // A repository that was renamed redirects too.
  if ((await octokit.rest.repos.get(repo)).data.url === answer.repository_url) return undefined;
  return { owner, repo: name, number: answer.number, url: answer.html_url };
}
