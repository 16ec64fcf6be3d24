import { z } from "zod";
import { E2eSettings, Price } from "../../action/protocol/assignment.ts";
import { CodebaseSettings, LESSONS_FOLDER } from "../../action/protocol/codebase.ts";
import { ConfinementSettings } from "../../action/protocol/confinement.ts";
import { ROLES, type Role } from "../../action/protocol/results.ts";
import { WatchdogSettings } from "../../action/protocol/watchdog.ts";
import { nearest } from "../text/words.ts";
import { AgentConfig, checkAccounts, ProvidersConfig } from "./agent-config.ts";
import { Expression } from "./expression.ts";

export const Text = z.string().trim().min(1);

export const Folder = Text.regex(/^(?![/~])(?!(.*\/)?\.\.(\/|$))/, "must be a folder inside the repository");

const Judge = z.preprocess(
  (entry) => (typeof entry === "string" ? { agent: entry } : entry),
  z.strictObject({ agent: Text.optional(), focus: Text.default("general") }),
);

const agentByRole = Object.fromEntries(
  ROLES.filter((role) => role !== "prover").map((role) => [role, Text.optional()]),
) as Record<Role, z.ZodOptional<typeof Text>>;

const Panel = z.array(Judge).min(1).max(10).optional();

const AGENT_KEYS = {
  agents: z.record(Text, AgentConfig).default({}),
  providers: ProvidersConfig.prefault({}),
  roles: z.strictObject({ default: Text.optional(), ...agentByRole, reviewers: Panel, critics: Panel }).prefault({}),
  tiers: z.strictObject({ cheap: Text, standard: Text, strongest: Text }).partial().prefault({}),
};

export function checkAgentNames(config: z.infer<z.ZodObject<typeof AGENT_KEYS>>, context: z.RefinementCtx): void {
  checkAccounts(config, context);
  const uses = (["roles", "tiers"] as const).flatMap((section) =>
    Object.entries(config[section]).flatMap(([key, value]) =>
      Array.isArray(value)
        ? value.map(({ agent }, index) => ({ name: agent, path: [section, key, index] }))
        : [{ name: value, path: [section, key] }],
    ),
  );
  for (const { name, path } of uses) {
    const message = unknownAgent(name, Object.keys(config.agents));
    if (message) context.addIssue({ code: "custom", path, message });
  }
}

export function unknownAgent(name: string | undefined, agents: string[]): string | undefined {
  if (name === undefined || agents.includes(name)) return undefined;
  return `There is no agent \`${name}\` under \`agents\`.${nearest(name, agents)}`;
}

const LIMIT_KEYS = {
  limits: z
    .strictObject({
      workers: z.int().min(1).max(500).default(10),
      run_minutes: z.number().positive().max(340).default(60),
      max_dollars_per_run: z.number().positive().default(10),
      max_dollars_per_hour: z.number().positive().default(20),
      max_dollars_per_issue: z.number().positive().default(25),
      max_dollars_per_day: z.number().positive().default(200),
      max_dollars_per_month: z.number().positive().default(2000),
      dollars_per_runner_minute: z.number().min(0).default(0.008),
      worker_idle_retire_seconds: z.number().min(0).default(1800),
    })
    .prefault({}),
  prices: z.record(Text, z.strictObject(Price.shape)).default({}),
  approvals: z
    .strictObject({
      allowed: z.array(Text).min(1).optional(),
      own_requests: z.boolean().default(true),
      ask: z.array(Text).optional(),
      remind_after_hours: z.number().min(0).default(24),
    })
    .prefault({}),
};

const VariableName = z.string().regex(/^[A-Za-z_]\w*$/, "must be letters, digits and underscores");
const Variables = z.record(VariableName, z.union([z.string(), z.number(), z.boolean()]).transform(String));

const Commands = z.array(
  z.union([Text, z.strictObject({ run: Text, paths: z.array(Text).optional(), directory: Folder.optional() })]),
);

const WORKER_KEYS = {
  setup: Commands.default([]),
  setup_env: Variables.default({}),
  setup_secrets: z.array(VariableName).default([]),
  env: Variables.default({}),
  /** `true` stands for the repository's pre-commit hooks. */
  tidy: z.union([z.boolean(), Commands]).default(true),
  watchdog: WatchdogSettings.prefault({}),
  // A bare `confinement:` must not be dropped, as other empty sections are.
  confinement: z.preprocess((given) => given ?? {}, z.strictObject(ConfinementSettings.shape)).optional(),
};

const LessonsFolder = Text.regex(
  /^(?:\.\/)?(?!\.git(?:hub)?(?:\/|$))\.?\w[\w .-]*(?:\/\.?\w[\w .-]*)*\/?$/,
  "must be a folder inside the repository and outside .github, such as notes/lessons",
).overwrite((folder) => folder.replace(/^\.\/|\/$/g, ""));

const CODEBASE_KEYS = {
  codebase: z
    .strictObject({ ...CodebaseSettings.shape, lessons_folder: LessonsFolder.default(LESSONS_FOLDER) })
    .prefault({}),
};

const E2E_KEYS = {
  e2e: z
    .strictObject(E2eSettings.shape)
    .superRefine(({ start, stop, url, ready }, context) => {
      const problem = (key: string, message: string) => context.addIssue({ code: "custom", path: [key], message });
      if (start && !url && !ready) problem("start", "`start` needs `url` or `ready`, to tell when it has started.");
      if (stop && !start) problem("stop", "`stop` needs `start`. Legion stops only what it started.");
    })
    .prefault({}),
};

const PipelineEntry = z.union([Text, z.record(z.string(), z.unknown())]);
export type PipelineEntry = z.infer<typeof PipelineEntry>;

export const Pipeline = z.array(PipelineEntry).min(1);

const ROUTING_KEYS = {
  capabilities: z.array(Text).default(["testing-e2e"]),
  runner: Text.default("ubuntu-latest"),
  runners: z
    .array(
      z.strictObject({
        label: Text,
        if: Expression.default("true"),
        fallback: z.boolean().default(false),
        wait_minutes: z.number().positive().max(30).default(5),
      }),
    )
    .default([]),
};

/** The keys that hold whatever the features are. `pipeline` gets its default with the steps. */
export const CORE_KEYS = {
  ...AGENT_KEYS,
  pipeline: Pipeline,
  ...ROUTING_KEYS,
  ...WORKER_KEYS,
  branch_prefix: z
    .string()
    .regex(/^(?![/-])(?!.*\/\/)[\w/-]*$/, "must be letters, digits, dashes and slashes")
    .max(40)
    .default("legion/"),
  ...E2E_KEYS,
  ...CODEBASE_KEYS,
  ...LIMIT_KEYS,
};

export type ValuesOf<Keys extends z.ZodRawShape> = z.infer<z.ZodObject<Keys>>;

/** `.github/legion.yml`. Each feature adds its own keys. */
export interface Config extends ValuesOf<typeof CORE_KEYS> {}
