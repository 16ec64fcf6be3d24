import { type App, canWrite, type Hub, type Repo, type User } from "../state.ts";

export const nodeId = (kind: string, id: number | string) => `${kind}_${Buffer.from(String(id)).toString("base64url")}`;
export const apiUrl = (repo: Repo) => `${repo.hub.url}/repos/${repo.fullName}`;
export const webUrl = (repo: Repo) => `${repo.hub.url}/${repo.fullName}`;

/** `{ forks: "/forks" }` becomes `{ forks_url: base + "/forks" }`. */
export function links(base: string, paths: Record<string, string>): Record<string, string> {
  const urls: Record<string, string> = {};
  for (const name in paths) urls[`${name}_url`] = base + paths[name];
  return urls;
}

const USER_LINKS = {
  avatar: "/avatar",
  events: "/events{/privacy}",
  followers: "/followers",
  following: "/following{/other_user}",
  gists: "/gists{/gist_id}",
  organizations: "/orgs",
  received_events: "/received_events",
  repos: "/repos",
  starred: "/starred{/owner}{/repo}",
  subscriptions: "/subscriptions",
};

export function userShape(hub: Hub, { id, login, type }: User) {
  const name = encodeURIComponent(login);
  const url = `${hub.url}/users/${name}`;
  const rest = { gravatar_id: "", site_admin: false, html_url: `${hub.url}/${name}`, ...links(url, USER_LINKS) };
  return { id, node_id: nodeId("U", id), login, type, url, ...rest };
}

export function profileShape(hub: Hub, user: User) {
  return {
    ...userShape(hub, user),
    ...{ name: null, company: null, blog: "", location: null, email: null, hireable: null, bio: null },
    ...{ public_repos: 0, public_gists: 0, followers: 0, following: 0 },
    created_at: hub.createdAt,
    updated_at: hub.createdAt,
  };
}

export function association(user: User): string {
  return user.permission === "none" ? "NONE" : "COLLABORATOR";
}

export function permissionsShape(user: User) {
  const [admin, push] = [user.permission === "admin", canWrite(user)];
  return { admin, maintain: admin, push, triage: push, pull: user.permission !== "none" };
}

const EVENTS = [
  ...["check_run", "check_suite", "issue_comment", "issues", "pull_request", "pull_request_review"],
  ...["pull_request_review_comment", "merge_group", "push", "status", "workflow_run"],
];

export function appShape(hub: Hub, app: App) {
  const page = `${hub.url}/apps/${app.slug}`;
  return {
    id: app.id,
    node_id: nodeId("A", app.id),
    slug: app.slug,
    name: app.name,
    description: null,
    owner: userShape(hub, { id: 100, login: "sandbox", type: "Organization", permission: "none" }),
    external_url: page,
    html_url: page,
    permissions: app.grants,
    events: EVENTS,
    created_at: hub.createdAt,
    updated_at: hub.createdAt,
  };
}

/** The app that a bot acts for. */
export function viaApp(hub: Hub, user: User) {
  const app = [hub.app, hub.actions].find(({ bot }) => bot === user);
  return app ? appShape(hub, app) : null;
}

export function installationShape(hub: Hub) {
  const [repo] = hub.repos.values();
  const id = hub.installationId;
  return {
    id,
    app_id: hub.app.id,
    app_slug: hub.app.slug,
    account: repo ? userShape(hub, repo.owner) : null,
    target_id: repo?.owner.id ?? 0,
    target_type: repo?.owner.type ?? "Organization",
    repository_selection: "all",
    permissions: hub.app.grants,
    events: EVENTS,
    ...links(hub.url, {
      access_tokens: `/app/installations/${id}/access_tokens`,
      repositories: "/installation/repositories",
      html: `/settings/installations/${id}`,
    }),
    ...{ single_file_name: null, suspended_by: null, suspended_at: null },
    created_at: hub.createdAt,
    updated_at: hub.createdAt,
  };
}

const PLAIN_LINKS = `assignees branches collaborators comments commits contributors deployments downloads events forks
  hooks issues keys labels languages merges milestones notifications pulls releases stargazers subscribers
  subscription tags teams`;

const REPO_LINKS = {
  ...Object.fromEntries(PLAIN_LINKS.split(/\s+/).map((name) => [name, `/${name}`])),
  archive: "/{archive_format}{/ref}",
  blobs: "/git/blobs{/sha}",
  compare: "/compare/{base}...{head}",
  contents: "/contents/{+path}",
  git_commits: "/git/commits{/sha}",
  git_refs: "/git/refs{/sha}",
  git_tags: "/git/tags{/sha}",
  issue_comment: "/issues/comments{/number}",
  issue_events: "/issues/events{/number}",
  statuses: "/statuses/{sha}",
  trees: "/git/trees{/sha}",
};

export function repoShape(repo: Repo) {
  const open = repo.issues.filter((issue) => issue.state === "open").length;
  return {
    id: repo.id,
    node_id: nodeId("R", repo.id),
    name: repo.name,
    full_name: repo.fullName,
    owner: userShape(repo.hub, repo.owner),
    ...repo.settings,
    visibility: repo.settings.private ? "private" : "public",
    url: apiUrl(repo),
    ...links(apiUrl(repo), REPO_LINKS),
    ...links(webUrl(repo), { html: "", svn: "", clone: ".git", git: ".git", ssh: ".git" }),
    ...{ fork: false, archived: false, disabled: false, is_template: false, topics: [] },
    ...{ has_issues: true, has_projects: false, has_wiki: false, has_pages: false },
    ...{ has_downloads: false, has_discussions: false },
    ...{ homepage: null, language: null, mirror_url: null, license: null },
    ...{ size: 0, forks: 0, forks_count: 0, watchers: 0, watchers_count: 0, stargazers_count: 0 },
    open_issues: open,
    open_issues_count: open,
    created_at: repo.createdAt,
    updated_at: repo.createdAt,
    pushed_at: repo.createdAt,
  };
}
