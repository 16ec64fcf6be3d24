import { z } from "zod";
import { Accounts } from "./accounts.ts";
import { AssignedCodebase } from "./codebase.ts";
import { AssignedConfinement } from "./confinement.ts";
import { Conversation } from "./conversation.ts";
import { Host } from "./providers.ts";
import { ROLES } from "./results.ts";
import { TeamServer } from "./team-servers.ts";
import { AssignedWatchdogSettings } from "./watchdog.ts";

const Sha = z.string().regex(/^[0-9a-f]{40}$/);

export const Agent = z.object({
  name: z.string(),
  cli: z.enum(["claude", "codex", "opencode", "gemini", "command"]),
  family: z.string(),
  model: z.string().optional(),
  run: z.string().optional(),
  base_url: z.string().optional(),
  /** The server at `base_url` is sent no key. */
  keyless: z.boolean().optional(),
  provider: Host.optional(),
  /** Holds the account with the agent's own provider, if the config has one. */
  accounts: Accounts.optional(),
  effort: z.enum(["low", "medium", "high", "xhigh", "max"]).optional(),
});
export type Agent = z.infer<typeof Agent>;

/** A command, or one that runs in a folder of a monorepo, and only for work that touches these paths. */
export const ScopedCommand = z.union([
  z.string(),
  z.object({ run: z.string(), paths: z.array(z.string()).optional(), directory: z.string().optional() }),
]);
export type ScopedCommand = z.infer<typeof ScopedCommand>;

const Rate = z.number().min(0);

/** Dollars per million tokens, and how many tokens the model's context holds. */
export const Price = z.object({
  input: Rate,
  output: Rate,
  cache_read: Rate.optional(),
  cache_write: Rate.optional(),
  context: z.int().positive().optional(),
});
export type Price = z.infer<typeof Price>;

const Line = z.string().trim().min(1);

/** The config's `e2e` key: how to start the application under test, and the browser to test it with. */
export const E2eSettings = z.object({
  start: Line.optional(),
  stop: Line.optional(),
  url: z.url({ protocol: /^https?$/ }).optional(),
  ready: Line.optional(),
  start_seconds: z.number().positive().default(60),
  command_seconds: z.number().positive().default(120),
  browser: z.union([z.boolean(), Line]).optional(),
  browser_sandbox: z.boolean().default(true),
});
export type E2eSettings = z.infer<typeof E2eSettings>;

/** One run's work, as the App hands it to a job. */
export const Assignment = z.object({
  run: z.string(),
  step: z.string(),
  role: z.enum(ROLES),
  /** Absent for the `prover`, which involves no model. */
  agent: Agent.optional(),
  /** Untrusted, as are `handoffs` and `feedback`. */
  issue: z.object({ key: z.string(), title: z.string(), body: z.string(), url: z.string() }),
  /** What people have written around the issue and its pull request. */
  conversation: Conversation.optional(),
  /** Earlier results by name, such as `requirements` and `plan`. */
  handoffs: z.record(z.string(), z.unknown()),
  /** Why the work came back. Empty on a first try. */
  feedback: z.array(z.string()),
  /** What a reviewer concentrates on. */
  focus: z.string().optional(),
  checkout: z.object({
    /** What the workspace holds. */
    sha: Sha,
    /** The tip of the default branch: the only source of skills, instructions and agent programs. */
    trusted: Sha,
    /** The tip of the branch that the work lands on, which diffs are against. Absent, it is `trusted`. */
    base: Sha.optional(),
    /** For a mediator: a commit to merge into the workspace, conflict markers and all. The change is still against `sha`. */
    merge: Sha.optional(),
    /** The App understands a change that is marked `incoming`. */
    takes_incoming: z.boolean().optional(),
  }),
  /** Whether the workspace's changes are handed back. */
  writes: z.boolean(),
  /** Absent when the run must execute none of the repository's code. */
  setup: z
    .object({ commands: z.array(ScopedCommand), env: z.record(z.string(), z.string()), secrets: z.array(z.string()) })
    .optional(),
  /** The code is a stranger's, and none of it may run unconfined. */
  secretless: z.boolean().optional(),
  /** Seen by both `setup` and the agent. */
  env: z.record(z.string(), z.string()),
  /** With it, the run is confined or fails. */
  confinement: AssignedConfinement.optional(),
  timeout_minutes: z.number(),
  /** The step's own settings, from the config. Trusted. */
  brief: z.record(z.string(), z.unknown()).default({}),
  /** Skills to load beside the role's own. */
  skills: z.array(z.string()).default([]),
  /** The files that the plan or the requirements expect to change. Empty when unknown. */
  planned: z.array(z.string()).default([]),
  /** The earlier run whose session this one continues. */
  resume: z.string().optional(),
  /** The task's earlier runs, for the agent's tools. Empty for a role that must judge unswayed. */
  earlier: z
    .array(z.object({ run: z.string(), step: z.string(), role: z.enum(ROLES), agent: Agent, result: z.unknown() }))
    .default([]),
  /** Who answers questions, who explores for this agent, and who takes over if it gets stuck. */
  helpers: z.object({ oracle: Agent, explorer: Agent, stronger: Agent }).partial().default({}),
  /** The team's own MCP servers for this role, by name. */
  mcp_servers: z.record(z.string(), TeamServer).optional(),
  /** What to run on the changed files before handing over. With `fixers` absent, the repository's pre-commit hooks. */
  tidy: z.object({ fixers: z.array(ScopedCommand).optional() }).optional(),
  watchdog: AssignedWatchdogSettings.prefault({}),
  e2e: E2eSettings.prefault({}),
  /** Without it, the run has no index, no impact analysis and no lessons. */
  codebase: AssignedCodebase.optional(),
  /** By model name. `unknown` is for a model that neither this nor the price table has. */
  prices: z.record(z.string(), Price).default({}),
  /** How long the job may wait for its next assignment. */
  idle_seconds: z.number().default(0),
});
export type Assignment = z.infer<typeof Assignment>;

export const callsTools = ({ agent, helpers }: Assignment): boolean =>
  [agent, helpers.stronger].some((one) => one && one.cli !== "command");
