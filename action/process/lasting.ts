import { randomUUID } from "node:crypto";
import { PassThrough } from "node:stream";
import type { Log } from "../log.ts";
import { confine } from "./confine.ts";
import { type ProcessEvent, type ProcessOptions, runProcess } from "./spawn.ts";

/** A namespace ends with its first process, so a shell reports the command's end and stays until its input closes. */
const KEEPER = '"$@" </dev/null 2>&1; echo "$0 $?"; read -r _';

/** Runs a command confined. What it leaves running lasts until `signal` is aborted, or the action ends. */
export async function* runLasting(
  { command, args, ...options }: Omit<ProcessOptions, "stdin">,
  log: Pick<Log, "line">,
): AsyncIterable<ProcessEvent> {
  const marker = randomUUID();
  const launch = await confine({ ...options, command: "/bin/sh", args: ["-c", KEEPER, marker, command, ...args] }, log);
  for await (const event of runProcess({ ...launch, stdin: new PassThrough() })) {
    const [line, status] = event.type === "stdout" ? event.line.split(`${marker} `) : [];
    if (status === undefined) {
      yield event;
      continue;
    }
    if (line) yield { type: "stdout", line };
    const code = Number(status);
    return yield { type: "exit", ok: code === 0, how: `exited with status ${code}`, code };
  }
}
