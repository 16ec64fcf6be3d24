import { z } from "zod";
import type { Config } from "../../config/schema.ts";
import { mayApprove, whoMayApprove } from "../../engine/approvers.ts";
import { cast, independentOf } from "../../engine/casting.ts";
import { type Entry, entries, errandOf } from "../../engine/ledger.ts";
import { splitEntry, stagesOf } from "../../engine/stages.ts";
import type { StepContext } from "../../engine/step.ts";
import { type Verdict, waitForPerson } from "../../engine/verdict.ts";
import { allSteps } from "../../pipeline/steps/index.ts";
import { code } from "../../text/inert.ts";
import type { Service } from "../../trackers/tracker.ts";

/** The shipped route for a one-line fix: the repository's own pipeline, less its preparation, with one reviewer. */
const QUICK = { name: "quick", without: ["architect", "approve-requirements", "plan", "test"] };
const QUICK_OPTIONS = new Map<string, object>([
  ["review", { min_reviewers: 1 }],
  ["retro", { short: true }],
]);

/** What `/legion review` and `/legion fix` run on a pull request that is not Legion's. */
const ERRANDS = { review: ["implement", "review"], fix: ["implement", "checks"] };

const Insisted = z.object({ required: z.literal(true) });

const routedConfigs = new WeakMap<Config, Map<string, Config>>();

export function routeNames(config: Config): string[] {
  return [...new Set(["default", QUICK.name, ...Object.keys(config.routes)])];
}

/** Each time that a person named a route. A start tells no service: it is the task's own. */
export function routePicks(ledger: Entry[]): { name: string; by: string; service?: Service }[] {
  return ledger.flatMap((entry) => {
    if (entry.kind === "start" && entry.route) return [{ name: entry.route, by: entry.by }];
    if (entry.kind !== "command" || entry.name !== "route") return [];
    return [{ name: /[\w-]+/.exec(entry.argument)?.[0] ?? entry.argument, by: entry.by, service: entry.service }];
  });
}

/** The place among the picks of the one in force, or -1. */
export function standingPick(ledger: Entry[]): number {
  // Once a goal is split, its children are at work, and another pipeline would build it a second time.
  const split = ledger.findIndex(({ kind }) => kind === "scope");
  return routePicks(split < 0 ? ledger : ledger.slice(0, split)).length - 1;
}

/** The route that a person last asked for, here or on the parent. It may not exist. */
export function routeNameOf(ledger: Entry[]): string | undefined {
  return routePicks(ledger)[standingPick(ledger)]?.name ?? entries(ledger, "mandate")[0]?.route;
}

/** The config with the named route as its pipeline. Undefined if there is no such route. */
export function routed(config: Config, name = "default"): Config | undefined {
  if (!routeNames(config).includes(name)) return undefined;
  const known = routedConfigs.get(config) ?? new Map<string, Config>();
  const pipeline = Object.hasOwn(config.routes, name) ? config.routes[name] : undefined;
  const made = known.get(name) ?? (pipeline ? { ...config, pipeline } : name === QUICK.name ? quick(config) : config);
  routedConfigs.set(config, known.set(name, made));
  return made;
}

/** The config with the pipeline that this task goes through. */
export function configForTask(config: Config, ledger: Entry[]): Config {
  const errand = errandOf(ledger);
  return errand ? forErrand(config, errand) : (routed(config, routeNameOf(ledger)) ?? config);
}

function quick(config: Config): Config {
  const author = cast(config, undefined, { role: "implementer" })?.family ?? "";
  const seat = config.roles.reviewers?.find(({ agent }) =>
    independentOf([author], cast(config, undefined, { role: "reviewer", agent })),
  );
  const names = config.pipeline.map((entry) => splitEntry(entry).name);
  const pipeline = config.pipeline.flatMap((entry) => {
    const { name, given } = splitEntry(entry);
    const onlyApproval = name === "approve-requirements" && !names.includes("approve-merge");
    if (QUICK.without.includes(name) && !onlyApproval && !Insisted.safeParse(given).success) return [];
    const options = QUICK_OPTIONS.get(name);
    return [options ? { [name]: Object.assign({}, given, options) } : entry];
  });
  return { ...config, pipeline, roles: { ...config.roles, reviewers: [{ agent: seat?.agent, focus: "general" }] } };
}

/** Each step keeps the repository's options. A repository with no checks gate gets none here either. */
function forErrand(config: Config, errand: keyof typeof ERRANDS): Config {
  const pipeline = ERRANDS[errand].flatMap((name) => {
    const own = config.pipeline.find((entry) => splitEntry(entry).name === name);
    return [own ?? (name === "checks" ? [] : name)].flat();
  });
  return { ...config, pipeline };
}

/** The later an approval comes, the more of the work it covers. -1 for none. */
function lastApproval(config: Config): number {
  return allSteps().findLastIndex((step) => step.approval && stagesOf(config).some((stage) => stage.step === step));
}

/**
 * To pick a route without the pipeline's last approval is to give that approval in advance. `rules` is the config
 * before any route. A route that a child inherits has passed this on its parent.
 */
export function awaitRouteApprover(context: StepContext, rules: Config): Verdict | undefined {
  const { config, ledger, task } = context;
  const standing = standingPick(ledger);
  // After a split the route is fixed, but a later pick can still vouch for it.
  const picks = standing < 0 ? [] : routePicks(ledger).slice(standing);
  const [pick] = picks;
  if (!pick || lastApproval(config) >= lastApproval(rules)) return undefined;
  if (
    picks.some(({ name, by, service = task.service }) => name === pick.name && mayApprove(context, { by, service }))
  ) {
    return undefined;
  }
  return waitForPerson(
    `${code(pick.by)} picked the route ${code(pick.name)}, which leaves out an approval that they may not give.`,
    `Have an approver say \`/legion route ${pick.name}\`, or say \`/legion route default\`.${whoMayApprove(context)}`,
  );
}
