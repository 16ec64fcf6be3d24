import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { endGroup, error, setSecret, startGroup, warning } from "@actions/core";
import type { Secrets } from "./secrets.ts";

/** The Actions log. Workflow commands are off whenever text is written, so no output can pass for one. */
export class Log {
  readonly #secrets: Secrets;
  #resumeToken: string | undefined;

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  /** Hides a value from the log, and from everything else that the job sends. */
  mask(name: string, value: string): void {
    if (!value.trim()) return;
    this.#secrets.add(name, value);
    this.#resumeCommands();
    setSecret(value);
  }

  /** Writes a line, and returns it as it was shown. */
  line(text: string): string {
    if (!this.#resumeToken) {
      this.#resumeToken = randomUUID();
      process.stdout.write(`::stop-commands::${this.#resumeToken}\n`);
    }
    const shown = this.#secrets.redact(text);
    process.stdout.write(`${shown}\n`);
    return shown;
  }

  /** Await it between lines of a long output. What the runner has not yet read would otherwise pile up in memory. */
  async drained(signal: AbortSignal): Promise<void> {
    if (process.stdout.writableNeedDrain) await once(process.stdout, "drain", { signal }).catch(() => undefined);
  }

  async group<T>(title: string, work: () => Promise<T>): Promise<T> {
    this.#resumeCommands();
    startGroup(this.#secrets.redact(title));
    try {
      return await work();
    } finally {
      this.#resumeCommands();
      endGroup();
    }
  }

  error(message: string): void {
    this.#resumeCommands();
    error(this.#secrets.redact(message));
  }

  warning(message: string): void {
    this.#resumeCommands();
    warning(this.#secrets.redact(message));
  }

  close(): void {
    this.#resumeCommands();
  }

  #resumeCommands(): void {
    if (this.#resumeToken) process.stdout.write(`::${this.#resumeToken}::\n`);
    this.#resumeToken = undefined;
  }
}

const TAIL_CHARACTERS = 6000;

/** The end of some output, for a failure's message. Give it redacted lines: a secret cut in two escapes redaction. */
export class Tail {
  #text = "";

  add(line: string): void {
    this.#text += `\n${line}`;
    // Cutting copies the text, so it is not done for every line.
    if (this.#text.length > 4 * TAIL_CHARACTERS) this.#text = this.#text.slice(-TAIL_CHARACTERS);
  }

  after(message: string): string {
    const output = this.#text.slice(-TAIL_CHARACTERS).trim();
    return output ? `${message} Its output ended:\n\n${output}` : message;
  }
}
