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

interface Metered {
  dialect: Dialect;
  streamed: boolean;
  /** The stream is in Bedrock's binary frames, not server-sent events. */
  framed?: boolean;
  bytes: number;
}

/** With a key of the team's own behind it, OpenRouter's `cost` is only its fee. */
const Charged = z
  .object({
    cost: z.number().min(0),
    is_byok: z.boolean().catch(false),
    cost_details: z.object({ upstream_inference_cost: z.number().min(0) }).catch({ upstream_inference_cost: 0 }),
  })
  .transform(({ cost, is_byok, cost_details }) => cost + (is_byok ? cost_details.upstream_inference_cost : 0));

/** Reads a provider's answer as it passes, for the tokens that the provider says it used. */
export class Meter {
  /** The stream's last event has been seen. A client need not wait for the connection to close. */
  complete = false;
  /** An error that came inside the stream, as JSON. */
  error: string | undefined;
  /** The model that says it answered, which the name of a deployment does not tell. */
  model: string | undefined;
  /** What a gateway says that the request cost. */
  dollars: number | undefined;

  readonly #request: Metered;
  readonly #decoder = new StringDecoder();
  readonly #events = createParser({ onEvent: ({ data }) => this.#read(data) });
  readonly #counts = new Map<string, number>();
  /** The whole of a plain answer. Of a stream, only the size of the unfinished event matters. */
  #body = "";
  #unparsed = 0;
  #frames: Buffer = Buffer.alloc(0);
  #bytes = 0;
  /** Why the model stopped, in the dialects that need send no last event. */
  #finishReason: unknown;

  constructor(request: Metered) {
    this.#request = request;
  }

  add(chunk: Buffer): void {
    this.#bytes += chunk.length;
    this.#unparsed += chunk.length;
    if (this.#unparsed > LARGEST_BODY) return;
    if (this.#request.framed) this.#addFrames(chunk);
    else if (this.#request.streamed) this.#events.feed(this.#decoder.write(chunk));
    else this.#body += this.#decoder.write(chunk);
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

  /** A frame is its length, its headers' length and a checksum; the headers; the payload; and a checksum. */
  #addFrames(chunk: Buffer): void {
    this.#frames = Buffer.concat([this.#frames, chunk]);
    while (this.#frames.length >= 16) {
      const length = Math.max(16, this.#frames.readUInt32BE(0));
      if (this.#frames.length < length) return;
      const start = 12 + this.#frames.readUInt32BE(4);
      const { bytes, message } = Fields.parse(parseJson(String(this.#frames.subarray(start, length - 4))));
      const type = /[a-z]\w+Exception/.exec(this.#frames.toString("latin1", 12, start))?.[0];
      if (typeof bytes === "string") this.#read(String(Buffer.from(bytes, "base64")));
      else if (type) this.error = JSON.stringify({ error: { type, message } });
      this.#frames = this.#frames.subarray(length);
    }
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
      const usage = Fields.parse(event.usage ?? inner.usage);
      if ("cost" in usage) this.dollars = Charged.safeParse(usage).data ?? this.dollars;
      const model = event.model ?? inner.model;
      if (typeof model === "string" && model) this.model = model;
      const choice = Fields.parse([event.candidates ?? event.choices].flat()[0]);
      this.#finishReason ||=
        choice.finishReason ?? choice.finish_reason ?? Fields.parse(event.promptFeedback).blockReason;
      const error = event.error ?? inner.error ?? (event.type === "error" ? event : undefined);
      if (error) this.error = JSON.stringify({ error });
      if (typeof event.type === "string" && LAST_EVENT.test(event.type)) this.complete = true;
    }
  }
}
