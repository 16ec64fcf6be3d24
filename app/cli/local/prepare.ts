import { stringify } from "yaml";
import { z } from "zod";
import { PROVIDER_KEYS, providersWithKeys } from "../../../action/protocol/providers.ts";
import { parseConfig } from "../../config/schema.ts";
import type { Config } from "../../engine/config.ts";
import { castingProblem, stagesOf } from "../../engine/stages.ts";
import { UserError } from "../../errors.ts";
import { configuredChecks, countsAs } from "../../features/checks/required.ts";
import { FEATURES } from "../../features.ts";
import { type ConfigFile, keysSetIn, listErrors, USUAL_CONFIG } from "../config-file.ts";
import { plainText } from "../plain-text.ts";
import { confineIfAble } from "./confine.ts";
import { type Probe, usualCommands } from "./python-checks.ts";

/** What the sandbox needs beside the repository. */
export interface Preparation {
  /** Replaces the repository's config. */
  config?: string;
  checks: Record<string, string>;
  secrets: Record<string, string>;
  /** What would keep a task from being merged, each with its remedy. */
  obstacles: string[];
  /** What agents and checks can reach on this machine. */
  caution: string;
}

interface PrepareOptions {
  file: ConfigFile | undefined;
  checks: Record<string, string>;
  /** Whether the sandbox runs the checks. */
  ci: boolean;
  usesPython: boolean;
  probe: Probe;
}

const KEYS_HINT = "In the sandbox, model keys come from your environment.";

export class InvalidConfig extends UserError {}

export async function prepare({ file, checks: given, ci, usesPython, probe }: PrepareOptions): Promise<Preparation> {
  const original = file ?? { name: USUAL_CONFIG, text: "" };
  // The file as written is judged first, so that errors carry its own line numbers.
  validate(original);
  const required = requireByDefault(original.text, Object.keys(given));
  const proving = usesPython ? required : proveByDefault(required, given);
  const config = validate({ name: "--check", text: proving });
  const { text, caution } = await confineIfAble(proving, config);

  const isGiven = (required: string) => Object.keys(given).some((name) => countsAs(required, name));
  const uncovered = ci ? requiredChecks(config).filter((name) => !isGiven(name)) : [];
  const usual = await usualCommands(uncovered, probe);
  const unrunnable = uncovered.filter((name) => !Object.hasOwn(usual, name));
  const unset = config.setup_secrets.filter((name) => !process.env[name]);
  const forFeatures = FEATURES.flatMap((feature) => feature.secretsIn?.(config) ?? []);
  const casting = castingProblem(config, FEATURES, providersWithKeys(process.env));

  return {
    config: file || text ? text : undefined,
    caution,
    checks: ci ? { ...given, ...usual } : {},
    secrets: fromEnvironment([...Object.values(PROVIDER_KEYS), ...config.setup_secrets, ...forFeatures]),
    obstacles: [
      ...(casting ? [plainText(casting), KEYS_HINT] : []),
      ...unset.map((name) => `setup_secrets names ${name}, which is not set. Export it in this shell.`),
      ...forFeatures.flatMap((name) =>
        process.env[name] ? [] : `The config names the secret ${name}, which is not set. Export it in this shell.`,
      ),
      ...unrunnable.map((name) => `Nothing here can run the required check ${name}. Give --check "${name}=COMMAND".`),
    ],
  };
}

export function validate({ name, text }: ConfigFile): Config {
  const parsed = parseConfig(text, FEATURES);
  if (parsed.ok) return parsed.config;
  throw new InvalidConfig(`The config is invalid.\n${listErrors(name, parsed.errors)}`);
}

/** Makes these checks the required ones, unless the config names its own. */
function requireByDefault(text: string, names: string[]): string {
  const keys = keysSetIn(text);
  const checks = z.record(z.string(), z.unknown()).safeParse(keys.checks).data;
  if (names.length === 0 || checks?.required) return text;
  return stringify({ ...keys, checks: { ...checks, required: names } });
}

/** Has the check named `test` prove the new tests, unless the config says how to run them. */
function proveByDefault(text: string, checks: Record<string, string>): string {
  const keys = keysSetIn(text);
  const tdd = z.record(z.string(), z.unknown()).safeParse(keys.tdd).data;
  const command = checks.test ?? checks.tests;
  if (!command || tdd?.command || tdd?.projects) return text;
  // Test files are appended to the command. A check takes none, so they go to a shell that ignores them.
  return stringify({ ...keys, tdd: { ...tdd, command: `sh -c '${command.replaceAll("'", "'\\''")}' check` } });
}

function requiredChecks(config: Config): string[] {
  return stagesOf(config, FEATURES).some(({ name }) => name === "checks")
    ? configuredChecks(config).map(({ name }) => name)
    : [];
}

function fromEnvironment(names: string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])));
}
