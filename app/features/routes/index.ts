import { z } from "zod";
import { mayApprove, whoMayApprove } from "../../engine/approvers.ts";
import { cast, independentOf } from "../../engine/casting.ts";
import { type Config, Pipeline, Text } from "../../engine/config.ts";
import { entries, pullAccess } from "../../engine/ledger.ts";
import { routeNameOf, routePicks, standingPick } from "../../engine/parent.ts";
import { splitEntry, stagesOf, stepsOf } from "../../engine/stages.ts";
import type { Policies, TaskContext } from "../../engine/step.ts";
import { type Verdict, waitForPerson } from "../../engine/verdict.ts";
import { handToTask } from "../../runtime/commands/receive.ts";
import type { Feature } from "../../runtime/feature.ts";
import { code } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { listed } from "../../text/words.ts";

/** The shipped route for a one-line fix: the repository's own pipeline, less its preparation, with one reviewer. */
const QUICK = { name: "quick", without: ["architect", "approve-requirements", "plan", "test"] };
const QUICK_OPTIONS = new Map<string, object>([
  ["review", { min_reviewers: 1 }],
  ["retro", { short: true }],
]);

const Insisted = z.object({ required: z.literal(true) });

const routedConfigs = new WeakMap<Config, Map<string, Config>>();

function routeNames(config: Config): string[] {
  return [...new Set(["default", QUICK.name, ...Object.keys(config.routes)])];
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

/** The later an approval comes, the more of the work it covers. -1 for none. */
function lastApproval(config: Config, features: Policies): number {
  const stages = stagesOf(config, features);
  return stepsOf(features).findLastIndex((step) => step.approval && stages.some((stage) => stage.step === step));
}

/**
 * To pick a route without the pipeline's last approval is to give that approval in advance.
 * A route that a child inherits has passed this on its parent.
 */
function awaitRouteApprover(context: TaskContext): Verdict | undefined {
  const { config, repoConfig, features, ledger, task } = context;
  const standing = standingPick(ledger);
  // After a split the route is fixed, but a later pick can still vouch for it.
  const picks = standing < 0 ? [] : routePicks(ledger).slice(standing);
  const [pick] = picks;
  if (!pick || lastApproval(config, features) >= lastApproval(repoConfig, features)) return undefined;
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

function unknownRoute({ ledger, config }: TaskContext): Verdict | undefined {
  const route = routeNameOf(ledger);
  if (route === undefined || routeNames(config).includes(route)) return undefined;
  const remedy = `Say \`/legion route <name>\` with one of ${listed(routeNames(config).map(code))}.`;
  return waitForPerson(`There is no route ${code(clip(route, 50))}.`, remedy);
}

const KEYS = {
  routes: z
    .record(Text.regex(/^[\w-]+$/, "must be one word"), Pipeline)
    .refine((named) => !named.default, {
      path: ["default"],
      message: "The route `default` is `pipeline` itself. Put these steps there, or give the route another name.",
    })
    .default({}),
};

declare module "../../engine/config.ts" {
  interface Config extends ValuesOf<typeof KEYS> {}
}

export const routes: Feature = {
  name: "routes",
  config: KEYS,
  commands: [
    {
      name: "route",
      needs: ["name"],
      help: "Takes a route named in the config, such as `quick`, in place of the pipeline.",
      run: handToTask,
      answer: (command, { ledger }) =>
        entries(ledger.slice(0, ledger.indexOf(command)), "scope").length > 0
          ? "This goal is already split into tasks, so its route stays. Each task takes `/legion route` on its own issue."
          : undefined,
    },
  ],
  pipelines: (config) => Object.entries(config.routes).map(([name, pipeline]) => ({ at: ["routes", name], pipeline })),
  configFor: (config, ledger) => (pullAccess(ledger) === "own" ? routed(config, routeNameOf(ledger)) : undefined),
  hold: (task) => unknownRoute(task) ?? (pullAccess(task.ledger) === "own" ? awaitRouteApprover(task) : undefined),
};
