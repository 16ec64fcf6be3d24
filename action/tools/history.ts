import { z } from "zod";
import { untrusted } from "../prompt/prompt.ts";
import type { Repository } from "../workspace/checkout.ts";
import { defineTool, type Tool } from "./tool.ts";

const MOST_COMMITS = 50;
const SHOWN_CHARACTERS = 50_000;

/** Git's history, for an agent that has no shell. */
export function historyTools({ inHistory, sha }: Repository): Tool[] {
  const git = async (args: string[]) => {
    const output = String(await inHistory(args)) || "Nothing matches.";
    const rest = output.length > SHOWN_CHARACTERS ? "\n\nThe rest is left out. Narrow it down to see more." : "";
    return untrusted(output.slice(0, SHOWN_CHARACTERS)) + rest;
  };
  const path = z.string().min(1).describe("A file or folder, from the repository's root");
  const only = (given?: string) => ["--", ...(given ? [given] : [])];
  return [
    defineTool({
      name: "git_log",
      description: `Lists the latest ${MOST_COMMITS} commits, with their messages and files.`,
      input: z.object({
        path: path.optional(),
        text: z.string().min(1).optional().describe("Only commits that added or removed this exact text"),
      }),
      call: ({ path, text }) =>
        git([
          "log",
          `--max-count=${MOST_COMMITS}`,
          "--name-status",
          ...(text ? [`-S${text}`] : []),
          sha,
          ...only(path),
        ]),
    }),
    defineTool({
      name: "git_show",
      description: "Shows one commit's message and diff.",
      input: z.object({ commit: z.string().regex(/^[0-9a-f]{4,40}$/), path: path.optional() }),
      call: ({ commit, path }) => git(["show", commit, ...only(path)]),
    }),
    defineTool({
      name: "git_blame",
      description: "Shows which commit last changed each line of a file.",
      input: z.object({ path, from: z.int().min(1).default(1), lines: z.int().min(1).default(300) }),
      call: ({ path, from, lines }) => git(["blame", `-L${from},+${lines}`, sha, "--", path]),
    }),
  ];
}
