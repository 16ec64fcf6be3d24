import { readFile, realpath, stat } from "node:fs/promises";
import { resolve, sep } from "node:path";
import { parseXml, XmlElement } from "@rgrove/parse-xml";
import { z } from "zod";
import { messageOf } from "../failure.ts";
import { decodeText } from "../protocol/text.ts";
import { entry } from "./collections.ts";
import { type Listed, sameFiles } from "./elsewhere.ts";

const LARGEST_REPORT_BYTES = 100 * 1024 * 1024;
const LONGEST_GO_BLOCK = 5000;
const FORMATS = "Legion reads LCOV, Cobertura, JaCoCo, Go's profile, and `coverage json --show-contexts`";

/** By file and line, the tests that ran it: none if it never ran, and "" for a test that the report does not name. */
export type Measured = Map<string, Map<number, Set<string>>>;

/** A line that could run, and a test that ran it. */
type Add = (file: string, line: number, test: string | undefined) => void;

function readLcov(text: string, add: Add): void {
  let [test, file] = ["", ""];
  for (const [, key, value = ""] of text.matchAll(/^(TN|SF|DA):(.*)/gm)) {
    const [line, hits] = value.split(",");
    if (key === "TN") test = value;
    else if (key === "SF") file = value;
    else if (hits) add(file, Number(line), Number(hits) > 0 ? test : undefined);
  }
}

function readGoProfile(text: string, add: Add): void {
  for (const [, file = "", from, to, statements, hits] of text.matchAll(/^(.+):(\d+)\.\d+,(\d+)\.\d+ (\d+) (\d+)$/gm)) {
    const last = Number(statements) > 0 ? Math.min(Number(to), Number(from) + LONGEST_GO_BLOCK) : 0;
    for (let line = Number(from); line <= last; line++) add(file, line, Number(hits) > 0 ? "" : undefined);
  }
}

const CoveragePy = z.object({
  files: z.record(
    z.string(),
    z.object({
      executed_lines: z.array(z.int()),
      missing_lines: z.array(z.int()),
      contexts: z.record(z.string(), z.array(z.string())).default({}),
    }),
  ),
});

function readCoveragePy(text: string, add: Add): void {
  const files = CoveragePy.safeParse(JSON.parse(text)).data?.files ?? {};
  for (const [file, { executed_lines, missing_lines, contexts }] of Object.entries(files)) {
    for (const line of missing_lines) add(file, line, undefined);
    for (const line of executed_lines)
      for (const test of contexts[line] ?? [""]) add(file, line, test.replace(/\|(run|setup|teardown)$/, ""));
  }
}

function readXml(text: string, add: Add): void {
  const sources: string[] = [];
  function walk({ name, attributes, children }: XmlElement, file: string): void {
    if (name === "source")
      sources.push(
        children
          .map((inner) => ("text" in inner ? inner.text : ""))
          .join("")
          .trim(),
      );
    const { filename, number, nr, hits, ci } = attributes;
    if (name === "line") add(file, Number(number ?? nr), Number(hits ?? ci) > 0 ? "" : undefined);
    let inside =
      name === "package" ? (attributes.name ?? "") : name === "sourcefile" ? `${file}/${attributes.name}` : file;
    // With several roots, the report does not say which is meant.
    if (filename) inside = sources.length === 1 ? `${sources[0]}/${filename}` : filename;
    for (const inner of children) if (inner instanceof XmlElement) walk(inner, inside);
  }
  const { root } = parseXml(text);
  if (root) walk(root, "");
}

/** What a report says of this repository's files. If it says nothing, `problem` says why. */
export function measuredIn(index: Listed, text: string): { measured: Measured; problem?: string } {
  const measured: Measured = new Map();
  const paths = new Map<string, string>();
  const ours = (file: string) => {
    const [best, next] = file.includes("node_modules") ? [] : sameFiles(index, file);
    return best && (best.shared !== next?.shared || (best.isWhole && !next.isWhole)) ? best.path : "";
  };
  const start = text.trimStart().slice(0, 5);
  const read =
    start === "mode:" ? readGoProfile : start[0] === "<" ? readXml : start[0] === "{" ? readCoveragePy : readLcov;
  try {
    read(text.replaceAll("\r\n", "\n").trimStart(), (file, line, test) => {
      const path = entry(paths, file, () => ours(file));
      if (!path || !Number.isInteger(line)) return;
      const tests = entry(
        entry(measured, path, () => new Map()),
        line,
        () => new Set(),
      );
      if (test !== undefined) tests.add(test);
    });
  } catch (error) {
    return { measured: new Map(), problem: `is damaged (${messageOf(error).split("\n")[0]})` };
  }
  if (measured.size > 0) return { measured };
  return {
    measured,
    problem: paths.size > 0 ? "covers no file of this repository" : `is no coverage report. ${FORMATS}`,
  };
}

/** With `within`, the file is one of that folder, and no link may lead out of it. */
export async function readMeasured(
  index: Listed,
  given: string,
  within?: string,
): Promise<ReturnType<typeof measuredIn>> {
  const file = await realpath(resolve(within ?? "", given)).catch(() => "");
  if (within && file && !file.startsWith((await realpath(within)) + sep))
    return { measured: new Map(), problem: "is outside the repository" };
  const found = await stat(file).catch(() => undefined);
  if (!found?.isFile()) return { measured: new Map(), problem: "is not a file" };
  if (found.size > LARGEST_REPORT_BYTES) return { measured: new Map(), problem: "is larger than 100 MiB" };
  return readFile(file).then(
    (bytes) => measuredIn(index, decodeText(bytes)),
    (error) => ({ measured: new Map(), problem: `could not be read (${messageOf(error)})` }),
  );
}

/** Those of the lines that could have run and did not. Without `among`, all such lines. */
export const unreachedIn = (measured: Measured, path: string, among?: Set<number>): number[] =>
  [...(measured.get(path) ?? [])]
    .flatMap(([line, tests]) => (tests.size === 0 && (among?.has(line) ?? true) ? line : []))
    .sort((a, b) => a - b);

/** The named tests that ran any of a file's lines from `first` to `last`, those that ran the most first. */
export function testsThatRan(measured: Measured, path: string, { first = 0, last = Infinity } = {}) {
  const counts = new Map<string, number>();
  for (const [line, tests] of measured.get(path) ?? []) {
    if (first <= line && line <= last)
      for (const test of tests) if (test) counts.set(test, (counts.get(test) ?? 0) + 1);
  }
  return Array.from(counts, ([test, lines]) => ({ test, lines })).sort((a, b) => b.lines - a.lines);
}

/** Such as `3-5, 9`. */
export const asRanges = (lines: number[]): string =>
  lines
    .map((line, at) => {
      const [follows, leads] = [lines[at - 1] === line - 1, lines[at + 1] === line + 1];
      return follows ? (leads ? "" : `-${line}`) : `${at > 0 ? ", " : ""}${line}`;
    })
    .join("");
