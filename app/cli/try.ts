import type { JobEnd } from "../sandbox/runner/runner.ts";
import type { Sandbox } from "../sandbox/start.ts";
import type { TaskOverview } from "../store/overview.ts";
import { estimatedIn, estimateNote } from "../text/words.ts";
import { EXIT, interruption } from "./exit.ts";
import { createProgress } from "./local/progress.ts";
import { inScratchFolder, startLocal } from "./local/session.ts";
import { indent, type Output } from "./output.ts";
import { type Delivery, deliver } from "./try/deliver.ts";
import type { Ending } from "./try/ending.ts";
import { follow } from "./try/follow.ts";
import { APPROVE, askAtTerminal, personIn, type Request } from "./try/person.ts";
import { setStage, type TryCall } from "./try/sandbox.ts";

const LOG_LINES = 20;

interface Tally {
  pull_requests: { number: number; merged: boolean }[];
  runs: Pick<TaskOverview["runs"][number], "role" | "agent" | "outcome">[];
  cost_usd: number;
  estimated_models?: string[];
  requests: { reads: number; writes: number };
}

interface Trial {
  ending: Ending;
  tally: Tally;
  delivery?: Delivery;
  /** The log of the last worker, if that one failed. It would otherwise go with the sandbox. */
  failedLog?: string;
}

const NOTHING: Tally = { pull_requests: [], runs: [], cost_usd: 0, requests: { reads: 0, writes: 0 } };
const INTERRUPTED: Ending = { outcome: "failed", why: "Interrupted. The sandbox and its work are discarded." };

export async function tryGoal(call: TryCall, output: Output): Promise<number> {
  const signal = interruption();
  const trial = await inScratchFolder(output, (dir) => runTrial(call, { dir, output, signal })).catch(
    (error: unknown): Trial => {
      if (signal.aborted) return { ending: INTERRUPTED, tally: NOTHING };
      output.result({ outcome: "failed", branch: null, ...NOTHING });
      throw error;
    },
  );
  const { ending, tally, delivery } = trial;
  sumUp(call, trial, output);
  // The example's repository goes with the sandbox, and its branch with it.
  const branch = call.repo !== undefined && delivery ? delivery.branch : null;
  output.result({ outcome: ending.outcome, branch, ...tally });
  return ending.outcome === "merged" ? EXIT.success : EXIT.failure;
}

async function runTrial(call: TryCall, context: { dir: string; output: Output; signal: AbortSignal }): Promise<Trial> {
  const { dir, output, signal } = context;
  const { source, preparation, issue, scripted } = await setStage(call, context);
  output.say("Legion itself is the real App, talking to a stand-in for GitHub on this machine.");
  if (scripted) output.say("The example also plays your part: it opens the issue, and approves when asked.");

  let failedLog: string | undefined;
  const onWork = ({ conclusion, log }: JobEnd) => {
    if (conclusion !== "cancelled") failedLog = conclusion === "failure" ? log : undefined;
  };
  const progress = createProgress(output);
  const sandbox = await startLocal({ dir, source, preparation, output, onCheck: progress.check, onWork });
  try {
    output.say("Watch it on the dashboard while it runs: ", ["cyan", sandbox.dashboardUrl], "\n");
    const person = personIn(sandbox);
    const answer = async (request: Request) => {
      if (call.yes || scripted) return APPROVE;
      return process.stdin.isTTY ? askAtTerminal({ request, person, output, signal }) : undefined;
    };
    const number = await person.openIssue(issue);
    progress.line({ kind: "said", label: "you", text: `Opened issue #${number}, labelled legion: ${issue.title}` });
    const ending = await follow({ sandbox, person, issue: number, progress, answer, signal }).catch(
      (error: unknown) => {
        if (signal.aborted) return INTERRUPTED;
        throw error;
      },
    );
    const delivery = await deliver(sandbox, { dir: source.dir, title: issue.title });
    return { ending, delivery, failedLog, tally: { pull_requests: await person.pulls(), ...(await count(sandbox)) } };
  } finally {
    await sandbox.stop();
  }
}

async function count({ app, github }: Sandbox): Promise<Omit<Tally, "pull_requests">> {
  const runs = (await app.tasks()).flatMap((task) => task.runs);
  return {
    runs: runs.map(({ role, agent, outcome }) => ({ role, agent, outcome })),
    // Rounded, so that 0.1 and 0.2 come to 0.3.
    cost_usd: Number(runs.reduce((sum, run) => sum + run.costUsd, 0).toFixed(6)),
    ...(runs.some((run) => run.estimated) && { estimated_models: estimatedIn(runs) }),
    requests: { reads: github.requests.reads, writes: github.requests.writes },
  };
}

function sumUp(call: TryCall, { ending, tally, delivery, failedLog }: Trial, output: Output): void {
  const merged = ending.outcome === "merged";
  output.say();
  output.say(merged ? ["green", ending.why] : ["yellow", `Not merged (${ending.outcome}). ${ending.why}`]);
  if (delivery) output.say(indent(delivery.summary));
  if (failedLog && !merged) {
    const lines = failedLog
      .replace(/^##\[\w+\]/gm, "")
      .split("\n")
      .filter(Boolean);
    output.say("\nThe last worker's log ends:");
    output.say(["dim", indent(lines.slice(-LOG_LINES).join("\n"))]);
  }
  output.say(["dim", `Agent runs: ${tally.runs.length}. Cost: $${tally.cost_usd.toFixed(2)}.`]);
  const estimate = estimateNote(tally.estimated_models ?? [], String);
  if (estimate) output.say(["dim", estimate]);

  if (call.repo !== undefined && delivery) {
    const what = merged ? "The result" : "What was merged";
    output.say(`\n${what} is on the new branch `, ["bold", delivery.branch], ` in ${call.repo}.`);
  }
  if (ending.outcome === "escalated" || ending.outcome === "waiting") {
    output.say("\nThis sandbox ends here. `legion sandbox` keeps one running, so that you can answer Legion in it.");
  } else if (merged && call.repo === undefined) {
    if (call.goal === undefined && call.example !== "graph")
      output.say("\n", ["cyan", "npx legion try --example graph"], " shows a larger goal, split into four tasks.");
    output.say("\nNext, with keys for two model families in your environment, give it a goal in your own repository:");
    output.say(["cyan", '  npx legion try "Add a --quiet flag" --repo ../my-project --check "test=make test"']);
    output.say("docs/cli.md has the rest.");
  }
}
