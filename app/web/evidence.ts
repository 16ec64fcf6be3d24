import { isUtf8 } from "node:buffer";
import { HttpError } from "../runtime/http.ts";
import { blobKey } from "../store/blobs.ts";
import type { Db } from "../store/schema.ts";
import type { Viewer } from "./auth/viewers.ts";
import { PRIVATE } from "./respond.ts";

/** Formats that cannot hold a script, by their first bytes in hex. SVG is not among them. */
const PICTURES = Object.entries({
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
});

/** A worker chose the name and the bytes, so the name has no say in how they are served. */
export function typeOf(bytes: Buffer): string {
  const start = bytes.subarray(0, 12).toString("hex");
  const picture = PICTURES.find(([, signature]) => signature.test(start))?.[0];
  return picture ?? (isUtf8(bytes) && !bytes.includes(0) ? "text/plain; charset=utf-8" : "application/octet-stream");
}

export function evidencePath(run: string, name: string): string {
  return `/evidence/${run}/${encodeURIComponent(name)}`;
}

/** `path` is `<run id>/<name>`. */
export async function serveEvidence(db: Db, { viewer, path }: { viewer: Viewer; path: string }): Promise<Response> {
  const [run = "", ...name] = path.split("/");
  const named = db.selectFrom("blobs").where("key", "=", blobKey.evidence(run, name.join("/")));
  const blob = await named.select(["repo_id", "base64"]).executeTakeFirst();
  if (!blob || !viewer.repos.has(blob.repo_id))
    throw new HttpError(404, "That evidence has expired, never existed, or is of a repository that you cannot read.");
  const bytes = Buffer.from(blob.base64, "base64");
  const type = typeOf(bytes);
  const headers = {
    ...PRIVATE,
    "content-type": type,
    "content-security-policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    // Left to itself, a browser would name the download as the worker did, `.html` or `.exe` included.
    "content-disposition": type === "application/octet-stream" ? 'attachment; filename="evidence.bin"' : "inline",
  };
  return new Response(bytes, { headers });
}
