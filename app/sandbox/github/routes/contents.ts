import { posix } from "node:path";
import { z } from "zod";
import { read, requireWorkflowsGrant, write } from "../auth.ts";
import { signedCommit } from "../commits.ts";
import { type Edit, editTree, FOLDER, isValidPath, readTree } from "../git/trees.ts";
import { writeRef } from "../refs.ts";
import { found, ok, Refusal, type Reply } from "../replies.ts";
import { input, type RepoCall, repoRoute } from "../router.ts";
import { contentShape, gitCommitShape, wrappedBase64 } from "../shapes/git.ts";

const INLINE_BYTES = 2 ** 20;

const Change = z.object({ message: z.string(), sha: z.string().optional(), branch: z.string().optional() });

export function rawIfAsked({ accept }: RepoCall, data: Buffer): Reply | undefined {
  if (!/vnd\.github(\.v3)?\.raw/.test(accept)) return undefined;
  return { status: 200, body: data, headers: { "content-type": "application/vnd.github.raw; charset=utf-8" } };
}

/** Commits one file's new blob, or with null its removal. */
function commitFile(call: RepoCall, blob: string | null) {
  const { repo } = call;
  const { message, sha, branch = repo.settings.default_branch } = input(call, Change);
  const path = call.param("path");
  if (!isValidPath(path)) throw new Refusal(422, "path contains a malformed path component");
  requireWorkflowsGrant(call.caller, [path]);
  const parent = repo.git.tip(branch);
  if (!parent) throw new Refusal(404, `Branch ${branch} not found`);
  const existing = repo.git.entry(parent, path);
  if (!blob) found(existing);
  if (existing && !sha) throw new Refusal(422, 'Invalid request.\n\n"sha" wasn\'t supplied.');
  if (existing && existing.sha !== sha) throw new Refusal(409, `${path} does not match ${sha}`);
  const edit: Edit = { path, mode: existing?.mode === "100755" ? "100755" : "100644", sha: blob };
  const tree = editTree(repo.git.objects, repo.git.objects.commit(parent).tree, [edit]);
  const after = signedCommit(repo, { tree, parents: [parent], message, author: call.actor() });
  writeRef(repo, { ref: `refs/heads/${branch}`, after, actor: call.actor() });
  const content = blob && contentShape(repo, after, { ...edit, sha: blob });
  return { status: existing ? 200 : 201, body: { content, commit: gitCommitShape(repo, after) } };
}

export const contentRoutes = [
  repoRoute("GET /contents/{path}", read("contents"), (call) => {
    const { repo } = call;
    const ref = call.query("ref") || repo.settings.default_branch;
    const commit = repo.git.resolve(ref);
    if (!commit) throw new Refusal(404, `No commit found for the ref ${ref}`);
    const entry = found(repo.git.entry(commit, call.param("path").replace(/\/$/, "")));
    if (entry.mode === FOLDER) {
      const children = readTree(repo.git.objects, entry.sha).slice(0, 1000);
      return ok(
        children.map((child) => contentShape(repo, commit, { ...child, path: posix.join(entry.path, child.path) })),
      );
    }
    const shape = contentShape(repo, commit, entry);
    const data = repo.git.objects.read(entry.sha, "blob");
    if (!data) return ok({ ...shape, submodule_git_url: shape.git_url });
    if (shape.type === "symlink") return ok({ ...shape, target: data.toString() });
    const inline = data.length <= INLINE_BYTES;
    const content = inline ? wrappedBase64(data) : "";
    return rawIfAsked(call, data) ?? ok({ ...shape, content, encoding: inline ? "base64" : "none" });
  }),

  repoRoute("PUT /contents/{path}", write("contents"), (call) => {
    const { content } = input(
      call,
      z.object({ content: z.string().regex(/^[A-Za-z0-9+/=\s]*$/, "is not valid Base64") }),
    );
    return commitFile(call, call.repo.git.objects.write("blob", Buffer.from(content, "base64")));
  }),

  repoRoute("DELETE /contents/{path}", write("contents"), (call) => commitFile(call, null)),
];
