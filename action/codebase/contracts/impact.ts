import { unique } from "../collections.ts";
import { bounded, type ImpactFinding } from "../impact.ts";
import type { Snapshot } from "../snapshot.ts";
import type { Diff } from "../symbols/changes.ts";
import { some } from "../text.ts";
import { type Operation, operationsOf } from "./operations.ts";
import { MOST_FILES, placeOf, type Site, sitesOf } from "./sites.ts";

const SITES_SHOWN = 8;

export interface Linked {
  operation: string;
  kind: Operation["kind"];
  contract: string;
  servers: string[];
  callers: string[];
}

const keyOf = ({ kind, name }: Operation) => `${kind} ${name.replace(/\{.*?\}/g, "{}")}`;
const isOf = (operation: Operation) => (site: Site) => site.operation === operation;

function link(operation: Operation, all: Site[]): Linked {
  const places = (side: Site["side"]) => all.filter((site) => isOf(operation)(site) && site.side === side).map(placeOf);
  const { name, kind, contract } = operation;
  return { operation: name, kind, contract, servers: places("serves"), callers: places("calls") };
}

export const bothSides = ({ servers, callers }: Linked): string =>
  `Served by ${some(servers, SITES_SHOWN) || "no code that was found"}. Called by ${some(callers, SITES_SHOWN) || "none"}.`;

/** Each operation with its two sides. With `files`, only those that one of them defines, serves or calls. */
export function contractsOf(snapshot: Snapshot, files: string[] = []): { linked: Linked[]; warnings: string[] } {
  const { operations, unread } = operationsOf(snapshot);
  const { sites, complete } = sitesOf(snapshot, operations);
  const touches = (operation: Operation) =>
    files.includes(operation.contract) || sites.some((site) => isOf(operation)(site) && files.includes(site.path));
  return {
    linked: operations.filter((it) => files.length === 0 || touches(it)).map((operation) => link(operation, sites)),
    warnings: [...unread.values(), ...(complete ? [] : [`Only ${MOST_FILES} files were searched for the two sides.`])],
  };
}

const note = (linked: Linked, title: string): ImpactFinding => ({
  ...{ kind: "contract", severity: "note", path: linked.contract },
  ...{ title, body: bothSides(linked) },
});

export function contractsOfPlan(snapshot: Snapshot, files: string[]): ImpactFinding[] {
  if (files.length === 0) return [];
  const { linked } = contractsOf(snapshot, files);
  return bounded(linked.map((one) => note(one, `The plan's files have a side of ${one.operation} in ${one.contract}`)));
}

/** A change to an operation's contract, server or caller names the rest. Only one that is gone and in use warns. */
export function contractsOfDiff({ before, after, changed }: Diff): ImpactFinding[] {
  const [olds, { operations, unread }] = [operationsOf(before).operations, operationsOf(after)];
  const gone = olds.filter((old) => !unread.has(old.contract) && !operations.some((now) => keyOf(now) === keyOf(old)));
  const [was, is] = [sitesOf(before, olds).sites, sitesOf(after, [...operations, ...gone]).sites];
  const codeOf = (sites: Site[], operation: Operation, side: Site["side"]) =>
    sites
      .flatMap((site) => (isOf(operation)(site) && site.side === side ? site.code : []))
      .sort()
      .join();

  const removals = gone.flatMap((operation): ImpactFinding | [] => {
    const left = is.filter(isOf(operation));
    const files = some(unique(left.map(({ path }) => path)), 3);
    const title = `${operation.name} is gone from ${operation.contract}, and still stands in ${files}`;
    return left[0] ? { ...note(link(operation, is), title), severity: "warning", path: left[0].path } : [];
  });
  const edits = operations.flatMap((operation) => {
    const same = olds.filter((it) => keyOf(it) === keyOf(operation));
    const old = same.find(({ contract }) => contract === operation.contract) ?? same[0];
    if (!old) return [];
    const parts = [
      old.shape !== operation.shape && "the contract",
      codeOf(was, old, "serves") !== codeOf(is, operation, "serves") && "the server",
      codeOf(was, old, "calls") !== codeOf(is, operation, "calls") && "a caller",
    ].filter(Boolean);
    const title = `The change touches ${parts.join(" and ")} of ${operation.name} in ${operation.contract}`;
    return parts.length > 0 ? note(link(operation, is), title) : [];
  });
  const broken = [...unread].filter(([path]) => changed.includes(path));
  return bounded([
    ...removals,
    ...broken.map(
      ([path, body]): ImpactFinding => ({ kind: "contract", severity: "note", path, title: "Not analysed", body }),
    ),
    ...edits,
  ]);
}
