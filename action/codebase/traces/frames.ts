import { stripVTControlCharacters } from "node:util";
import { parseJson } from "../../failure.ts";
import { objectOf } from "../languages/typescript/manifests.ts";

/** A frame as a log has it. */
export interface LoggedFrame {
  /** With `/` between folders. A Rust program without debug information gives none. */
  file?: string;
  line?: number;
  /** The function's name and what holds it, outermost first. Empty if it has none. */
  names: string[];
  /** The line of source, where the log shows it. */
  source?: string;
}

const LONGEST_LINE = 1000;
const FILE = String.raw`(?<file>(?:[A-Za-z]:)?[^\s"'()@]*(?:@[^\s"'()]*)?\.(?:pyi?|[cm]?[jt]sx?|go|rs|java))(?:\?[^\s:)]*)?`;

/** The first that fits a line is taken. None is anchored, since loggers and people put things before a frame. */
const FORMS = [
  // Python, and Sentry's raw form for most languages.
  String.raw`File "(?<file>[^"]+)", line (?<line>\d+)(?:, in (?<name>\S+))?`,
  String.raw`\bat (?:\S*/)?(?<java>[\w$.]+\.[\w$<>]+) ?\((?<file>[\w$]+\.java)(?::(?<line>\d+))?\)`,
  // V8, whose paths may have spaces and brackets.
  String.raw`\bat (?:async |new )*(?<name>[^\s(]+)(?: \[as \S+\])? ?\((?<file>(?:[^()]|\([^()]*\))+?\.[cm]?[jt]sx?)(?:\?[^\s:)]*)?:(?<line>\d+)(?::\d+)?\)`,
  // Copied from Sentry's page.
  String.raw`(?<!\S)${FILE} in (?<name>\S+) at line (?<line>\d+)`,
  // Firefox and Safari, then Vitest.
  String.raw`(?<!\S)(?<name>[\w$.<>/*]*)@(?=\w+:)${FILE}:(?<line>\d+)`,
  String.raw`❯ (?<name>[\w$.]+) ${FILE}:(?<line>\d+)`,
  String.raw`(?<!\S)${FILE}:(?<line>\d+): in (?<name>\S+)`,
  // Go and Rust give the name on the line before.
  String.raw`(?:\bat (?:async )?|❯ |^[>\s]*|\t)${FILE}:(?<line>\d+)(?=:\d| \+0x|\s*$)`,
  String.raw`(?<!\S)${FILE}:(?<line>\d+) \+0x`,
].map((form) => new RegExp(form));

const RUST_NAME = /(?:^|\s)\d+: +(?:0x[\da-f]+ - )?(<?[\w&][^\n]*::[^\n]*?)\s*$/;
const GO_NAME = /(?:created by (\S+)|(\S+\.\S+?)\([^()]*\)\s*$)/;
const NAMELESS =
  /^(|<\w+>|\{\{\w+\}\}|\{closure.*|func\d+|\d+|gowrap\d+|h[\da-f]{16}|Object|Module|exports|module|\?)$/;

function namesIn(written: string): string[] {
  let name = written.replace(/<init>/, "constructor").replace(/lambda\$(\w+)\$\d+/, "$1");
  name = name.replace(/^<(?:&(?:mut )?)?(.+?)(?: as .+)?>::/, "$1::").replace(/<impl (?:.* for )?([^>]+)>/, "$1");
  name = name.replace(/(?<=\w|::)<.*>|\[[^\]]*\]|[(*)]|^.*\/(?=\w)/g, "");
  return name.split(/\.|::|(?<=\w)\$(?=\w)/).filter((part) => !NAMELESS.test(part));
}

/** Sentry's event as JSON, wherever it keeps its frames. */
function framesOfEvent(value: unknown, depth = 0): LoggedFrame[] {
  const event = objectOf(value);
  const [file, line] = [event.abs_path ?? event.absPath ?? event.filename, event.lineno ?? event.lineNo];
  if (typeof file !== "string" || typeof line !== "number")
    return depth > 12 ? [] : Object.values(event).flatMap((inner) => framesOfEvent(inner, depth + 1));
  const text = (field: unknown) => (typeof field === "string" ? field.trim() : undefined);
  const [source, name = "", module = ""] = [event.context_line, event.function, event.module].map(text);
  if (file.endsWith(".java")) return [javaFrame(`${module}.${name}`, file, line)];
  return [{ file: file.replaceAll("\\", "/"), line, names: namesIn(name), source }];
}

/** Java gives the file's name, and the package gives its folder. */
function javaFrame(name: string, file: string, line?: number): LoggedFrame {
  const parts = name.split(".");
  const names = namesIn(name.endsWith("<init>") ? name.split(".").slice(-2).join(".") : parts.slice(-2).join("."));
  return { file: [...parts.slice(0, -2), file].join("/"), line, names };
}

/** The frames in any text, in its order. */
export function framesIn(text: string): LoggedFrame[] {
  const ofEvent = /^\s*[[{]/.test(text) ? framesOfEvent(parseJson(text)) : [];
  if (ofEvent.length > 0) return ofEvent;
  const lines = stripVTControlCharacters(text)
    .split(/\r\n?|\n/)
    .flatMap((line) => (isEscaped(line) ? unescaped(line) : line))
    .map((line) => line.slice(0, LONGEST_LINE));
  const frames: LoggedFrame[] = [];
  for (const [at, text] of lines.entries()) {
    const before = lines[at - 1] ?? "";
    const rust = RUST_NAME.exec(text)?.[1];
    if (rust) {
      frames.push({ names: namesIn(rust) });
      continue;
    }
    const found = /\d/.test(text) || text.includes(".java") ? firstForm(text) : undefined;
    if (!found?.file) continue;
    const file = found.file.replaceAll("\\", "/");
    const line = found.line ? Number(found.line) : undefined;
    if (found.java) frames.push(javaFrame(found.java, file, line));
    else if (file.endsWith(".rs") && RUST_NAME.test(before)) Object.assign(frames.at(-1) ?? {}, { file, line });
    else {
      const [, creator, called] = (file.endsWith(".go") && GO_NAME.exec(before)) || [];
      const names = namesIn(found.name ?? creator ?? called ?? "").slice(found.name ? 0 : 1);
      if (/\bat new /.test(text)) names.push("constructor");
      const source = file.endsWith(".py") ? lines[at + 1]?.trim() : undefined;
      frames.push({ file, line, names, source });
    }
  }
  return frames;
}

/** In a Windows path, `\n` only begins a name. */
const isEscaped = (line: string) => /"[^"]*\\n/.test(line.slice(0, 20_000).replace(/File "[^"]+"/g, '""'));

/** A structured log keeps a whole trace in one string. */
const unescaped = (line: string): string[] =>
  line.replace(/\\(.)/g, (_, sign) => ({ n: "\n", t: "\t", r: "" })[sign as string] ?? sign).split("\n");

function firstForm(text: string) {
  for (const form of FORMS) {
    const groups = form.exec(text)?.groups;
    if (groups) return groups;
  }
  return undefined;
}
