import { z } from "zod";
import { type Background, fetchUpload, type LinkedIssue } from "../trackers/background.ts";
import type { Person } from "../trackers/tracker.ts";
import type { RepoApi } from "./app.ts";
import { unless } from "./errors.ts";
import { canWrite } from "./repository.ts";
import { toPerson } from "./threads.ts";

/** Past this many people, one listing of the collaborators is cheaper than asking about each. */
const FEW_PEOPLE = 8;
const LINK =
  /(?:https?:\/\/([^\s/]{1,99})\/([\w.-]{1,99}\/[\w.-]{1,99})\/(?:issues|pull)\/|(?<![\w&/.-])([\w.-]{1,99}\/[\w.-]{1,99})?#)(\d{1,9})\b/g;
const UPLOAD = /^\/(?:user-attachments\/(?:assets|files)|[^/]+\/[^/]+\/assets\/\d+)\/./;
const SIGNED = "https://private-user-images.githubusercontent.com";
const OLD_PUBLIC = "https://user-images.githubusercontent.com";

export function githubBackground(api: RepoApi): Background {
  const { origin: apiOrigin } = new URL(api.octokit.request.endpoint.DEFAULTS.baseUrl);
  const web = new URL(apiOrigin.replace("//api.", "//"));
  const isDotCom = web.host === "github.com";
  const own = `${api.repo.owner}/${api.repo.repo}`;
  return {
    writers: (people) => writersAmong(api, people),
    linksIn: (text) =>
      [...text.matchAll(LINK)].flatMap(([, host = web.host, inUrl, short, number]) =>
        host === web.host ? `${inUrl ?? short ?? own}#${number}`.toLowerCase() : [],
      ),
    outsiderEdited: (ref, parts) => outsiderEdited(api, Number(ref), parts),
    linked: (link) => readLinked(api, link),
    isUpload: (url) =>
      (url.origin === web.origin && UPLOAD.test(url.pathname)) || (isDotCom && url.origin === OLD_PUBLIC),
    async download({ url, shownAt, maxBytes }) {
      if (url.origin === OLD_PUBLIC) return fetchUpload(url, { maxBytes });
      // An App's token does not open the address in the text. The rendered text has a signed one, named by the same id.
      const id = /[\da-f-]{36}$/.exec(url.pathname)?.[0];
      const signed = (id ? await imagesShownAt(api, shownAt) : []).find(
        ({ origin, pathname }) => origin === (isDotCom ? SIGNED : web.origin) && pathname.includes(`-${id}.`),
      );
      return signed && fetchUpload(signed, { maxBytes });
    },
  };
}

async function writersAmong(api: RepoApi, people: Person[]): Promise<Set<string>> {
  const { octokit, repo } = api;
  const humans = people.filter(({ bot }) => !bot);
  if (humans.length <= FEW_PEOPLE) {
    const answers = await Promise.all(humans.map((person) => canWrite(api, person)));
    return new Set(humans.filter((_, index) => answers[index]).map(({ id }) => id));
  }
  const all = await octokit.paginate(octokit.rest.repos.listCollaborators, { ...repo, per_page: 100 });
  const pushers = new Set(all.filter(({ permissions }) => permissions?.push).map(({ login }) => login));
  return new Set(humans.map(({ id }) => id).filter((id) => pushers.has(id)));
}

async function readLinked(api: RepoApi, link: string): Promise<LinkedIssue | undefined> {
  const [owner = "", repo = "", number] = link.split(/[/#]/);
  const data = (
    await unless([403, 404, 410], api.octokit.rest.issues.get({ owner, repo, issue_number: Number(number) }))
  )?.data;
  if (!data) return undefined;
  // Where it is now, which after a transfer is not where the link said.
  const [homeOwner = "", homeName = ""] = data.repository_url.split("/").slice(-2);
  const home = { owner: homeOwner, repo: homeName };
  const isHere = `${homeOwner}/${homeName}`.toLowerCase() === `${api.repo.owner}/${api.repo.repo}`.toLowerCase();
  // The installation's token opens private repositories that this one's readers cannot.
  if (!isHere && (await unless([403, 404], api.octokit.rest.repos.get(home)))?.data.private !== false) return undefined;
  const edit = data.updated_at === data.created_at ? undefined : await lastEdit({ ...api, repo: home }, data.number);
  return {
    key: `${isHere ? "" : `${homeOwner}/${homeName}`}#${data.number}`,
    title: data.title,
    body: data.body ?? "",
    url: data.html_url,
    author: toPerson(data.user),
    createdAt: Date.parse(data.created_at),
    editedAt: edit?.at,
  };
}

const EDIT = "lastEditedAt editor { __typename login }";
const LAST_EDIT = `query($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    issueOrPullRequest(number: $number) { ... on Issue { ${EDIT} } ... on PullRequest { ${EDIT} } }
  }
}`;

const LastEdit = z.object({
  repository: z.object({
    issueOrPullRequest: z.object({
      lastEditedAt: z.string().nullable(),
      editor: z.object({ __typename: z.string(), login: z.string() }).nullable(),
    }),
  }),
});

/** Of an issue's body. REST's `updated_at` moves with every comment, and names nobody. */
async function lastEdit(api: RepoApi, number: number): Promise<{ at: number; by?: Person } | undefined> {
  const answer = LastEdit.parse(await api.octokit.graphql(LAST_EDIT, { ...api.repo, number }));
  const { lastEditedAt, editor } = answer.repository.issueOrPullRequest;
  // GraphQL names a bot without its `[bot]`.
  const by = toPerson(
    editor && { login: editor.login + (editor.__typename === "Bot" ? "[bot]" : ""), type: editor.__typename },
  );
  return lastEditedAt ? { at: Date.parse(lastEditedAt), by } : undefined;
}

async function outsiderEdited(api: RepoApi, issue_number: number, parts: { title: boolean; body: boolean }) {
  const { octokit, repo } = api;
  const isOutsider = async (person?: Person) => person?.id !== api.legion && !(await canWrite(api, person));
  if (parts.body && (await isOutsider((await lastEdit(api, issue_number))?.by))) return true;
  if (!parts.title) return false;
  const events = await octokit.paginate(octokit.rest.issues.listEvents, { ...repo, issue_number, per_page: 100 });
  return isOutsider(toPerson(events.findLast(({ event }) => event === "renamed")?.actor));
}

async function imagesShownAt({ octokit }: RepoApi, page: string): Promise<URL[]> {
  const { pathname, hash } = new URL(page);
  const [, owner = "", repo = "", , number] = pathname.split("/");
  const id = Number(/\d+$/.exec(hash)?.[0]);
  const asked = { owner, repo, mediaType: { format: "full" }, request: { uncached: true } };
  const { issues, pulls } = octokit.rest;
  const read = (): Promise<{ data: { body_html?: string } }> => {
    if (hash.startsWith("#issuecomment")) return issues.getComment({ ...asked, comment_id: id });
    if (hash.startsWith("#discussion")) return pulls.getReviewComment({ ...asked, comment_id: id });
    if (hash) return pulls.getReview({ ...asked, pull_number: Number(number), review_id: id });
    return issues.get({ ...asked, issue_number: Number(number) });
  };
  const html = (await unless([404, 410], read()))?.data.body_html ?? "";
  const sources = [...html.matchAll(/<img\b[^<>]*?\ssrc="([^"]+)"/g)].map(([, src = ""]) =>
    src.replaceAll("&amp;", "&"),
  );
  return sources.filter((src) => URL.canParse(src)).map((src) => new URL(src));
}
