import type { Command, Feature } from "../../../runtime/feature.ts";
import { answerPeople } from "../reviews.ts";
import { amendedVerdict, changesOfMind, secondLooks } from "./amend.ts";
import { apartTracker } from "./apart.ts";
import { fixRequests } from "./fix.ts";
import { holdForRemarks, lateSteering, untilAnswered } from "./hold.ts";
import { ask, hearMissed, hearSignal } from "./intake.ts";
import { leaveNobodyWaiting, reply, replyReaders } from "./io.ts";
import { lastReplies, respond } from "./respond.ts";

export const askCommand: Command = {
  name: "ask",
  needs: ["text"],
  help: "Asks a question, or for a change. A mention, or any sentence after `/legion`, does the same.",
  forStarters: () => true,
  objects: true,
  needsRepository: true,
  run: ask,
};

/** Hearing and answering plain words. */
export const replies = {
  tracker: apartTracker,
  onSignal: hearSignal,
  beforeMerge: hearMissed,
  afterVisit: leaveNobodyWaiting,
  readers: replyReaders,
  effects: { reply },
  notes: (task) => [...fixRequests(task), ...secondLooks(task)],
  hold: untilAnswered,
  aside: respond,
  atEnd: lastReplies,
  brief: ({ ledger }, role) => (role === "prover" ? undefined : changesOfMind(ledger)),
  before(context) {
    if (context.step.provides === "requirements") return amendedVerdict(context);
    const objections = () => (context.step.reads.includes("conversation") ? answerPeople(context) : undefined);
    return lateSteering(context) ?? objections() ?? holdForRemarks(context);
  },
} satisfies Partial<Feature>;
