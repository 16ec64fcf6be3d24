import type { Environment } from "../environment.ts";
import { RunFailure } from "../failure.ts";
import { tidyMessage } from "../prompt/messages.ts";
import { untrusted } from "../prompt/prompt.ts";
import type { Advisers } from "../tools/ask.ts";
import type { Baseline } from "../workspace/changes.ts";
import type { Repository } from "../workspace/checkout.ts";
import { type Merge, unresolvedFiles } from "../workspace/merge.ts";
import type { Run } from "./context.ts";
import type { Conversation } from "./conversation.ts";
import { obtainResult } from "./result.ts";
import { tidy } from "./tidy.ts";

const ROUNDS = 2;
const RECONSIDER =
  "Before troubling a person, Legion put your blocker to the oracle. If its answer settles the matter, finish the " +
  "work. If not, hand back your escalation again, with what the answer adds.";

interface Work {
  conversation: Conversation;
  repository: Repository;
  /** The workspace as the agent found it. */
  baseline: Baseline;
  merge: Merge | undefined;
  advisers: Advisers | undefined;
  folder: string;
  env: Environment;
}

/** Has the agent work until it escalates, or has a valid result and a change that is fit to hand over. */
export async function workUntilFit(run: Run, work: Work): ReturnType<typeof obtainResult> {
  const { conversation, repository, merge } = work;
  const rounds = { markers: 0, tidy: 0 };
  let message: string | undefined;
  for (;;) {
    const result = await obtainResult(run, conversation, message);
    if (result.kind === "escalation") {
      const mayReconsider = conversation.session.converses && !conversation.givenUp;
      const opinion = mayReconsider && (await work.advisers?.secondOpinion(result.value.escalation));
      if (!opinion || run.heartbeats.working.aborted) return result;
      message = `${RECONSIDER}\n\n${opinion}`;
      continue;
    }
    if (!run.assignment.writes) return result;

    const unresolved = merge ? await unresolvedFiles(repository, merge) : [];
    if (unresolved.length > 0) {
      if (rounds.markers++ === ROUNDS) {
        throw new RunFailure("change", `Conflict markers are left in ${unresolved.join(", ")}. Merge by hand.`);
      }
      const files = untrusted(unresolved.join("\n"));
      message = `These files still hold conflict markers. Resolve them, and hand back your result again.\n\n${files}`;
      continue;
    }

    const untidy = await tidy(run, work);
    if (!untidy) return result;
    if (rounds.tidy++ === ROUNDS) {
      // The checks are the judge of whether this matters.
      run.note(`The change is handed over untidy: ${untidy}`);
      return result;
    }
    message = tidyMessage(untidy);
  }
}
