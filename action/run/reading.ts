import type { AgentEvent } from "../agents/agent.ts";

/** These give names, and no content. */
const LISTS = /^(glob|list_directory)$/i;
const QUOTED_CHARACTERS = 500;

/** Follows an agent's attempts to read files, with whichever tool its CLI has for that. */
export class Reading {
  readonly #attempts = new Set<string>();
  #succeeded = false;
  #lastError: string | undefined;

  observe(event: AgentEvent): void {
    if (event.type === "tool" && ["read", "shell"].includes(event.kind) && !LISTS.test(event.name))
      this.#attempts.add(event.id);
    if (event.type !== "tool-result" || !this.#attempts.delete(event.id)) return;
    if (event.ok) this.#succeeded = true;
    else this.#lastError = event.output.trim().slice(0, QUOTED_CHARACTERS);
  }

  /** Set while the agent has tried to read, and has never been able to. */
  get problem(): string | undefined {
    if (this.#succeeded || this.#lastError === undefined) return undefined;
    return (
      "Every attempt to read a file failed, so this verdict does not count. Read a file that exists before you " +
      `judge, or escalate if none can be read. The last attempt gave: ${this.#lastError || "no output"}`
    );
  }
}
