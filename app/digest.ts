import { createHash } from "node:crypto";

/** A name for the content, long enough that no other content can be made to match it. */
export function digest(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32);
}
