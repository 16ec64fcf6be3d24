import { languageOf } from "../../protocol/syntax/language.ts";
import { entry } from "../collections.ts";
import { sameFiles } from "../elsewhere.ts";
import type { Git } from "../git.ts";
import { outlineIn, type Snapshot } from "../snapshot.ts";
import { type Declared, lastName, ownerOf, symbolAt } from "../symbols/outline.ts";
import { findSymbols, siteOf, testsOf } from "../symbols/uses.ts";
import { shorten, some } from "../text.ts";
import { framesIn, type LoggedFrame } from "./frames.ts";

const MOST = { frames: 200, explained: 8, tests: 5, changes: 3 };

/** What follows is the path inside an installed package, or inside the language's own library. */
const INSTALLED =
  /^.*(?:\/(?:site|dist)-packages|\/[Ll]ib\/python[\d.]*|\/Python\d+\/Lib|node_modules|\/pkg\/mod|\/go[^/]*\/src(?=\/[a-z]+\/)|\/rustc\/\w+|\.cargo\/registry)\/|^node:/;

export interface Frame {
  path: string;
  /** Empty for code outside any function. */
  symbol: string;
  /** In the file as it is now. */
  line: number;
  logged_line?: number;
  /** The file no longer has a function of that name. */
  gone?: boolean;
  tests?: string[];
  changes?: string[];
}

interface Place {
  path: string;
  symbol?: Declared;
}

/** How many of the names, from the innermost outwards, the symbol has. */
function agreement({ name }: Declared, names: string[]): number {
  const own = name.split(".").reverse();
  const differs = own.findIndex((part, at) => part !== names.at(-1 - at));
  return differs === -1 ? own.length + 0.5 : differs;
}

function symbolFor(snapshot: Snapshot, path: string, { names, line = 0, source }: LoggedFrame): Declared | undefined {
  const lines = source ? snapshot.text(path)?.split("\n") : undefined;
  const shows = ({ first, last }: Declared) =>
    Number(
      lines?.slice(first - 1, last).some((text) => text.trim().length > 3 && source?.includes(text.trim())) ?? false,
    );
  const distance = ({ first, last }: Declared) => Math.max(first - line, line - last, 0);
  // A name on its own may be a method's, so it does not prefer the function at the top.
  const score = (symbol: Declared) => (names.length > 1 ? agreement(symbol, names) : 0);
  return outlineIn(snapshot, path)
    ?.symbols.filter(({ name, kind }) => kind !== "type" && lastName(name) === names.at(-1))
    .sort((a, b) => score(b) - score(a) || shows(b) - shows(a) || distance(a) - distance(b))[0];
}

function placeOf(snapshot: Snapshot, frame: LoggedFrame): Place | undefined {
  const { file, names } = frame;
  const installed = file === undefined ? undefined : INSTALLED.exec(file)?.[0];
  const within = installed ? file?.slice(installed.length).replace(/@v[^/]+/, "") : file;
  const candidates = sameFiles(snapshot.index, within ?? "").filter(
    // The project itself may be what is installed, and another's `models.py` is not ours.
    ({ path, shared, isWhole }) =>
      !installed || shared === within?.split("/").length || (shared > 1 && (isWhole || languageOf(path) === "go")),
  );
  for (const { path, shared } of candidates) {
    if (file?.endsWith(".java") && shared < file.split("/").length && path.includes("/")) continue;
    const symbol = symbolFor(snapshot, path, frame);
    if (symbol && !(installed && shared === 1 && path.includes("/"))) return { path, symbol };
  }
  if (installed && !/-packages/.test(installed)) return undefined;
  const moved = installed || file?.endsWith(".java") ? undefined : byName(snapshot, frame);
  const [best, next] = candidates;
  const isSure =
    best && (best.shared > 1 || (!installed && (best.isWhole || names.length === 0))) && best.shared !== next?.shared;
  if (isSure && file?.endsWith(".java") && best.shared < file.split("/").length) return undefined;
  return moved ?? (isSure ? { path: best.path } : undefined);
}

/** For a bundle, a binary without debug information, or a function that has moved: the only one of that name. */
function byName(snapshot: Snapshot, { file, names, source }: LoggedFrame): Place | undefined {
  const language = languageOf(file ?? ".rs");
  if (names.length === 0 || (!file && /^(std|core|alloc|__rustc)$/.test(names[0] ?? ""))) return undefined;
  const kin = snapshot.index.paths.filter((path) => languageOf(path) === language);
  const name = names.slice(/^[A-Z]/.test(names.at(-2) ?? "") ? -2 : -1).join(".");
  const modules = file ? [] : names.slice(1, -name.split(".").length);
  const all = findSymbols(snapshot, name, kin).filter(({ path, symbol }) => {
    if (symbol.kind !== "function") return false;
    if (language === "python")
      return source !== undefined && source.length > 8 && snapshot.text(path)?.includes(source);
    if (language === "rust") return !file && modules.every((module) => module === "tests" || path.includes(module));
    // A minifier's names mean nothing.
    return language === "script" && name.length > 3;
  });
  return all.length === 1 ? all[0] : undefined;
}

/** The line that shows the same source, or that calls the next frame; else the logged one if it is in the function. */
function lineOf(snapshot: Snapshot, { path, symbol }: Place, frame: LoggedFrame, beside: LoggedFrame[]): number {
  const lines = snapshot.text(path)?.split("\n") ?? [];
  const { first = 1, last = lines.length } = symbol ?? {};
  const logged = frame.line ?? 0;
  const nearest = (all: number[]) =>
    all.filter((line) => first <= line && line <= last).sort((a, b) => Math.abs(a - logged) - Math.abs(b - logged))[0];
  const same = lines.flatMap((text, at) =>
    text.trim().length > 3 && frame.source?.includes(text.trim()) ? at + 1 : [],
  );
  const callees = beside.map(({ names }) => names.at(names.at(-1) === "constructor" ? -2 : -1));
  const calls = outlineIn(snapshot, path)?.references.filter((it) => it.call && callees.includes(it.chain.at(-1)));
  return nearest(same) ?? nearest(calls?.map(({ line }) => line) ?? []) ?? nearest([logged]) ?? symbol?.line ?? last;
}

/** The frames of a log that are this repository's, in the log's order and each once. */
export function locateFrames(snapshot: Snapshot, log: string): Frame[] {
  const logged = framesIn(log);
  const frames = new Map<string, Frame | undefined>();
  for (const [at, frame] of logged.entries()) {
    const key = JSON.stringify([frame.file, frame.line, frame.names]);
    if (frames.has(key) || frames.size === MOST.frames * 10) continue;
    const place = placeOf(snapshot, frame);
    frames.set(key, undefined);
    if (!place) continue;
    // Python lists the caller first, and the others last.
    const callee = logged[at + (frame.file?.endsWith(".py") ? 1 : -1)];
    const line = lineOf(snapshot, place, frame, callee ? [callee] : []);
    const outline = outlineIn(snapshot, place.path);
    const gone = !place.symbol && frame.names.length > 0;
    const symbol = place.symbol?.name ?? (gone ? frame.names.join(".") : outline && symbolAt(outline, line)?.name);
    frames.set(key, { path: place.path, symbol: symbol ?? "", line, logged_line: frame.line, ...(gone && { gone }) });
  }
  // Rust says where it panicked with no name, and then again among the frames.
  const found = [...frames].flatMap(([key, frame]) => (frame ? { frame, isNamed: !key.endsWith("[]]") } : []));
  const isRepeated = ({ path, logged_line }: Frame) =>
    found.some(({ frame, isNamed }) => isNamed && frame.path === path && frame.logged_line === logged_line);
  return found.flatMap(({ frame, isNamed }) => (isNamed || !isRepeated(frame) ? frame : [])).slice(0, MOST.frames);
}

/** Adds to the first few functions their tests, and the last commits up to `revision` that changed their lines. */
export async function explainFrames(snapshot: Snapshot, frames: Frame[], git: Git, revision: string): Promise<Frame[]> {
  const isInnermostLast = frames[0]?.path.endsWith(".py");
  const explained = new Map<Declared, Frame>();
  for (const frame of isInnermostLast ? frames.toReversed() : frames) {
    const symbols = outlineIn(snapshot, frame.path)?.symbols ?? [];
    const symbol = symbols.find(
      ({ name, first, last }) => name === frame.symbol && first <= frame.line && frame.line <= last,
    );
    if (!symbol || explained.size === MOST.explained || entry(explained, symbol, () => frame) !== frame) continue;
    const outer = symbol.inner ? symbols.find((it) => !it.inner && it.name === ownerOf(symbol.name)) : symbol;
    const tests = outer ? testsOf(snapshot, { path: frame.path, symbol: outer }) : [];
    frame.tests = [...new Set(tests.map(siteOf))].slice(0, MOST.tests);
    const range = `-L${symbol.first},${symbol.last}:${frame.path}`;
    const log = [
      "log",
      `-${MOST.changes}`,
      "--no-patch",
      "--no-show-signature",
      "--format=%x00%h %as %s",
      range,
      revision,
    ];
    // A file that was never committed has no history.
    const commits = (await git(log).then(String, () => "")).split("\0").slice(1);
    frame.changes = commits.map((commit) => shorten(commit.split("\n", 1).join(), 120));
  }
  return frames;
}

export const describeFrame = ({ path, symbol, line, logged_line, gone, tests, changes }: Frame): string =>
  [
    `${path}:${line}${symbol && ` in ${symbol}`}` +
      (gone
        ? " (the file no longer has it)"
        : logged_line && logged_line !== line
          ? ` (line ${logged_line} in the log)`
          : ""),
    ...(tests ? [`Tests: ${some(tests, MOST.tests) || "none found"}`] : []),
    ...(changes ?? []).map((change) => `Changed in ${change}`),
  ].join("\n    ");
