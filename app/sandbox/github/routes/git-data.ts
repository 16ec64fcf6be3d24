import { z } from "zod";
import { read, requireWorkflowsGrant, write } from "../auth.ts";
import { signatureOf, signedCommit } from "../commits.ts";
import { isValidRef } from "../git/git.ts";
import { type Edit, editTree, entryAt, isValidPath, readTree, SUBMODULE, typeOf } from "../git/trees.ts";
import { admitBlob } from "../rate-limit.ts";
import { writeRef } from "../refs.ts";
import { created, found, noContent, ok, Refusal } from "../replies.ts";
import { input, type RepoCall, repoRoute } from "../router.ts";
import { apiUrl, nodeId } from "../shapes/accounts.ts";
import { gitCommitShape, refShape, treeShape, wrappedBase64 } from "../shapes/git.ts";
import type { Repo } from "../state.ts";
import { rawIfAsked } from "./contents.ts";

const WORKFLOWS = ".github/workflows";

const NewBlob = z.object({ content: z.string(), encoding: z.enum(["utf-8", "base64"]).default("utf-8") });
const TreeItem = z.object({
  path: z.string().refine(isValidPath, "contains a malformed path component"),
  mode: z.enum(["100644", "100755", "040000", "160000", "120000"]),
  sha: z.string().nullish(),
  content: z.string().optional(),
});
const NewTree = z.object({ base_tree: z.string().optional(), tree: z.array(TreeItem).min(1) });
const Person = z.object({ name: z.string(), email: z.string(), date: z.iso.datetime({ offset: true }).optional() });
const NewCommit = z.object({
  message: z.string(),
  tree: z.string(),
  parents: z.array(z.string()).default([]),
  author: Person.optional(),
  committer: Person.optional(),
  signature: z.string().optional(),
});

function treeNamed({ git }: Repo, name: string): string | undefined {
  if (git.objects.read(name, "tree")) return name;
  const commit = git.resolve(name);
  return commit && git.objects.commit(commit).tree;
}

function editFor(
  { git }: Repo,
  base: string | undefined,
  { path, mode, sha, content }: z.infer<typeof TreeItem>,
): Edit {
  if ((sha === undefined) === (content === undefined))
    throw new Refusal(422, "Must supply either tree.sha or tree.content");
  const target = content === undefined ? sha : git.objects.write("blob", Buffer.from(content));
  if (!target) {
    if (!base || !entryAt(git.objects, base, path)) throw new Refusal(422, "GitRPC::BadObjectState");
    return { path, mode, sha: null };
  }
  const valid = mode === SUBMODULE ? /^[0-9a-f]{40}$/.test(target) : git.objects.read(target, typeOf(mode));
  if (!valid) throw new Refusal(422, `tree.sha ${target} is not a valid ${typeOf(mode)}`);
  return { path, mode, sha: target };
}

function requireCommit(repo: Repo, sha: string): void {
  if (!repo.git.objects.read(sha, "commit")) throw new Refusal(422, "Object does not exist");
}

function workflowsAt({ git }: Repo, commit: string): Edit[] {
  const folder = git.entry(commit, WORKFLOWS);
  return folder ? readTree(git.objects, folder.sha) : [];
}

/** A workflow file that no branch holds counts as the caller's own edit, whichever commit brought it. */
function requireKnownWorkflows({ repo, caller }: RepoCall, sha: string): void {
  const known = ({ path, sha: blob }: Edit) =>
    [...repo.git.refs].some(
      ([ref, tip]) => ref.startsWith("refs/heads/") && repo.git.entry(tip, `${WORKFLOWS}/${path}`)?.sha === blob,
    );
  const paths = workflowsAt(repo, sha).flatMap((file) => (known(file) ? [] : `${WORKFLOWS}/${file.path}`));
  requireWorkflowsGrant(caller, paths);
}

function existingRef({ repo, param }: RepoCall) {
  const ref = `refs/${param("ref")}`;
  const sha = repo.git.refs.get(ref);
  if (!sha) throw new Refusal(422, "Reference does not exist");
  if (ref.startsWith("refs/pull/")) throw new Refusal(422, "refs/pull/* is read-only.");
  return { ref, sha };
}

export const gitDataRoutes = [
  repoRoute("POST /git/blobs", write("contents"), (call) => {
    const { content, encoding } = input(call, NewBlob);
    if (call.caller.kind === "installation") admitBlob(call.hub);
    const sha = call.repo.git.objects.write("blob", Buffer.from(content, encoding));
    return created({ sha, url: `${apiUrl(call.repo)}/git/blobs/${sha}` });
  }),

  repoRoute("GET /git/blobs/{file_sha}", read("contents"), (call) => {
    const sha = call.param("file_sha");
    const data = found(call.repo.git.objects.read(sha, "blob"));
    const blob = { sha, node_id: nodeId("B", sha), url: `${apiUrl(call.repo)}/git/blobs/${sha}`, size: data.length };
    return rawIfAsked(call, data) ?? ok({ ...blob, content: wrappedBase64(data), encoding: "base64" });
  }),

  repoRoute("POST /git/trees", write("contents"), (call) => {
    const { repo } = call;
    const { objects } = repo.git;
    const request = input(call, NewTree);
    const base = request.base_tree && treeNamed(repo, request.base_tree);
    if (request.base_tree && !base) throw new Refusal(422, "base_tree is not a valid tree oid");
    const edits = request.tree.map((item) => editFor(repo, base, item));
    const changed = edits.filter(({ path, sha }) => !base || entryAt(objects, base, path)?.sha !== sha);
    requireWorkflowsGrant(
      call.caller,
      changed.map(({ path }) => path),
    );
    return created(treeShape(repo, editTree(objects, base, edits), false));
  }),

  repoRoute("GET /git/trees/{tree_sha}", read("contents"), ({ repo, param, query }) =>
    ok(treeShape(repo, found(treeNamed(repo, param("tree_sha"))), query("recursive") !== undefined)),
  ),

  repoRoute("POST /git/commits", write("contents"), (call) => {
    const { repo, caller } = call;
    const { author, committer, signature, ...content } = input(call, NewCommit);
    if (!repo.git.objects.read(content.tree, "tree")) throw new Refusal(422, "Tree SHA does not exist");
    for (const parent of content.parents) requireCommit(repo, parent);
    const self = signatureOf(repo.hub, call.actor());
    const sha =
      caller.kind === "installation" && !author && !committer && !signature
        ? signedCommit(repo, { ...content, author: call.actor() })
        : repo.git.objects.writeCommit({
            ...content,
            author: { ...self, ...author },
            committer: { ...self, ...(committer ?? author) },
          });
    return created(gitCommitShape(repo, sha));
  }),

  repoRoute("GET /git/commits/{commit_sha}", read("contents"), ({ repo, param }) => {
    found(repo.git.objects.read(param("commit_sha"), "commit"));
    return ok(gitCommitShape(repo, param("commit_sha")));
  }),

  repoRoute("GET /git/ref/{ref}", read("contents"), ({ repo, param }) => {
    const ref = `refs/${param("ref")}`;
    return ok(refShape(repo, ref, found(repo.git.refs.get(ref))));
  }),

  repoRoute("GET /git/matching-refs/{ref}", read("contents"), ({ repo, param }) => {
    const refs = [...repo.git.refs].filter(([ref]) => ref.startsWith(`refs/${param("ref")}`)).sort();
    return ok(refs.map(([ref, sha]) => refShape(repo, ref, sha)));
  }),

  repoRoute("POST /git/refs", write("contents"), (call) => {
    const { repo } = call;
    const { ref, sha } = input(call, z.object({ ref: z.string(), sha: z.string() }));
    if (!isValidRef(ref) || ref.startsWith("refs/pull/")) throw new Refusal(422, `${ref} is not a valid ref name.`);
    if (repo.git.refs.has(ref)) throw new Refusal(422, "Reference already exists");
    if ([...repo.git.refs.keys()].some((other) => other.startsWith(`${ref}/`) || ref.startsWith(`${other}/`)))
      throw new Refusal(422, "Reference update failed");
    requireCommit(repo, sha);
    requireKnownWorkflows(call, sha);
    writeRef(repo, { ref, after: sha, actor: call.actor() }, 422);
    return created(refShape(repo, ref, sha));
  }),

  repoRoute("PATCH /git/refs/{ref}", write("contents"), (call) => {
    const { repo } = call;
    const { sha, force } = input(call, z.object({ sha: z.string(), force: z.boolean().default(false) }));
    const { ref, sha: before } = existingRef(call);
    requireCommit(repo, sha);
    if (!force && !repo.git.isAncestor(before, sha)) throw new Refusal(422, "Update is not a fast forward");
    requireKnownWorkflows(call, sha);
    writeRef(repo, { ref, after: sha, actor: call.actor() }, 422);
    return ok(refShape(repo, ref, sha));
  }),

  repoRoute("DELETE /git/refs/{ref}", write("contents"), (call) => {
    const { ref } = existingRef(call);
    if (ref === `refs/heads/${call.repo.settings.default_branch}`)
      throw new Refusal(422, "Cannot delete the default branch");
    writeRef(call.repo, { ref, after: undefined, actor: call.actor() }, 422);
    return noContent;
  }),
];
