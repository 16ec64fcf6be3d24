import { z } from "zod";
import type { CliEvent } from "./driver.ts";
import { toolResult } from "./tool-events.ts";

const Request = z.object({ contents: z.array(z.object({ parts: z.array(z.unknown()) })) });
const Response = z.object({
  functionResponse: z.object({ id: z.string().min(1), response: z.object({ output: z.string() }) }),
});

/** The lines that follow a failed command's output. They end the text, but for a wrapper's closing tag. */
const FAILED = /\n(?:Exit Code|Signal): \S+(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*(?:\s*<\/\w+>)?\s*$/;

/**
 * Gemini CLI prints `success` for a command whatever its status, and tells the truth only to the model. So a command's
 * result is held until the next request has been seen. The two may arrive in either order.
 */
export class Exits {
  readonly #held = new Map<string, string>();
  readonly #failed = new Map<string, boolean>();

  printed(id: string, output: string): CliEvent[] {
    this.#held.set(id, output);
    return this.#release({ all: false });
  }

  requested(body: unknown): CliEvent[] {
    const contents = Request.safeParse(body).data?.contents ?? [];
    for (const part of contents.at(-1)?.parts ?? []) {
      const told = Response.safeParse(part).data?.functionResponse;
      if (told) this.#failed.set(told.id, FAILED.test(told.response.output.slice(-1000)));
    }
    return this.#release({ all: false });
  }

  /** The CLI has moved on, so no more will be learnt. */
  flush(): CliEvent[] {
    const rest = this.#release({ all: true });
    this.#failed.clear();
    return rest;
  }

  #release({ all }: { all: boolean }): CliEvent[] {
    return [...this.#held].flatMap(([id, output]) => {
      // The printed id has the tool's name in front.
      const failed = [...this.#failed].find(([told]) => id === told || id.endsWith(`__${told}`))?.[1];
      if (failed === undefined && !all) return [];
      this.#held.delete(id);
      return [toolResult(id, !failed, output)];
    });
  }
}
