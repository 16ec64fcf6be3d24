import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { z } from "zod";
import { parseJson } from "../failure.ts";
import type { Dialect } from "./routes.ts";

/** `input` is the whole input, with what was read from the cache and written to it. */
export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

const LARGEST_BODY = 16 * 1024 * 1024;
const BYTES_PER_TOKEN = 4;
const LAST_EVENT = /^(message_stop|response\.(completed|incomplete|failed))$/;

const Fields = z.record(z.string(), z.unknown()).catch({});

/** The counts in one message, by their names without the groups they stand in. */
function countsIn(usage: unknown): [string, number][] {
  return Object.entries(Fields.parse(usage)).flatMap(([name, value]): [string, number][] => {
    if (typeof value !== "number") return /^(input|prompt)_tokens_details$/.test(name) ? countsIn(value) : [];
    return Number.isSafeInteger(value) && value > 0 ? [[name, value]] : [];
  });
}

const READERS: Record<Dialect, (count: (...names: string[]) => number) => Tokens> = {
  anthropic: (count) => ({
    input: count("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    output: count("output_tokens"),
    cacheRead: count("cache_read_input_tokens"),
    cacheWrite: count("cache_creation_input_tokens"),
  }),
  openai: (count) => ({
    input: count("input_tokens") || count("prompt_tokens"),
    output: count("output_tokens") || count("completion_tokens"),
    cacheRead: count("cached_tokens"),
    cacheWrite: count("cache_write_tokens"),
  }),
  google: (count) => ({
    input: count("promptTokenCount", "toolUsePromptTokenCount"),
    output: count("candidatesTokenCount", "thoughtsTokenCount"),
    cacheRead: count("cachedContentTokenCount"),
    cacheWrite: 0,
  }),
};

/** Reads a provider's answer as it passes, for the tokens that the provider says it used. */
export class Meter {
  /** The stream's last event has been seen. A client need not wait for the connection to close. */
  complete = false;
  /** An error that came inside the stream, as JSON. */
  error: string | undefined;

  readonly #request: { dialect: Dialect; streamed: boolean; bytes: number };
  readonly #decoder = new StringDecoder();
  readonly #events = createParser({ onEvent: ({ data }) => this.#read(data) });
  readonly #counts = new Map<string, number>();
  /** The whole of a plain answer. Of a stream, only the size of the unfinished event matters. */
  #body = "";
  #unparsed = 0;
  #bytes = 0;
  /** Why the model stopped, in the dialects that need send no last event. */
  #finishReason: unknown;

  constructor(request: { dialect: Dialect; streamed: boolean; bytes: number }) {
    this.#request = request;
  }

  add(chunk: Buffer): void {
    this.#bytes += chunk.length;
    this.#unparsed += chunk.length;
    if (this.#unparsed > LARGEST_BODY) return;
    const text = this.#decoder.write(chunk);
    if (this.#request.streamed) this.#events.feed(text);
    else this.#body += text;
  }

  /** An answer that was cut short, or a server that reports nothing, is estimated by size: it was not free. */
  tokens(): Tokens {
    if (this.#body) this.#read(this.#body);
    const count = (...names: string[]) => names.reduce((sum, name) => sum + (this.#counts.get(name) ?? 0), 0);
    const told = READERS[this.#request.dialect](count);
    if (told.input || told.output) return told;
    // Most of a stream is the envelopes of its events.
    const written = this.#request.streamed ? this.#bytes / 20 : this.#bytes;
    const estimate = (bytes: number) => Math.ceil(bytes / BYTES_PER_TOKEN);
    return { ...told, input: estimate(this.#request.bytes), output: estimate(written) };
  }

  /** What is wrong with an answer that has ended, if anything. */
  flaw(): string | undefined {
    if (/malformed|unexpected_tool/i.test(String(this.#finishReason))) return "held a malformed tool call";
    if (/^(error|other)$/i.test(String(this.#finishReason))) return "was cut off";
    return this.#request.streamed && !this.complete && !this.#finishReason ? "was cut off" : undefined;
  }

  #read(data: string): void {
    this.#unparsed = 0;
    if (data === "[DONE]") this.complete = true;
    for (const event of [parseJson(data)].flat().map((json) => Fields.parse(json))) {
      const inner = Fields.parse(event.message ?? event.response);
      // Each count is a running total, and a later event may leave some out.
      for (const [name, value] of countsIn(event.usage ?? event.usageMetadata ?? inner.usage)) {
        this.#counts.set(name, value);
      }
      const choice = Fields.parse([event.candidates ?? event.choices].flat()[0]);
      this.#finishReason ||=
        choice.finishReason ?? choice.finish_reason ?? Fields.parse(event.promptFeedback).blockReason;
      const error = event.error ?? inner.error ?? (event.type === "error" ? event : undefined);
      if (error) this.error = JSON.stringify({ error });
      if (typeof event.type === "string" && LAST_EVENT.test(event.type)) this.complete = true;
    }
  }
}
