import { gunzipSync, gzipSync } from "node:zlib";
import type { CodebaseIndex, Source } from "./model.ts";

/** Raise the number whenever a parser would say something else about the same content. */
const FORMAT = "legion-index 2\n";
const LARGEST_BYTES = 500 * 1024 * 1024;

type Stored = Omit<CodebaseIndex, "sources"> & { sources: [string, Source][] };

export function serialiseIndex(index: CodebaseIndex): Buffer {
  const stored: Stored = { ...index, sources: [...index.sources] };
  // Escaped to ASCII, the text takes half the memory and parses faster.
  const json = JSON.stringify(stored).replace(
    /[\x7f-\uffff]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return gzipSync(Buffer.from(FORMAT + json, "latin1"), { level: 1, chunkSize: 1 << 20 });
}

/**
 * Undefined if the bytes are damaged, which gzip's checksum shows, or of another format.
 * What they say about each file is believed, so they must come from a place that no agent can write.
 */
export function deserialiseIndex(bytes: Buffer): CodebaseIndex | undefined {
  try {
    const text = gunzipSync(bytes, { maxOutputLength: LARGEST_BYTES, chunkSize: 1 << 20 }).toString("latin1");
    if (!text.startsWith(FORMAT)) return undefined;
    const stored: Stored = JSON.parse(text.slice(FORMAT.length));
    return { ...stored, sources: new Map(stored.sources) };
  } catch {
    return undefined;
  }
}
