import { z } from "zod";
import { read } from "../auth.ts";
import { classicChecks } from "../pulls/rules.ts";
import { found, invalid, list, ok, Refusal } from "../replies.ts";
import { input, type RepoCall, repoRoute } from "../router.ts";
import { apiUrl, permissionsShape, repoShape, userShape, webUrl } from "../shapes/accounts.ts";
import { commitShape } from "../shapes/git.ts";
import type { Repo } from "../state.ts";

const Settings = z
  .object({
    default_branch: z.string(),
    private: z.boolean(),
    description: z.string(),
    allow_merge_commit: z.boolean(),
    allow_squash_merge: z.boolean(),
    allow_rebase_merge: z.boolean(),
    delete_branch_on_merge: z.boolean(),
    squash_merge_commit_title: z.enum(["PR_TITLE", "COMMIT_OR_PR_TITLE"]),
    squash_merge_commit_message: z.enum(["PR_BODY", "COMMIT_MESSAGES", "BLANK"]),
  })
  .partial();

function fullShape({ repo, caller }: RepoCall) {
  const permissions = caller.kind === "user" ? permissionsShape(caller.user) : undefined;
  return { ...repoShape(repo), permissions, network_count: 0, subscribers_count: 0 };
}

function isProtected(repo: Repo, branch: string): boolean {
  return branch === repo.settings.default_branch && repo.rules.length + repo.hiddenRules.length > 0;
}

export const repositoryRoutes = [
  repoRoute("GET /", read("metadata"), (call) => ok(fullShape(call))),

  repoRoute("PATCH /", { scope: "administration", level: "write", role: "admin" }, (call) => {
    const { repo } = call;
    const settings = { ...repo.settings, ...input(call, Settings) };
    if (!repo.git.tip(settings.default_branch))
      throw invalid("Repository", `The branch ${settings.default_branch} was not found.`, "invalid");
    if (!settings.allow_merge_commit && !settings.allow_squash_merge && !settings.allow_rebase_merge)
      throw invalid("Repository", "At least one merge method must be allowed.", "invalid");
    repo.settings = settings;
    repo.git.setDefaultBranch(settings.default_branch);
    return ok(fullShape(call));
  }),

  repoRoute("GET /collaborators", read("metadata"), ({ hub, url }) => {
    const users = [...hub.users.values()].filter(({ permission }) => permission !== "none");
    return list(url, users, (user) => ({
      ...userShape(hub, user),
      permissions: permissionsShape(user),
      role_name: user.permission,
    }));
  }),

  repoRoute("GET /collaborators/{username}/permission", read("metadata"), ({ hub, param }) => {
    const user = found(hub.users.get(param("username").toLowerCase()));
    const role_name = user.permission === "none" ? "" : user.permission;
    const collaborator = { ...userShape(hub, user), role_name, permissions: permissionsShape(user) };
    return ok({ permission: user.permission, role_name, user: collaborator });
  }),

  repoRoute("GET /branches", read("contents"), ({ repo, url }) => {
    const heads = [...repo.git.refs].filter(([ref]) => ref.startsWith("refs/heads/")).sort();
    return list(url, heads, ([ref, sha]) => {
      const name = ref.slice("refs/heads/".length);
      return { name, commit: { sha, url: `${apiUrl(repo)}/commits/${sha}` }, protected: isProtected(repo, name) };
    });
  }),

  repoRoute("GET /branches/{branch}", read("contents"), ({ repo, param }) => {
    const name = param("branch");
    const sha = repo.git.tip(name);
    if (!sha) throw new Refusal(404, "Branch not found");
    const self = `${apiUrl(repo)}/branches/${encodeURIComponent(name)}`;
    return ok({
      name,
      commit: commitShape(repo, sha),
      protected: isProtected(repo, name),
      protection: {
        enabled: isProtected(repo, name) && repo.hiddenRules.length > 0,
        required_status_checks: classicChecks(repo, name),
      },
      protection_url: `${self}/protection`,
      _links: { self, html: `${webUrl(repo)}/tree/${encodeURIComponent(name)}` },
    });
  }),

  repoRoute("GET /rules/branches/{branch}", read("metadata"), ({ repo, url, param }) => {
    const source = { ruleset_source_type: "Repository", ruleset_source: repo.fullName, ruleset_id: repo.id };
    return list(url, param("branch") === repo.settings.default_branch ? repo.rules : [], (rule) => ({
      ...rule,
      ...source,
    }));
  }),
];
