import { posix } from "node:path";
import { emailOf } from "../commits.ts";
import type { FileChange } from "../git/diff.ts";
import type { Signature } from "../git/objects.ts";
import { type Entry, FOLDER, typeOf } from "../git/trees.ts";
import type { RefUpdate } from "../refs.ts";
import type { Repo } from "../state.ts";
import { apiUrl, nodeId, userShape, webUrl } from "./accounts.ts";

const NO_COMMIT = "0".repeat(40);

const escapePath = (path: string) => path.split("/").map(encodeURIComponent).join("/");

function commitLink(repo: Repo, sha: string, area: string) {
  return { sha, url: `${apiUrl(repo)}/${area}/${sha}`, html_url: `${webUrl(repo)}/commit/${sha}` };
}

export function gitCommitShape(repo: Repo, sha: string) {
  const { tree, parents, author, committer, message } = repo.git.objects.commit(sha);
  const verified = repo.signed.has(sha);
  return {
    ...commitLink(repo, sha, "git/commits"),
    node_id: nodeId("C", sha),
    author,
    committer,
    message,
    tree: { sha: tree, url: `${apiUrl(repo)}/git/trees/${tree}` },
    parents: parents.map((parent) => commitLink(repo, parent, "git/commits")),
    verification: {
      verified,
      reason: verified ? "valid" : "unsigned",
      signature: null,
      payload: null,
      verified_at: verified ? committer.date : null,
    },
  };
}

export function commitShape(repo: Repo, sha: string) {
  const { url, author, committer, message, tree, parents, verification } = gitCommitShape(repo, sha);
  const account = ({ email }: Signature) => {
    const user = [...repo.hub.users.values()].find((each) => emailOf(each) === email);
    return user ? userShape(repo.hub, user) : null;
  };
  return {
    ...commitLink(repo, sha, "commits"),
    node_id: nodeId("C", sha),
    comments_url: `${apiUrl(repo)}/commits/${sha}/comments`,
    commit: { url, author, committer, message, tree, verification, comment_count: 0 },
    author: account(author),
    committer: account(committer),
    parents: parents.map((parent) => commitLink(repo, parent.sha, "commits")),
  };
}

export function simpleCommitShape(repo: Repo, sha: string) {
  const { tree, author, committer, message } = repo.git.objects.commit(sha);
  const person = ({ name, email }: Signature) => ({ name, email });
  return {
    id: sha,
    tree_id: tree,
    message,
    timestamp: committer.date,
    author: person(author),
    committer: person(committer),
  };
}

export function lineCounts(changes: FileChange[]) {
  const sum = (key: "additions" | "deletions") => changes.reduce((total, change) => total + change[key], 0);
  return { additions: sum("additions"), deletions: sum("deletions") };
}

/** GitHub lists a file whose diff is larger than this with no patch. */
const PATCH_BYTES = 1_000_000;

export function changeShape(repo: Repo, commit: string, { path, previousPath, ...change }: FileChange) {
  return {
    ...change,
    patch: change.patch && change.patch.length <= PATCH_BYTES ? change.patch : undefined,
    filename: path,
    previous_filename: previousPath,
    changes: change.additions + change.deletions,
    blob_url: `${webUrl(repo)}/blob/${commit}/${escapePath(path)}`,
    raw_url: `${webUrl(repo)}/raw/${commit}/${escapePath(path)}`,
    contents_url: `${apiUrl(repo)}/contents/${escapePath(path)}?ref=${commit}`,
  };
}

export function refShape(repo: Repo, ref: string, sha: string) {
  const object = { type: "commit", sha, url: `${apiUrl(repo)}/git/commits/${sha}` };
  return { ref, node_id: nodeId("REF", ref), url: `${apiUrl(repo)}/git/${escapePath(ref)}`, object };
}

export function treeShape(repo: Repo, sha: string, recursive: boolean) {
  const tree = repo.git.listTree(sha, recursive).map((entry) => {
    const type = typeOf(entry.mode);
    return { ...entry, type, ...(type !== "commit" && { url: `${apiUrl(repo)}/git/${type}s/${entry.sha}` }) };
  });
  return {
    sha,
    url: `${apiUrl(repo)}/git/trees/${sha}`,
    tree: tree.slice(0, 100_000),
    truncated: tree.length > 100_000,
  };
}

const CONTENT_TYPES: Record<string, string> = { "040000": "dir", "120000": "symlink", "160000": "submodule" };

export function contentShape(repo: Repo, commit: string, { path, mode, sha }: Entry) {
  const self = `${apiUrl(repo)}/contents/${escapePath(path)}?ref=${commit}`;
  const git = `${apiUrl(repo)}/git/${typeOf(mode)}s/${sha}`;
  const html = `${webUrl(repo)}/blob/${commit}/${escapePath(path)}`;
  return {
    type: CONTENT_TYPES[mode] ?? "file",
    name: posix.basename(path),
    path,
    sha,
    size: typeOf(mode) === "blob" ? (repo.git.objects.read(sha, "blob")?.length ?? 0) : 0,
    ...{
      url: self,
      git_url: git,
      html_url: html,
      download_url: mode === FOLDER ? null : html.replace("/blob/", "/raw/"),
    },
    _links: { self, git, html },
  };
}

/** GitHub breaks its base64 into lines. */
export function wrappedBase64(data: Buffer): string {
  return data.toString("base64").replace(/.{1,60}/g, "$&\n");
}

function pushedCommitShape(repo: Repo, sha: string) {
  const changes = repo.git.changes(repo.git.objects.commit(sha).parents[0], sha);
  const paths = (...statuses: string[]) =>
    changes.filter(({ status }) => statuses.includes(status)).map(({ path }) => path);
  return {
    ...simpleCommitShape(repo, sha),
    distinct: true,
    url: `${webUrl(repo)}/commit/${sha}`,
    added: paths("added", "renamed"),
    removed: [...paths("removed"), ...changes.flatMap((change) => change.previousPath ?? [])],
    modified: paths("modified", "changed"),
  };
}

export function pushShape(repo: Repo, { ref, before, after, actor }: RefUpdate, commits: string[]) {
  const head = after && repo.git.resolve(after);
  return {
    ref,
    before: before ?? NO_COMMIT,
    after: after ?? NO_COMMIT,
    created: !before,
    deleted: !after,
    forced: Boolean(before && after && !repo.git.isAncestor(before, after)),
    base_ref: null,
    compare: `${webUrl(repo)}/compare/${before ?? NO_COMMIT}...${after ?? NO_COMMIT}`,
    commits: commits.slice(-20).map((sha) => pushedCommitShape(repo, sha)),
    head_commit: head ? pushedCommitShape(repo, head) : null,
    pusher: { name: actor.login, email: null },
  };
}
