import { z } from "zod";
import { defineTool, type Tool } from "../tools/tool.ts";
import { DEFAULT_LIMIT, QUERIES, type QueryName, type Question } from "./answers.ts";
import type { CodebaseIndex } from "./model.ts";

const files = z
  .array(z.string().min(1).max(500))
  .min(1)
  .max(100)
  .describe("Files or folders, from the repository's root");
const depth = z.int().min(1).max(10).optional().describe("How many imports to follow (default 1)");
const limit = z.int().min(1).max(200).optional().describe(`The most results to give (default ${DEFAULT_LIMIT})`);
const symbol = z.string().min(1).max(200).describe("A top-level name, such as a function or a class");

/** `current` is asked on every call, so that it can bring the index up to date with the agent's edits. */
export function codebaseTools(current: () => CodebaseIndex | Promise<CodebaseIndex>): Tool[] {
  const tool = (query: QueryName, description: string, input: z.ZodObject) =>
    defineTool({
      name: `codebase_${query}`,
      description,
      input,
      call: async (question: Question) => QUERIES[query](await current(), question).text,
    });
  const about = z.object({ files, limit });
  return [
    tool(
      "dependants",
      "The files that import these, also through re-exports, and the names that they use. Ask before you change an interface.",
      about.extend({ depth }),
    ),
    tool(
      "dependencies",
      "The files of this repository that these import, and the names that they take.",
      about.extend({ depth }),
    ),
    tool("tests", "The test files that cover these files, nearest first. Ask to learn what to run.", about),
    tool(
      "api",
      "The public names of these files with signatures and lines, the most used first. Cheaper than reading them.",
      about,
    ),
    tool(
      "users",
      "The files that use a top-level symbol, under any alias. Give `files` to say which file's symbol you mean.",
      z.object({ symbol, files: files.optional(), limit }),
    ),
    tool("hotspots", "The files that recent commits changed most often.", z.object({ limit })),
    tool(
      "companions",
      "The files that tend to change in the same commits as these. Works for any kind of file.",
      about,
    ),
    tool(
      "impact",
      "What a change to exactly these files may overlook: dependants, tests, companions and hotspots.",
      about,
    ),
  ];
}
