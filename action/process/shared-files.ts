import { constants, existsSync } from "node:fs";
import { mkdir, open, readlink, realpath, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { RunFailure } from "../failure.ts";
import { confinement } from "./confine.ts";

// For files in folders that confined code can write to. A link there must not make the action read or write for it.

function requireInside(file: string, real: string): void {
  if (confinement()?.canWrite(real) === false)
    throw new RunFailure("agent", `${file} leads out of the confinement through a link, so Legion left it alone.`);
}

export async function readShared(file: string): Promise<string> {
  // Opening a named pipe would otherwise wait for ever.
  const handle = await open(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    if (confinement()) requireInside(file, await readlink(`/proc/self/fd/${handle.fd}`));
    return await handle.readFile("utf8");
  } finally {
    await handle.close();
  }
}

/** Replaces whatever is there, and makes the folders above it. */
export async function writeShared(file: string, content: string): Promise<void> {
  let existing = dirname(file);
  while (!existsSync(existing)) existing = dirname(existing);
  requireInside(file, await realpath(existing));
  await mkdir(dirname(file), { recursive: true });
  await rm(file, { force: true, recursive: true });
  await writeFile(file, content, { flag: "wx" });
}
