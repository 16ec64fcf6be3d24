import { parseXml, XmlElement } from "@rgrove/parse-xml";
import { z } from "zod";
import { parseJson } from "../failure.ts";

export interface TestCase {
  /** Its file, class or package, where the report has one. */
  group: string;
  /** As the runner's filter takes it. */
  name: string;
  /** What is written in the test's file: the name without its parents and parameters. */
  title: string;
  status: "passed" | "failed" | "skipped";
}

export const idOf = ({ group, name }: TestCase) => (group ? `${group} ${name}` : name);

/** One test for each name, with the worst of its results. */
export function byId(cases: TestCase[] = []): Map<string, TestCase> {
  const order = ["skipped", "passed", "failed"];
  return new Map(
    cases.toSorted((a, b) => order.indexOf(a.status) - order.indexOf(b.status)).map((one) => [idOf(one), one]),
  );
}

export function readJunit(xml: string): TestCase[] {
  const within = (element: XmlElement) => element.children.filter((child) => child instanceof XmlElement);
  const casesIn = (element: XmlElement): TestCase[] => {
    if (element.name !== "testcase") return within(element).flatMap(casesIn);
    const { classname: group = "", name = "" } = element.attributes;
    const marks = within(element);
    // pytest lists a file that it could not import, or skipped whole, as a test.
    if (!name || marks.some(({ attributes }) => attributes.message?.startsWith("collection "))) return [];
    const has = (...names: string[]) => marks.some((mark) => names.includes(mark.name));
    const status = has("failure", "error") ? "failed" : has("skipped") ? "skipped" : "passed";
    return [{ group, name, title: name.replace(/(?<=.)[[(].*/s, ""), status }];
  };
  try {
    // Runners copy a test's output into the report, control characters and all.
    const { root } = parseXml(xml.replace(/[^\P{Cc}\t\n\r]|&#(x1b|27|0);/giu, ""));
    return root ? casesIn(root) : [];
  } catch {
    return [];
  }
}

const JestReport = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      assertionResults: z.array(z.object({ fullName: z.string(), title: z.string(), status: z.string() })),
    }),
  ),
});

/** Vitest writes the same. `root` is taken off the files' names. */
export function readJest(json: string, root: string): TestCase[] {
  return (JestReport.safeParse(parseJson(json)).data?.testResults ?? []).flatMap((file) =>
    file.assertionResults.map(({ fullName, title, status }) => ({
      group: file.name.replace(`${root}/`, ""),
      name: fullName.trim(),
      title,
      status: status === "passed" || status === "failed" ? status : "skipped",
    })),
  );
}

/** Runners report a file that has no tests, or that crashed, as a test of that name. */
const NOT_A_TEST = /^\S+\.[cm]?[jt]sx?( exited .*)?$|^(Uncaught exception|Unhandled rejection|No tests found) in /;

export function readTap(lines: string[]): TestCase[] {
  const cases: TestCase[] = [];
  const parents: string[] = [];
  let inDetails: string | undefined;
  for (const line of lines) {
    if (inDetails !== undefined) {
      // Node reports a `describe` as it does a test, even if all in it were skipped.
      if (line === `${inDetails}type: 'suite'`) cases.pop();
      if (line === `${inDetails}...`) inDetails = undefined;
      continue;
    }
    inDetails = /^( +)---$/.exec(line)?.[1];
    const [, indent = "", subtest] = /^( *)# Subtest: (.*)/.exec(line) ?? [];
    if (subtest) parents.splice(indent.length / 4, Infinity, subtest);
    const [, depth = "", result, text = "", directive] =
      /^( *)(ok|not ok) \d+ (?:- )?(.*?)( # (?:SKIP|TODO)\b.*)?$/i.exec(line) ?? [];
    if (!result || NOT_A_TEST.test(text)) continue;
    // AVA puts the file's name first, but only when it runs several.
    const name = text.replace(/^.* › /, "").replace(/\\([#\\])/g, "$1");
    const group = parents.slice(0, depth.length / 4).join(" ");
    cases.push({ group, name, title: name, status: directive ? "skipped" : result === "ok" ? "passed" : "failed" });
  }
  return cases;
}

const GoEvent = z.object({ Package: z.string().default(""), Output: z.string() });
const GO = { PASS: "passed", FAIL: "failed", SKIP: "skipped" } as const;

/** The output of `go test -v`, or of `-json`, in which packages are interleaved. */
export function readGo(lines: string[]): TestCase[] {
  const cases: TestCase[] = [];
  let unplaced: TestCase[] = [];
  for (const raw of lines) {
    const event = raw.startsWith("{") ? GoEvent.safeParse(parseJson(raw)).data : undefined;
    const line = event?.Output ?? raw;
    const [, result, name = ""] = /--- (PASS|FAIL|SKIP): (\S+) \(/.exec(line) ?? [];
    if (result) {
      const status = GO[result as keyof typeof GO];
      const one = { group: event?.Package ?? "", name, title: name.split("/")[0] ?? "", status };
      cases.push(one);
      if (!event) unplaced.push(one);
    }
    const group = /^(?:ok|FAIL)\s*\t(\S+)/.exec(line)?.[1];
    if (!group) continue;
    for (const one of unplaced) one.group = group;
    unplaced = [];
  }
  return cases;
}

export function readCargo(lines: string[]): TestCase[] {
  let group = "";
  return lines.flatMap((line): TestCase[] => {
    group = /^\s+(?:Running (?:unittests )?|Doc-tests )(\S+)/.exec(line)?.[1] ?? group;
    const [, text, result] = /^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)/.exec(line) ?? [];
    if (!text) return [];
    // An example in the docs is named for its line, which any edit above it moves.
    const name = text.replace(/ \(line \d+\).*/, "");
    const status = result === "ok" ? "passed" : result === "FAILED" ? "failed" : "skipped";
    return [{ group, name, title: name.split(/::| - /).at(-1) ?? name, status }];
  });
}

/** The output of `unittest -v`. A docstring, or what the test prints, puts its result on a later line. */
export function readUnittest(lines: string[]): TestCase[] {
  let open: Omit<TestCase, "status"> | undefined;
  return lines.flatMap((line): TestCase[] => {
    const [, name, group = ""] = /^\s*(\w+) \(([\w.]+)\)/.exec(line) ?? [];
    if (name)
      open = group.includes("_FailedTest") ? undefined : { group: group.replace(`.${name}`, ""), name, title: name };
    const result = /(?:^|\.\.\. )(ok$|FAIL$|ERROR$|skipped|expected failure)/.exec(line)?.[1];
    const test = open;
    if (!result || !test) return [];
    open = undefined;
    return [{ ...test, status: result === "ok" ? "passed" : /^[A-Z]/.test(result) ? "failed" : "skipped" }];
  });
}
