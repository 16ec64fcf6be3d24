import { MINUTE, SECOND } from "../../clock.ts";
import type { Effect } from "../../engine/effects.ts";
import { type Entry, entries, recorded } from "../../engine/ledger.ts";
import type { TaskContext } from "../../engine/step.ts";
import { compare } from "../../github/commits.ts";
import { unless } from "../../github/errors.ts";
import { branchTip } from "../../github/repository.ts";
import { recordFact, type Visit } from "../../runtime/visit/context.ts";
import { clip } from "../../text/shorten.ts";
import { replyOnce } from "../../trackers/tracker.ts";
import { readCheckFailure, readChecks } from "../checks/github.ts";
import { judgeChecks, mayYetAppear, namesOf, requirementsOf } from "../checks/required.ts";
import type { Check } from "../checks/types.ts";
import { blame, type History, outcomeOf, type Results } from "./blame.ts";
import { resultsBack, tipBefore } from "./github.ts";
import { type Watch, watchKey } from "./types.ts";
import { unsureComment, whomToTell } from "./wording.ts";

// A merged task looks at its merge's checks until they are settled. Their events wake it; the timers are for lost ones.
const LOOK_MS = 15 * MINUTE;
/** The end of a workflow, and of another commit's checks, wakes nobody. */
const RED_LOOK_MS = 60 * SECOND;
const MOST_LOGS = 3;
const LOG_CHARACTERS = 6000;

export function startWatch({ config, pull, see }: TaskContext): Effect[] {
  const { watch, checks: more } = config.after_merge;
  if (!watch || pull?.state !== "merged") return [];
  const { from_branch_rules, start_minutes, timeout_minutes } = config.checks;
  const { required } = requirementsOf({
    config: { ...config, checks: { ...config.checks, required: [...config.checks.required, ...more] } },
    ofBranch: from_branch_rules ? see("rules").checks : [],
    touched: () => ({ paths: [], complete: false }),
  });
  if (required.length === 0) return [];
  const { commit } = see("merged");
  const times = { startMs: start_minutes * MINUTE, mostMs: (start_minutes + 2 * timeout_minutes) * MINUTE };
  return [{ kind: "record", key: watchKey(commit), fact: { kind: "watch", commit, required, ...times } }];
}

export function openWatch(ledger: Entry[]): Watch | undefined {
  return recorded(ledger, "watched") || entries(ledger, "revertWanted").length > 0
    ? undefined
    : entries(ledger, "watch")[0];
}

/** Returns when to look again, or undefined once the watch is over. */
export async function lookAtBase(
  visit: Visit,
  { watch, ledger, base }: { watch: Watch; ledger: Entry[]; base: string },
): Promise<number | undefined> {
  const { api, task, clock, tracker } = visit;
  const { commit, required } = watch;
  const age = clock.now() - (task.ended_at ?? 0);
  const isLate = age >= watch.mostMs;
  const judged = judgeChecks(required, await readChecks(api, commit));
  const history = judged.failed.length > 0 && (await historyOf(visit, { watch, ledger, base, failed: judged.failed }));
  const blames = history ? judged.failed.map((check) => ({ check, ...blame(check, history) })) : [];

  const guilty = blames.flatMap(({ kind, check }) => (kind === "guilty" ? check : []));
  if (guilty.length > 0) {
    const holdsFor = guilty.map(({ name, by }) => ({ name, ...by, exact: true }));
    const grounds = { why: "", checks: namesOf(guilty), log: await logsOf(visit, guilty) };
    await recordFact(visit, "revert:red", { kind: "revertWanted", thread: "issue", holdsFor, ...grounds });
    return 0;
  }
  const doubts = blames.filter(({ kind }) => kind !== "clear");
  if (!isLate && doubts.some(({ kind }) => kind !== "unsure")) {
    for (const run_id of new Set(doubts.flatMap((one) => (one.kind === "rerun" ? one.run : []))))
      await unless([403, 404], api.octokit.rest.actions.reRunWorkflowFailedJobs({ ...api.repo, run_id }));
    return RED_LOOK_MS;
  }
  const [doubt] = doubts;
  if (doubt) {
    const failed = doubts.map(({ check }) => check);
    const why = doubt.kind === "unsure" ? doubt.why : "No second run gave an answer in time.";
    const whom = whomToTell(task, entries(ledger, "start")[0]?.by ?? "");
    const body = unsureComment({ checks: namesOf(failed), why, log: await logsOf(visit, failed), commit, base, whom });
    await replyOnce(tracker, `reply:red:${commit}`, body);
  } else if (!isLate && (judged.running.length > 0 || mayYetAppear(judged))) return LOOK_MS;
  else if (judged.absent.length > 0 && age < watch.startMs) return watch.startMs - age;
  await recordFact(visit, "watched", { kind: "done" });
  return undefined;
}

/** Undefined if the base no longer holds the merge. */
async function historyOf(
  visit: Visit,
  { watch, ledger, base, failed }: { watch: Watch; ledger: Entry[]; base: string; failed: Check[] },
): Promise<History | undefined> {
  const { api, task } = visit;
  const { commit, required } = watch;
  const tip = await branchTip(api, base);
  if (!tip || !(await compare(api, commit, tip)).containsBase) return undefined;
  await recordFact(visit, "saw-red", { kind: "sawRed", tip });
  const isEnough = (results: Results[]) =>
    failed.every(({ name }) => results.some((one) => ["passed", "failed"].includes(outcomeOf(one, name))));
  const from = await tipBefore(api, { pull: task.pull_number ?? 0, commit });
  return {
    earlier: await resultsBack(api, { from, required, isEnough }),
    later: await resultsBack(api, { from: tip, required, before: commit }),
    tipThen: entries(ledger, "sawRed")[0]?.tip ?? tip,
  };
}

async function logsOf({ api }: Visit, failed: Check[]): Promise<string> {
  const logs = failed.slice(0, MOST_LOGS).map(async ({ kind, id, name, description, url }) => {
    const text = kind === "run" ? await readCheckFailure(api, id) : (description ?? "");
    return [`${name}: ${url}`, clip(text, LOG_CHARACTERS)].join("\n");
  });
  return (await Promise.all(logs)).join("\n\n");
}
