import { randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { html } from "hono/html";
import { z } from "zod";
import { signedCommit } from "../commits.ts";
import { editTree, isValidPath } from "../git/trees.ts";
import { keyPair } from "../keys.ts";
import { writeRef } from "../refs.ts";
import { created, found, Refusal, type Reply, readBody } from "../replies.ts";
import { findRepo, route } from "../router.ts";
import { appShape, installationShape, nodeId, userShape } from "../shapes/accounts.ts";
import type { Hub } from "../state.ts";
import { OAUTH_CLIENT } from "./oauth.ts";

// The forms that a person fills in on GitHub's site, and the one API call that follows from them.
// Whoever reaches them acts as `admin`.

const NEW_APP = /^(?:\/organizations\/[\w-]+)?\/settings\/apps\/new$/;
const INSTALL = /^\/apps\/[\w-]+\/installations\/new$/;
const NEW_FILE = /^\/(?!repos\/)([^/]+)\/([^/]+)\/new\/(.+)$/;

export const isFormPage = (path: string): boolean => [NEW_APP, INSTALL, NEW_FILE].some((page) => page.test(path));

const Manifest = z.strictObject({
  name: z.string().max(34).optional(),
  description: z.string().optional(),
  url: z.url(),
  hook_attributes: z.strictObject({ url: z.url(), active: z.boolean().optional() }),
  redirect_url: z.url(),
  callback_urls: z.array(z.url()).max(10).optional(),
  setup_url: z.url().optional(),
  public: z.boolean().optional(),
  default_permissions: z.record(z.string(), z.enum(["read", "write"])).default({}),
  default_events: z.array(z.string().refine((event) => !event.startsWith("installation"))).default([]),
});

const unconverted = new WeakMap<Hub, string>();
const admin = (hub: Hub) => found(hub.users.get("admin"));

export async function serveFormPage(hub: Hub, url: URL, request: IncomingMessage): Promise<Reply> {
  const form = request.method === "POST" ? new URLSearchParams((await readBody(request)).toString()) : undefined;
  if (NEW_APP.test(url.pathname)) return registerApp(hub, url, found(form));
  if (!INSTALL.test(url.pathname)) return newFile(hub, url, form);
  if (!form) return page(`Install ${hub.app.name}`, html`<form method="post"><button>Install</button></form>`);
  install(hub);
  return page(`${hub.app.name} is installed`, html``);
}

async function page(title: string, content: ReturnType<typeof html>): Promise<Reply> {
  const text = await html`<!doctype html><html lang="en"><meta charset="utf-8"><title>${title}</title>
    <style>body { font: 1.1rem/1.6 system-ui; max-width: 44rem; margin: 10vh auto } pre { overflow: auto }</style>
    <main><h1>${title}</h1><p>This stands in for GitHub.</p>${content}</main></html>`;
  return { status: 200, body: Buffer.from(String(text)), headers: { "content-type": "text/html; charset=utf-8" } };
}

/** The sandbox has one App, which takes on the manifest's permissions and webhook, and starts out uninstalled. */
function registerApp(hub: Hub, url: URL, form: URLSearchParams): Reply | Promise<Reply> {
  const text = form.get("manifest") ?? "null";
  const parsed = Manifest.safeParse(JSON.parse(text));
  if (!parsed.success) throw new Refusal(422, `Invalid GitHub App configuration: ${z.prettifyError(parsed.error)}`);
  if (!form.has("confirmed")) {
    const fields = html`<input type="hidden" name="manifest" value="${text}"><button name="confirmed">Create GitHub App</button>`;
    return page(`Create ${parsed.data.name ?? "an App"}`, html`<form method="post">${fields}</form>`);
  }
  hub.app.grants = { metadata: "read", ...parsed.data.default_permissions };
  hub.webhooks.url = parsed.data.hook_attributes.url;
  hub.awaitsInstallation = true;
  const code = randomBytes(20).toString("hex");
  unconverted.set(hub, code);
  const answer = new URLSearchParams({ code, state: url.searchParams.get("state") ?? "" });
  return { status: 302, headers: { location: `${parsed.data.redirect_url}?${answer}` } };
}

function install(hub: Hub): void {
  hub.awaitsInstallation = false;
  hub.webhooks.publish("installation", {
    action: "created",
    installation: installationShape(hub),
    repositories: Array.from(hub.repos.values(), ({ id, name, fullName, settings }) => ({
      id,
      node_id: nodeId("R", id),
      name,
      full_name: fullName,
      private: settings.private,
    })),
    sender: userShape(hub, admin(hub)),
  });
}

function newFile(hub: Hub, url: URL, form: URLSearchParams | undefined): Promise<Reply> {
  const [, owner = "", name = "", branch = ""] = NEW_FILE.exec(url.pathname) ?? [];
  const repo = findRepo(hub, owner, name);
  const parent = found(repo.git.tip(branch));
  const path = url.searchParams.get("filename") ?? "";
  const text = url.searchParams.get("value") ?? "";
  if (!isValidPath(path) || repo.git.entry(parent, path))
    throw new Refusal(422, "That name is taken, or is not valid.");
  if (!form) return page(path, html`<pre>${text}</pre><form method="post"><button>Commit changes</button></form>`);
  const { objects } = repo.git;
  const edit = { path, mode: "100644", sha: objects.write("blob", Buffer.from(text)) };
  const tree = editTree(objects, objects.commit(parent).tree, [edit]);
  const after = signedCommit(repo, { tree, parents: [parent], message: `Create ${path}`, author: admin(hub) });
  writeRef(repo, { ref: `refs/heads/${branch}`, after, actor: admin(hub) });
  return page(`${path} is committed`, html``);
}

export const registrationRoutes = [
  route("POST /app-manifests/{code}/conversions", async ({ hub, param }) => {
    if (unconverted.get(hub) !== param("code")) throw new Refusal(404, "Not Found");
    unconverted.delete(hub);
    return created({
      ...appShape(hub, hub.app),
      client_id: OAUTH_CLIENT.id,
      client_secret: OAUTH_CLIENT.secret,
      webhook_secret: hub.webhooks.secret,
      pem: (await keyPair("app")).privateKey.export({ type: "pkcs1", format: "pem" }),
    });
  }),
];
