import { HOUR } from "../clock.ts";
import type { Service } from "../trackers/tracker.ts";
import type { Asked } from "./approvals.ts";
import { mayApprove, requesterOf } from "./approvers.ts";
import { entries } from "./ledger.ts";
import { type StepContext, untilDone } from "./step.ts";
import type { Verdict } from "./verdict.ts";

declare module "./ledger.ts" {
  interface Facts {
    /** When a request for approval began to wait, on the App's uptime clock. */
    awaited: { ask: string; since: number };
  }
}

const HANDLE = /^[a-z\d][\w-]*(?:\/[\w.-]+)?$/i;
const MOST_MENTIONED = 5;

/** A task that waits is looked at this often anyway. */
const LOOKED_AT_WITHIN = 12 * HOUR;

/**
 * Mentions whom the config names, or else one person who has a stake in the task and may approve it. Other trackers
 * have no such handles, and tell a ticket's subscribers by themselves.
 */
export function mentions(context: StepContext, where: Service): string {
  if (where !== "github") return "";
  const { config, task, features, passed } = context;
  const { ask, allowed = [], own_requests } = config.approvals;
  const requester = requesterOf(context);
  const earlier = passed.flatMap(({ verdict }) => ("record" in verdict && verdict.record?.approvedBy) || []);
  const involved = task.service === "github" ? [requester ?? "", ...earlier] : [];
  const person = ask ? undefined : involved.find((by) => HANDLE.test(by) && mayApprove(context, { by }));
  const isTracker = (name: string) => features.some((feature) => feature.tracker && feature.name === name);
  const isBarred = (name: string) => !own_requests && name.toLowerCase() === requester?.toLowerCase();
  return (person ? [person] : (ask ?? allowed))
    .map((name) => name.replace(/^@/, ""))
    .filter((name) => HANDLE.test(name) && !isTracker(name.toLowerCase()) && !isBarred(name))
    .slice(0, MOST_MENTIONED)
    .map((name) => `@${name}, `)
    .join("");
}

/** The wait for an answer to these copies of one request, with one reminder beside each. */
export function withReminder(context: StepContext, requests: Asked[], waiting: Verdict): Verdict {
  const hours = context.config.approvals.remind_after_hours;
  const [first] = requests;
  if (!first || hours === 0) return waiting;
  const since = entries(context.ledger, "awaited").find(({ ask }) => ask === first.key)?.since;
  if (since === undefined) {
    const fact = { kind: "awaited", ask: first.key, since: context.now } as const;
    return untilDone(context, waiting.reason, [{ kind: "record", key: `awaited:${first.key}`, fact }]) ?? waiting;
  }
  const left = since + hours * HOUR - context.now;
  if (left > 0) return left < LOOKED_AT_WITHIN ? { ...waiting, againInMs: left } : waiting;
  const reminders = requests.map(({ ask, thread, service, url }) => {
    const body = `**Reminder:** ${mentions(context, service)}[this request](${url}) still waits for an answer. Legion will not remind you again.`;
    return { kind: "comment", key: `reminder:${ask.step}:${ask.round}:${thread}`, thread, body } as const;
  });
  return untilDone(context, waiting.reason, reminders) ?? waiting;
}
