import { type Ask, type CommentPlace, commands, type Entry, entries } from "./ledger.ts";

export type Asked = Entry<"posted"> & { ask: Ask };

// Comments carry no sha, and GitHub's times are to the second, so "before" always means the order of comments.
function precedes(earlier: CommentPlace, later: CommentPlace): boolean {
  return earlier.thread === later.thread && earlier.position < later.position;
}

export function asks(ledger: Entry[], step?: string): Asked[] {
  const all = entries(ledger, "posted").filter((entry): entry is Asked => entry.ask !== undefined);
  return all.filter(({ ask }) => step === undefined || ask.step === step);
}

/** The request that a comment answers: the last one before it on its own thread. */
export function askAnsweredBy(among: Asked[], comment: CommentPlace): Asked | undefined {
  return among.findLast((asked) => precedes(asked, comment));
}

/** The step's request for the present content, whose names are `revisions`, and the one that it replaces. */
export function presentAsk(ledger: Entry[], step: string, revisions: string[]): { ask: Ask; replaces?: Ask } {
  const made = asks(ledger, step).map(({ ask }) => ask);
  const last = made.at(-1);
  const ask =
    last && revisions.includes(last.revision)
      ? last
      : { step, revision: revisions[0] ?? "", round: (last?.round ?? 0) + 1 };
  return { ask, replaces: made.findLast(({ round }) => round < ask.round) };
}

export function sameAsk(one: Ask | undefined, other: Ask): boolean {
  return one?.step === other.step && one.round === other.round;
}

/** Each `/legion approve` that no later `/legion reject` of the same thing has withdrawn. */
export function standingApprovals(ledger: Entry[]): Entry<"command">[] {
  const answers = (command: CommentPlace) => askAnsweredBy(asks(ledger), command);
  const rejections = commands(ledger, "reject");
  const withdraws = (rejection: Entry<"command">, approval: Entry<"command">) =>
    precedes(approval, rejection) &&
    answers(rejection) === answers(approval) &&
    // A review names its commit, which settles what its place among the comments leaves in doubt.
    (approval.reviewedSha === undefined || approval.reviewedSha === rejection.head);
  return commands(ledger, "approve").filter(
    (approval) => !rejections.some((rejection) => withdraws(rejection, approval)),
  );
}

/** The head that Legion had seen before a comment on the pull request was written. */
export function headSeenBefore(ledger: Entry[], comment: CommentPlace): string | undefined {
  return entries(ledger, "seen").findLast((seen) => seen.mark < comment.position)?.sha;
}
