import type { Requirements, SubTask } from "../../action/protocol/results.ts";
import type { Service } from "../trackers/tracker.ts";
import { type Entry, entries } from "./ledger.ts";
import { providerStage } from "./stages.ts";
import type { TaskContext } from "./step.ts";

/** The parent's word holds until someone edits the child's issue, or its requirements are sent back. */
export function standingGrant({ ledger, stages }: TaskContext): Grant | undefined {
  const requirementsStep = providerStage(stages, "requirements")?.name;
  const [grant] = entries(ledger, "mandate");
  const unedited = entries(ledger, "request").every(({ revision }) => revision === grant?.revision);
  return unedited && !entries(ledger, "return").some(({ to }) => to === requirementsStep) ? grant : undefined;
}

/** One spelling for each path, however an architect wrote it. */
export function plainPath(path: string): string {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return parts.join("/");
}

/** Those of `files` that are neither approved, nor inside a folder that is. */
export function filesBeyond(approved: string[], files: string[]): string[] {
  const allowed = approved.map(plainPath);
  return [...new Set(files.map(plainPath))].filter(
    (file) => !allowed.some((path) => file === path || file.startsWith(`${path}/`)),
  );
}

/** What a parent's approval covers for one child, for as long as the child's issue reads as Legion wrote it. */
export interface Grant {
  parent: string;
  /** Of the child issue's text. */
  revision: string;
  /** Absent when the child needs its own architect. */
  requirements?: Requirements;
  /** The files and folders that the graph gave it, to which its own architect is held. */
  files: string[];
  requester?: string;
  approvedBy: string[];
  depth: number;
  /** How many tasks it may split into. */
  allowance: number;
  route?: string;
}

/** The tasks that a goal was split into. */
export interface Split {
  tasks: SubTask[];
}

declare module "./ledger.ts" {
  interface Facts {
    /** The stored name of a grant. */
    mandate: Grant;
    /** The parent has ended. */
    orphaned: { parent: string };
    scope: Split;
  }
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
