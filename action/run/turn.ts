import type { AgentEvent, AgentSession, Turn } from "../agents/agent.ts";
import { RunFailure } from "../failure.ts";
import { Tail } from "../log.ts";
import { scoped } from "../process/signals.ts";
import { deletedWorkspace, MOST_LEVELS, nestsTooDeeply } from "./causes.ts";
import type { Run } from "./context.ts";

const TOOL_LINE_CHARACTERS = 300;

/** How a turn ended. An `unusable` one may be put right by asking again. */
export type Answer = { kind: "result"; value: unknown } | { kind: "unusable"; problem: string; failure: RunFailure };

interface TurnOptions {
  session: AgentSession;
  turn: Omit<Turn, "permit">;
  /** Goes before each line in the log. */
  prefix?: string;
  observe?(event: AgentEvent): void;
}

/** Shows a turn in the log and counts its spend. Throws the reason if its signal is aborted first. */
export function takeTurn(run: Run, { session, turn, prefix = "", observe }: TurnOptions): Promise<Answer> {
  const { log, heartbeats, secrets } = run;
  const tail = new Tail();
  const oneLine = (text: string) => secrets.redact(text).replace(/\s+/g, " ").slice(0, TOOL_LINE_CHARACTERS);
  const unusable = (problem: string): Answer => ({
    kind: "unusable",
    problem,
    failure: new RunFailure("result", tail.after(problem)),
  });

  // Nothing that the agent left running may go on editing once its turn is over.
  return scoped(turn.signal, async (scope) => {
    turn.signal.throwIfAborted();
    for await (const event of session.turn({ ...turn, signal: scope.signal, permit: () => heartbeats.permit() })) {
      if (event.type === "usage") heartbeats.spend(event.usage, event.estimated);
      if (event.type === "text") tail.add(log.line(prefix + event.text));
      if (event.type === "tool") {
        if (nestsTooDeeply(event.input)) event.input = "(too deeply nested to show)";
        const what = event.command ?? (event.paths?.join(" ") || JSON.stringify(event.input ?? {}));
        log.line(`${prefix}> ${oneLine(`${event.name} ${what}`)}`);
      }
      if (event.type === "tool-result" && !event.ok) log.line(`${prefix}  failed: ${oneLine(event.output)}`);
      if (event.type !== "result" && event.type !== "error") {
        observe?.(event);
        await log.drained(scope.signal);
        continue;
      }
      // A CLI may print its result and never exit.
      scope.abort();
      const deleted = deletedWorkspace(turn.workspace);
      if (deleted) throw deleted;
      if (event.type === "result") {
        if (!nestsTooDeeply(event.value)) return { kind: "result", value: event.value };
        return unusable(`The result is nested more than ${MOST_LEVELS} levels deep. Give it the shape of its schema.`);
      }
      turn.signal.throwIfAborted();
      if (event.kind === "result") return unusable(event.message);
      throw new RunFailure(event.kind, tail.after(event.message), event.retryAfterSeconds);
    }
    turn.signal.throwIfAborted();
    return unusable("The agent ended without a result.");
  });
}
