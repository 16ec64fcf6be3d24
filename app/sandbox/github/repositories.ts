import { join } from "node:path";
import { messageOf, UserError } from "../../errors.ts";
import { signatureOf } from "./commits.ts";
import { Git } from "./git/git.ts";
import { editTree, isValidPath } from "./git/trees.ts";
import type { RepositoryOptions } from "./handle.ts";
import { withDefaults } from "./pulls/rules.ts";
import { type Hub, type Repo, timestamp, type User } from "./state.ts";

function ownerNamed(hub: Hub, login: string): User {
  const key = login.toLowerCase();
  const owner = hub.users.get(key) ?? { id: hub.nextId(), login, type: "Organization", permission: "none" };
  hub.users.set(key, owner);
  return owner;
}

function fill({ git, hub, owner, settings }: Repo, from: RepositoryOptions["from"]): void {
  if ("gitDir" in from) {
    try {
      git.copyHead(from.gitDir, settings.default_branch);
      return;
    } catch (error) {
      throw new UserError(`Could not copy ${from.gitDir}: ${messageOf(error)}\nGive a git repository with a commit.`);
    }
  }
  const edits = Object.entries(from.files).map(([path, text]) => {
    if (!isValidPath(path)) throw new UserError(`Git cannot hold the path "${path}". Give a plain relative path.`);
    return {
      path,
      mode: text.startsWith("#!") ? "100755" : "100644",
      sha: git.objects.write("blob", Buffer.from(text)),
    };
  });
  const author = signatureOf(hub, owner);
  const tree = editTree(git.objects, undefined, edits);
  const sha = git.objects.writeCommit({ tree, parents: [], author, committer: author, message: "Initial commit" });
  git.setRef(`refs/heads/${settings.default_branch}`, sha);
}

export function createRepository(hub: Hub, dir: string, options: RepositoryOptions): Repo {
  const { fullName, defaultBranch = "main", mergeMethods = ["merge", "squash", "rebase"] } = options;
  const [, owner, name] = /^([\w-]+)\/([\w.-]+)$/.exec(fullName) ?? [];
  if (!owner || !name) throw new UserError(`"${fullName}" is not a repository name. Write it as owner/name.`);
  if (hub.repos.has(fullName.toLowerCase())) throw new UserError(`${fullName} exists already. Choose another name.`);
  const repo: Repo = {
    hub,
    id: hub.nextId(),
    owner: ownerNamed(hub, owner),
    name,
    fullName,
    createdAt: timestamp(hub),
    settings: {
      default_branch: defaultBranch,
      private: options.private ?? false,
      description: null,
      allow_merge_commit: mergeMethods.includes("merge"),
      allow_squash_merge: mergeMethods.includes("squash"),
      allow_rebase_merge: mergeMethods.includes("rebase"),
      delete_branch_on_merge: false,
      squash_merge_commit_title: "COMMIT_OR_PR_TITLE",
      squash_merge_commit_message: "COMMIT_MESSAGES",
    },
    git: new Git(join(dir, owner, `${name}.git`), defaultBranch),
    rules: (options.rules ?? []).map(withDefaults),
    hiddenRules: (options.hiddenRules ?? []).map(withDefaults),
    ciOnPush: options.ciOnPush ?? false,
    labels: [],
    issues: [],
    pulls: new Map(),
    comments: [],
    suites: [],
    checks: [],
    statuses: [],
    workflows: [],
    runs: [],
    signed: new Set(),
  };
  fill(repo, options.from);
  hub.repos.set(fullName.toLowerCase(), repo);
  return repo;
}
