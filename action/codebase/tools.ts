import { z } from "zod";
import { defineTool, type Tool } from "../tools/tool.ts";
import type { Parts } from "./analysis.ts";
import { DEFAULT_LIMIT, QUERIES, type QueryName, type Question } from "./answers.ts";
import type { Git } from "./git.ts";
import type { CodebaseIndex } from "./model.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Diff } from "./symbols/changes.ts";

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

/** What the deeper tools read. Each is asked on every call. */
export interface Deep {
  parts: Parts & { traces: boolean; coverage: boolean };
  workspace: string;
  history: { git: Git; revision: string };
  snapshot(): Promise<Snapshot>;
  /** From where the work left its base to the files as they are. */
  diff(): Promise<Diff>;
}

const deeply = () => import("./deep-answers.ts");
const member = symbol.describe("A function, a type or a method, such as `Cart.total`");

/** The tools that parse files when they are called, as far as they are switched on. */
export function deepTools({ parts, workspace, history, snapshot, diff }: Deep): Tool[] {
  const analysis = () => import("./analysis.ts");
  const tools: [boolean, Tool][] = [
    [
      parts.symbols,
      defineTool({
        name: "codebase_callers",
        description:
          "Each line that calls or names a function, a type or a method. Tests come last. Give `files` to say which file's you mean.",
        input: z.object({ symbol: member, files: files.optional(), limit }),
        call: async (question) => (await deeply()).callersAnswer(await snapshot(), question).text,
      }),
    ],
    [
      parts.symbols,
      defineTool({
        name: "codebase_diff",
        description:
          "The symbols that the work so far has changed, their callers and tests, and the calls that no longer fit. Ask before you hand over.",
        input: z.object({}),
        call: async () => (await deeply()).impactText(await (await analysis()).analyseDiff(await diff(), parts)),
      }),
    ],
    [
      parts.traces,
      defineTool({
        name: "codebase_trace",
        description:
          "Finds a stack trace's frames in this repository, with their tests and last changes, even if it came from an older, deployed copy.",
        input: z.object({ log: z.string().min(1).max(200_000).describe("The trace, as it was printed") }),
        call: async ({ log }) => (await (await deeply()).traceAnswer(await snapshot(), log, history)).text,
      }),
    ],
    [
      parts.coverage,
      defineTool({
        name: "codebase_coverage",
        description:
          "Reads a coverage report (LCOV, Cobertura, JaCoCo, Go, or coverage.py's JSON): the lines that never ran, and which tests ran a file or a symbol.",
        input: z.object({
          report: z.string().min(1).max(500).describe("From the repository's root"),
          ...{ files: files.optional(), symbol: member.optional(), limit },
        }),
        async call({ report, ...question }) {
          const now = await snapshot();
          const { measured, problem } = await (await import("./measured.ts")).readMeasured(
            now.index,
            report,
            workspace,
          );
          return problem ? `${report} ${problem}.` : (await deeply()).coverageAnswer(now, measured, question).text;
        },
      }),
    ],
    [
      parts.contracts,
      defineTool({
        name: "codebase_contracts",
        description:
          "The OpenAPI, protobuf and GraphQL operations that these files define, serve or call, or all of them, each with both sides.",
        input: z.object({ files: files.optional(), limit }),
        call: async (question) => (await (await deeply()).contractsAnswer(await snapshot(), question)).text,
      }),
    ],
  ];
  return tools.flatMap(([isOn, tool]) => (isOn ? tool : []));
}
