import { readdir, realpath, stat } from "node:fs/promises";
import { join, relative } from "node:path";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { z } from "zod";
import { readShared, writeShared } from "../process/shared-files.ts";
import type { Driver } from "./driver.ts";

const LARGEST = 128 * 1024 * 1024;

/** It goes on a command line. */
export const SessionId = z.string().regex(/^\w[\w-]{0,99}$/);

const Saved = z.object({ cli: z.string(), id: SessionId, files: z.record(z.string(), z.string()) });

export async function writeFiles(folder: string, files: Record<string, string>): Promise<void> {
  for (const [path, content] of Object.entries(files)) await writeShared(join(folder, path), content);
}

export async function packTranscripts(driver: Driver, home: string, id: string): Promise<Buffer | undefined> {
  const root = join(await realpath(home), driver.transcripts.folder);
  const files: Record<string, string> = {};
  let bytes = 0;
  for (const entry of await readdir(root, { recursive: true, withFileTypes: true }).catch(() => [])) {
    const file = join(entry.parentPath, entry.name);
    const path = relative(root, file);
    // The agent can write here, and a link would have this process read for it.
    if (!entry.isFile() || !driver.transcripts.pattern.test(path) || (await realpath(file)) !== file) continue;
    bytes += (await stat(file)).size;
    if (bytes > LARGEST) return undefined;
    files[path] = await readShared(file);
  }
  return bytes ? promisify(gzip)(JSON.stringify({ cli: driver.cli.program, id, files })) : undefined;
}

/** Returns the conversation's id. An agent had a hand in what was saved, so only transcripts are written back. */
export async function unpackTranscripts(driver: Driver, home: string, packed: Buffer): Promise<string | undefined> {
  const text = await promisify(gunzip)(packed, { maxOutputLength: 2 * LARGEST });
  const { cli, id, files } = Saved.parse(JSON.parse(String(text)));
  const { folder, pattern } = driver.transcripts;
  const fits = (path: string) => pattern.test(path) && !path.split("/").includes("..");
  if (cli !== driver.cli.program || !Object.keys(files).every(fits)) return undefined;
  if (!Object.values(files).some((content) => content.includes(id))) return undefined;
  await writeFiles(join(home, folder), files);
  return id;
}
