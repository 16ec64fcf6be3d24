import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../environment.ts";
import { parseJson } from "../failure.ts";
import { confine } from "../process/confine.ts";
import { type ProcessEvent, runProcess } from "../process/spawn.ts";
import type { KeyProxy } from "../proxy/proxy.ts";
import type { Refusal } from "../proxy/refusals.ts";
import type { AgentEvent, Turn } from "./agent.ts";
import type { CliEvent, Driver, Setting } from "./driver.ts";
import { hide } from "./hide.ts";
import type { Mailbox } from "./mailbox.ts";
import { resultIn } from "./model-cli.ts";
import { fromWorkspace } from "./tool-events.ts";
import { SessionId, writeFiles } from "./transcripts.ts";

/** How long a CLI that has given its result may take to write its transcript and leave. */
const GRACE_MS = 3000;
/** How long a CLI is given to report and store its last tool results before it is interrupted. */
const SETTLE_MS = 1000;
/** The pauses before a CLI that gave up on broken answers is started again. A sound answer starts the count anew. */
const RESUME_AFTER_SECONDS = [1, 2, 4, 8, 15];
const GO_ON = "Your last answer was cut off or held a malformed tool call, and was lost. Go on from where you were.";

/** What the proxy and the process have to tell, in the order in which it happened. */
export type Happening =
  | Extract<AgentEvent, { type: "usage" }>
  | { type: "request"; body: Buffer; answer(admitted: boolean): void }
  | { type: "refusal"; refusal: Refusal; final: boolean }
  /** The next line is read only once `taken` is called, which bounds memory. */
  | { type: "output"; event: ProcessEvent; taken(): void };

interface Parts {
  driver: Driver;
  setting: Setting;
  command: string;
  proxy: KeyProxy;
  mailbox: Mailbox<Happening>;
}

/** One process of the CLI. */
interface Sitting {
  turn: Turn;
  stdin: PassThrough;
  end(): void;
  started(): Promise<void>;
}

/** Takes turns with a CLI. A turn is one process, or more if the CLI must be interrupted to be steered. */
export class CliConversation {
  id: string | undefined;
  /** The model has answered the process that is running now. */
  answered = false;
  readonly #parts: Parts;
  /** Steering that the model has not seen yet. */
  #unheard: string[] = [];
  #sitting: Sitting | undefined;
  /** What was wrong with the provider's latest answer, if a later one may be sound. */
  #trouble: Refusal | undefined;
  /** The running process has had a sound answer, and gone on from it. */
  #advanced = false;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  steer(text: string): boolean {
    const { driver } = this.#parts;
    if (!this.#sitting || this.#sitting.turn.signal.aborted) return false;
    this.#unheard.push(text);
    if (driver.listens && this.#sitting.stdin.writable) this.#sitting.stdin.write(driver.encode?.(text) ?? text);
    return true;
  }

  async *turn(turn: Turn): AsyncIterable<AgentEvent> {
    let messages = [turn.prompt];
    let resumes = 0;
    for (;;) {
      messages.push(...this.#unheard.splice(0));
      const { id } = this;
      const ending = yield* this.#sit(turn, messages.join("\n\n"));
      yield* this.#leftovers();
      turn.signal.throwIfAborted();
      if (ending?.type === "error" && this.#trouble) {
        // A CLI may not store a message that was never answered, nor a conversation that holds no other.
        if (this.#advanced) [messages, resumes] = [[GO_ON], 0];
        else this.id = id;
        const seconds = RESUME_AFTER_SECONDS[resumes++];
        if (seconds === undefined) return yield { type: "error", ...this.#trouble };
        await sleep(seconds * 1000, undefined, { signal: turn.signal }).catch(() => turn.signal.throwIfAborted());
        continue;
      }
      // A result that came before the agent heard its steering is out of date.
      if (ending && (ending.type === "error" || this.#unheard.length === 0)) return yield ending;
      messages = [];
    }
  }

  async *#sit(turn: Turn, message: string): AsyncGenerator<AgentEvent, AgentEvent | undefined> {
    const { driver, setting, command, proxy, mailbox } = this.#parts;
    yield* this.#leftovers();
    const { args, env, files = {}, ...paths } = await driver.invoke(setting, turn, this.id);
    await writeFiles(setting.home, files);
    const whole = { ...turn.env, ...bypassingProxies(turn.env), ...env, HOME: setting.home };
    const launch = await confine({ command, args, env: whole }, setting.context.log);

    const over = new AbortController();
    const signal = AbortSignal.any([turn.signal, over.signal]);
    const stdin = new PassThrough();
    stdin.write(driver.encode?.(message) ?? message);
    if (!driver.listens) stdin.end();
    const reveal = await hide(turn.workspace, paths.hide);
    let started = async () => {};
    let exited: Promise<void> | undefined;
    try {
      started = await hide(turn.workspace, paths.hideAtStart);
      exited = forward(runProcess({ ...launch, cwd: turn.workspace, stdin, signal }), mailbox, signal);
      this.#sitting = { turn, stdin, started, end: () => over.abort() };
      return yield* this.#follow(this.#sitting);
    } finally {
      this.#sitting = undefined;
      this.answered = false;
      over.abort();
      await Promise.all([exited, proxy.interrupt()]);
      await started();
      await reveal();
    }
  }

  /** Returns how the process ended its turn, or undefined if it must be interrupted for steering. */
  async *#follow({ turn, stdin, started, end }: Sitting): AsyncGenerator<AgentEvent, AgentEvent | undefined> {
    const { driver, mailbox } = this.#parts;
    const read = driver.reader();
    let interrupted = false;
    this.#trouble = undefined;
    this.#advanced = false;
    let ending: AgentEvent | undefined;
    const failure = (message: string): AgentEvent => ({ type: "error", kind: "agent", message });

    for (;;) {
      const next = await mailbox.take();
      if (next.type === "usage") {
        this.answered = true;
        this.#trouble = undefined;
        yield next;
      } else if (next.type === "refusal") {
        this.#trouble = next.final ? undefined : next.refusal;
        if (next.final) return { type: "error", ...next.refusal };
        yield { type: "text", text: `Legion will ask the model again. ${next.refusal.message}` };
      } else if (next.type === "request") {
        this.#advanced ||= this.answered && !this.#trouble;
        if (driver.readsRequests) {
          const learnt = read({ type: "request", body: parseJson(String(next.body)) });
          yield* learnt.filter((event) => event.type === "tool-result");
        }
        // Between two requests no tool is running, so nothing is lost by stopping here and resuming.
        interrupted ||= !driver.listens && this.answered && this.id !== undefined && this.#unheard.length > 0;
        if (interrupted) {
          setTimeout(end, SETTLE_MS).unref();
          continue;
        }
        await started();
        if (!ending) await turn.permit();
        next.answer(!ending);
      } else {
        next.taken();
        if (next.event.type === "exit") {
          if (ending || interrupted) return ending;
          return failure(`${driver.title} ${next.event.how} before it gave a result.`);
        }
        for (const event of ending ? [] : eventsIn(next.event, read)) {
          if (event.type !== "finished" && event.type !== "failed") {
            yield* this.#note(event, turn);
            continue;
          }
          ending =
            event.type === "failed" ? failure(`${driver.title} failed: ${event.message}`) : resultIn(event.message);
          stdin.end();
          setTimeout(end, GRACE_MS).unref();
        }
      }
    }
  }

  *#note(event: Exclude<CliEvent, { type: "finished" | "failed" }>, { workspace }: Turn): Iterable<AgentEvent> {
    if (event.type === "session") this.id = SessionId.safeParse(event.id).data ?? this.id;
    else if (event.type === "heard") this.#unheard = this.#unheard.filter((text) => text !== event.text);
    else if (event.type !== "tool" || !event.paths) yield event;
    else yield { ...event, paths: event.paths.map((path) => fromWorkspace(workspace, path)) };
  }

  /** Of what an ended process left behind, only the money matters. */
  #leftovers(): AgentEvent[] {
    return this.#parts.mailbox.takeAll().filter((left) => left.type === "usage");
  }
}

function eventsIn(output: Exclude<ProcessEvent, { type: "exit" }>, read: (json: unknown) => CliEvent[]): CliEvent[] {
  const json = output.type === "stdout" && output.line.startsWith("{") ? parseJson(output.line) : undefined;
  return json === undefined ? [{ type: "text", text: output.line }] : read(json);
}

/** Passes on a process's output one line at a time. Once the process is being ended, only its exit is of interest. */
async function forward(output: AsyncIterable<ProcessEvent>, mailbox: Mailbox<Happening>, signal: AbortSignal) {
  let release = () => {};
  signal.addEventListener("abort", () => release());
  for await (const event of output) {
    if (signal.aborted && event.type !== "exit") continue;
    await new Promise<void>((taken) => {
      release = taken;
      mailbox.put({ type: "output", event, taken });
      if (event.type === "exit") taken();
    });
  }
}

/** The key proxy is on loopback, where a runner's own proxy cannot reach. */
function bypassingProxies(env: Environment): Environment {
  const hosts = [env.no_proxy ?? env.NO_PROXY, "127.0.0.1"].filter(Boolean).join(",");
  return { NO_PROXY: hosts, no_proxy: hosts };
}
