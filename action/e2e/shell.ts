import type { Environment } from "../environment.ts";
import { type Log, Tail } from "../log.ts";
import { confine } from "../process/confine.ts";
import { abortAfter, scoped } from "../process/signals.ts";
import { runProcess, SHELL } from "../process/spawn.ts";

/** Where the application and the commands that test it run. */
export interface Place {
  cwd: string;
  env: Environment;
  log: Pick<Log, "line">;
  signal: AbortSignal;
}

export interface Ending {
  /** Null if it was killed or never started. */
  code: number | null;
  /** Completes a sentence: "exited with status 2". */
  how: string;
}

/** Runs a script until it ends or the signal is aborted. It sees no more of the action than an agent does. */
export async function runScript(script: string, { cwd, env, log, signal }: Place, tail: Tail): Promise<Ending> {
  const launch = await confine({ command: SHELL, args: ["-c", script], env }, log);
  let ending: Ending = { code: null, how: "was stopped" };
  if (signal.aborted) return ending;
  for await (const event of runProcess({ ...launch, cwd, signal })) {
    if (event.type === "exit") ending = event;
    else tail.add(log.line(event.line));
  }
  return ending;
}

/** Runs a command for so long at most, and ends whatever it left running. */
export function runBounded(command: string, place: Place, seconds: number) {
  return scoped(place.signal, async (scope) => {
    const tail = new Tail();
    abortAfter(scope, seconds * 1000, new Error("out of time"));
    const { code, how } = await runScript(command, { ...place, signal: scope.signal }, tail);
    place.signal.throwIfAborted();
    return scope.signal.aborted
      ? { exit_code: null, output: tail.after(`It did not end within ${seconds} seconds.`) }
      : { exit_code: code, output: tail.after(`It ${how}.`) };
  });
}
