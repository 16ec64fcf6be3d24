import { readFile, realpath, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { z } from "zod";
import type { Repository } from "../workspace/checkout.ts";
import { defineTool, type Tool } from "./tool.ts";

const LARGEST_BYTES = 32 * 1024 * 1024;
const SHOWN_CHARACTERS = 30_000;

/** Reading and searching, for a CLI whose only other way to a file is a shell. `readable` are folders beside the workspace. */
export function fileTools({ workspace, inWorkspace }: Repository, readable: string[]): Tool[] {
  async function textOf(path: string): Promise<string> {
    const [file = "", ...folders] = await Promise.all(
      [resolve(workspace, path), workspace, ...readable].map((one) => realpath(one).catch(() => "")),
    );
    const isInside = folders.some((folder) => folder && file.startsWith(join(folder, "/")));
    const found = isInside ? await stat(file) : undefined;
    if (!found?.isFile()) throw new Error(`${path} is no file in the workspace or the folders given to you.`);
    if (found.size > LARGEST_BYTES) throw new Error(`${path} is too large to read.`);
    return readFile(file, "utf8");
  }
  const under = z.string().default(".").describe("A folder, a file or a pattern such as src/*.ts, from the root");
  return [
    defineTool({
      name: "read_file",
      description: "Reads a text file, with line numbers.",
      input: z.object({ path: z.string().min(1), from_line: z.int().min(1).default(1) }),
      async call({ path, from_line }) {
        const lines = (await textOf(path)).split("\n");
        let shown = "";
        for (let line = from_line; line <= lines.length; line++) {
          if (shown.length > SHOWN_CHARACTERS) return `${shown}[Go on with from_line ${line}, of ${lines.length}.]`;
          shown += `${line}\t${lines[line - 1]}\n`;
        }
        return shown || `The file has ${lines.length} lines.`;
      },
    }),
    defineTool({
      name: "grep_search",
      description: "Finds the lines of the repository's files that match an extended regular expression.",
      input: z.object({ pattern: z.string().min(1), path: under }),
      call: ({ pattern, path }) =>
        inWorkspace(["grep", "--untracked", "-nIE", "-e", pattern, "--", path]).then(String, (error) => {
          // With no match, git fails and says nothing.
          if (/Command failed/.test(error.message)) return "Nothing matches.";
          throw error;
        }),
    }),
    defineTool({
      name: "glob",
      description: "Lists the repository's files.",
      input: z.object({ path: under }),
      call: async ({ path }) =>
        String(await inWorkspace(["ls-files", "--cached", "--others", "--exclude-standard", "--", path])) ||
        "Nothing matches.",
    }),
  ];
}
