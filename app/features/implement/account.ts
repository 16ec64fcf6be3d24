import { Work } from "../../../action/protocol/results.ts";
import { entries, landKey, recorded } from "../../engine/ledger.ts";
import type { Run } from "../../engine/run.ts";
import type { Snapshot } from "../../engine/snapshot.ts";
import { paragraphs } from "../../text/words.ts";
import { checksStep } from "../checks/step.ts";
import type { Brief } from "./brief.ts";
import { prefixOf } from "./pull-title.ts";

/** What the implementer says of the whole change, as it stands after its latest round. */
export interface Account {
  title?: string;
  /** The title answers a check, which knows the repository's rule better than its history does. */
  exactTitle?: boolean;
  summary: string;
  sections?: Record<string, string>;
}

export interface Description {
  work: Account;
  criteria: string[];
  /** Names all that the text is made from. */
  revision: string;
}

/** The brief that a description holds: the step that asked for it, its content, and the change that it is about. */
export interface Briefed {
  step: string;
  revision: string;
  change: string;
}

export interface WordingEffects {
  openPull: Description;
  /** `first` is what the pull request was opened with, for a task whose ledger does not hold that text. */
  rewordPull: Description & { first: Account; brief?: Brief; briefed?: Briefed };
  emptyCommit: { sha: string; message: string };
}

export interface WordingFacts {
  /** Legion's own text for the pull request. Whatever differs from it there is a person's edit. */
  worded: { revision: string; title: string; body: string; briefed?: Briefed };
}

/** One successful run of an implementer. */
export interface Round {
  run: Run;
  result: Work;
  /** It changed files, or finished what an interrupted attempt had changed. */
  changes: boolean;
  /** Only failed checks sent it back. */
  mendsChecks: boolean;
}

export function onlyFromChecks(returns: { from: string }[]): boolean {
  return returns.length > 0 && returns.every(({ from }) => from === checksStep.name);
}

/** The rounds whose work is on the branch, or, for `landing`, about to be. */
export function roundsOf({ runs, ledger }: Snapshot, landing?: Run): Round[] {
  const rounds: Round[] = [];
  for (const run of runs.filter(({ request, status }) => request.role === "implementer" && status === "succeeded")) {
    const result = Work.safeParse(run.result).data;
    const landed = (one: Run) => recorded(ledger, landKey(one)) || (one.id === landing?.id && one.changedFiles > 0);
    const givenBack = result?.scope === "bigger" && "requirements" in run.request.handoffs;
    if (!result || (!landed(run) && (run.changedFiles > 0 || givenBack))) continue;
    const answered = rounds.findLast((round) => round.run.step === run.step)?.run.request.returns ?? 0;
    const returns = entries(ledger, "return").filter(({ to }) => to === run.step);
    rounds.push({
      run,
      result,
      changes: runs.some((one) => one.step === run.step && one.request.key === run.request.key && landed(one)),
      mendsChecks: onlyFromChecks(returns.slice(answered, run.request.returns)),
    });
  }
  return rounds;
}

/** A later round replaces what it says anew, and what it leaves out stays. */
export function accountOf(rounds: Round[]): Account {
  const account: Account = { summary: "" };
  let checksSpoke = false;
  for (const { run, result, changes, mendsChecks } of rounds) {
    const [title, summary] = [result.title?.trim(), result.summary.trim()];
    // A repository's own step sees only its part, and a repair that gives no title speaks only of the repair.
    const isSideStep = run.request.brief?.skill !== undefined;
    const isPartial = isSideStep || (mendsChecks && !title);
    if (isPartial) {
      if (changes && !account.summary.includes(summary)) account.summary = paragraphs(account.summary, summary);
    } else if (summary && (changes || !account.summary)) account.summary = summary;
    if (isSideStep) continue;

    checksSpoke ||= mendsChecks;
    const exactTitle = (mendsChecks && !changes) || (checksSpoke && prefixOf(title ?? "") !== "");
    const isRepeated = title === account.title && !exactTitle;
    if (title && !isRepeated) Object.assign(account, { title, exactTitle });
    if (result.sections) account.sections = { ...((isPartial || !changes) && account.sections), ...result.sections };
  }
  return account;
}

declare module "../../engine/effects.ts" {
  interface Effects extends WordingEffects {}
}

declare module "../../engine/ledger.ts" {
  interface Facts extends WordingFacts {}
}
