import { styleText } from "node:util";
import type { Span, Style } from "../runtime/cli-command.ts";
import { printable } from "../text/characters.ts";

export type { Span, Style };

export interface Output {
  json: boolean;
  /** Where progress goes. */
  stream: NodeJS.WriteStream;
  say(...spans: Span[]): void;
  warn(text: string): void;
  problem(text: string): void;
  /** The one line of JSON. Only the first call counts, and only with `--json`. */
  result(value: unknown): void;
}

export function createOutput({ json }: { json: boolean }): Output {
  const stream = json ? process.stderr : process.stdout;
  // A reader that goes away, such as `head`, must not end the command before it has cleaned up.
  for (const each of [process.stdout, process.stderr]) each.on("error", () => {});
  let answered = false;
  return {
    json,
    stream,
    say: (...spans) => writeLine(stream, spans),
    warn: (text) => writeLine(process.stderr, [["yellow", text]]),
    problem: (text) => writeLine(process.stderr, [["red", text]]),
    result(value) {
      if (json && !answered) process.stdout.write(`${JSON.stringify(value)}\n`);
      answered = true;
    },
  };
}

function writeLine(stream: NodeJS.WriteStream, spans: Span[]): void {
  const colour = stream.isTTY && stream.hasColors();
  const pieces = spans.map((span) => {
    if (typeof span === "string") return printable(span);
    return colour ? styleText(span[0], printable(span[1]), { stream }) : printable(span[1]);
  });
  stream.write(`${pieces.join("")}\n`);
}

export function indent(text: string, width = 2): string {
  return text.replace(/^(?=.)/gm, " ".repeat(width));
}
