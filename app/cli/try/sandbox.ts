import { join } from "node:path";
import { UserError } from "../../errors.ts";
import { keysSetIn, readConfigFile } from "../config-file.ts";
import { WrongCall } from "../exit.ts";
import { type Preparation, prepare, validate } from "../local/prepare.ts";
import { readSource, type Source } from "../local/source.ts";
import type { Output } from "../output.ts";
import { createExample, type ExampleName, exampleGoal, withScriptedAgents } from "./example.ts";
import { issueFor } from "./issue.ts";

export interface TryCall {
  goal?: string;
  example?: ExampleName;
  repo?: string;
  config?: string;
  check?: Record<string, string>;
  yes?: boolean;
}

interface Stage {
  source: Source;
  preparation: Preparation;
  issue: { title: string; body: string };
  scripted: boolean;
}

/** Settles the repository, the config, the checks and the issue. Throws when the task could not be merged with them. */
export async function setStage(
  call: TryCall,
  { dir, output, signal }: { dir: string; output: Output; signal: AbortSignal },
): Promise<Stage> {
  if (call.goal?.trim() === "") throw new WrongCall("The goal is empty. Say what to build, or give none.");
  if (call.example && (call.goal ?? call.repo) !== undefined)
    throw new WrongCall("--example brings its own goal and project. Leave out GOAL and --repo, or --example.");
  if (call.goal === undefined && call.repo !== undefined)
    throw new WrongCall('--repo needs a goal, as in: legion try "Add a --quiet flag" --repo .');
  const given = call.config === undefined ? undefined : await readConfigFile(call.config);
  if (given) validate(given);
  const scripted = call.goal === undefined && !keysSetIn(given?.text ?? "").agents;

  const probe = { dir: join(dir, "probe"), signal };
  const repo = call.repo ?? join(dir, "bill");
  const { example = "issue" } = call;
  const exampleChecks =
    call.repo === undefined ? await createExample({ example, dir: repo, scripted, probe, output }) : {};
  const source = await readSource(repo);
  const file = scripted ? await withScriptedAgents(given) : (given ?? source.config);
  const checks = { ...exampleChecks, ...call.check };
  const preparation = await prepare({ file, checks, ci: true, usesPython: source.usesPython, probe });
  signal.throwIfAborted();
  if (preparation.obstacles.length > 0) throw new UserError(preparation.obstacles.join("\n"));

  if (scripted) output.say("The agents are scripted: no model is called, and no key is needed.");
  if (!scripted || keysSetIn(file?.text ?? "").confinement !== undefined) output.warn(preparation.caution);
  return { source, preparation, scripted, issue: issueFor(call.goal ?? (await exampleGoal(example))) };
}
