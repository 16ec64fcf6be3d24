import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { RunFailure } from "../failure.ts";
import type { Repository } from "./checkout.ts";
import { type Difference, fields } from "./git.ts";

const POINTER = "version https://git-lfs.github.com/spec/v1\n";
/** Git LFS takes no longer file for a pointer. */
const POINTER_BYTES = 1024;

/**
 * A person's git passes a file with a `filter` attribute through a program, which Legion does not have. Such a file is
 * refused, not committed raw, unless it is in Git LFS already: one that was fetched or moved becomes its pointer.
 */
export async function applyFilters(repository: Repository, entries: Difference[]): Promise<Difference[]> {
  const files = entries.filter(({ mode, object, before }) => mode.startsWith("100") && object !== before.object);
  if (files.length === 0) return entries;
  const paths = files.map(({ path }) => `${path}\0`).join("");
  const answers = fields(await repository.inWorkspace(["check-attr", "-z", "--stdin", "filter"], paths));
  const pointers = new Map<string, string>();
  let held: string | undefined;
  for (const [index, { path }] of files.entries()) {
    const filter = answers[index * 3 + 2] ?? "";
    if (["unspecified", "unset", "set"].includes(filter)) continue;
    if (filter !== "lfs")
      throw refusal(`${path} has the attribute filter=${filter}, and Legion cannot run that filter.`);
    const pointer = await pointerOf(join(repository.workspace, path));
    const object = String(await repository.inHistory(["hash-object", "-w", "--stdin"], pointer)).trim();
    held ??= String(await repository.inHistory(["ls-tree", "-r", repository.sha]));
    if (pointer && !held.includes(` ${object}\t`))
      throw refusal(`${path} belongs in Git LFS (filter=lfs), and Legion cannot upload to it.`);
    pointers.set(path, object);
  }
  return entries
    .map((entry) => ({ ...entry, object: pointers.get(entry.path) ?? entry.object }))
    .filter(({ mode, object, before }) => mode !== before.mode || object !== before.object);
}

function refusal(cause: string): RunFailure {
  return new RunFailure("change", `${cause} Do the work without it, or escalate, so that a person commits that file.`);
}

/** What `git lfs clean` makes of a file. An empty one, or a pointer, stays as it is. */
async function pointerOf(file: string): Promise<string> {
  const hash = createHash("sha256");
  let [size, text] = [0, ""];
  for await (const chunk of createReadStream(file)) {
    hash.update(chunk);
    size += chunk.length;
    if (size < POINTER_BYTES) text += chunk;
  }
  if (size === 0 || (size < POINTER_BYTES && text.startsWith(POINTER))) return text;
  return `${POINTER}oid sha256:${hash.digest("hex")}\nsize ${size}\n`;
}
