import type { Level } from "../finding.ts";
import type { Change, Found } from "./findings.ts";
import { without } from "./findings.ts";
import { belongsToTests, languageOf } from "./paths.ts";
import { descendants, parse } from "./syntax.ts";

/** The first group is the directive, and the second the rules that it is limited to. */
const DIRECTIVES = {
  python: [
    /#\s*((?:(?:ruff|flake8)\s*:\s*)?noqa)\b(?::\s*((?:[A-Z]+\d+[,\s]*)+))?/gi,
    /#\s*((?:type|pyright|ty|pyrefly)\s*:\s*ignore|ruff\s*:\s*(?:disable|ignore|file-ignore))\b(?:\[([^\]]*)\])?/g,
    /#\s*(pylint\s*:\s*(?:disable(?:-next)?|skip-file))(?:\s*=\s*([\w, -]+))?/g,
    /#\s*(pyright\s*:\s*(?:basic|standard|.*=\s*(?:false|none|warning|information))|mypy\s*:\s*(?:ignore|disable|allow|no-).*)/g,
    /#\s*(pragma[:\s]?\s*no\s*(?:cover|branch)|nosec)\b/gi,
  ],
  script: [
    /^[/*\s]*(@ts-(?:ignore|nocheck|expect-error))/g,
    /^[/*\s]*((?:es|ox)lint-disable(?:-next-line|-line)?)((?:[\s,]+[@\w][\w@/-]*)*)/g,
    /^[/*\s]*(eslint\s.*:\s*\[?\s*["']?(?:off|0|warn|1)\b)/g,
    /^[/*\s]*(biome-ignore(?:-all|-start)?)\s+([\w/]+)/g,
    /^[/*\s]*((?:istanbul|c8|v8)\s+ignore\s+(?!stop)\w+|node:coverage\s+(?:disable|ignore))/g,
  ],
  go: [/^\/\/\s*(nolint)\b(?::([\w,-]+))?/g, /^\/\/(lint:(?:file-)?ignore)\s+([\w,]+)/g],
  rust: [/^(#!?\[allow)\(([^)]*)/g],
  java: [/^(@SuppressWarnings)\(\{?([^})]*)/g],
};

const WHOLE_FILE = /^((ruff|flake8): noqa|@ts-nocheck|(es|ox)lint-disable|pylint: skip-file|mypy: ignore-errors)$/;
/** These have one effect, so there is no rule for them to name. */
const COVERAGE = /^(pragma|istanbul|c8|v8|node: ?coverage)/;

function levelOf({ path, directive, rule }: Suppression): Level {
  const namesRule = rule !== "" && !/^"?(all|warnings|clippy::all)"?$/.test(rule);
  if (namesRule || belongsToTests(path) || COVERAGE.test(directive)) return "note";
  return WHOLE_FILE.test(directive) ? "block" : "explain";
}

interface Suppression {
  path: string;
  line: number;
  directive: string;
  /** Empty when it silences every rule. */
  rule: string;
  code: string;
}

function suppressionsIn(path: string, text: string | undefined): Suppression[] {
  const language = languageOf(path);
  if (!language || text === undefined) return [];
  const { root, comments, lineOf } = parse(path, text);
  const lines = text.split("\n");
  const labels = /no_type_check|\[allow|@SuppressWarnings/.test(text)
    ? descendants(root).filter(({ type }) => /^(Decorator|(inner_)?attribute_item|annotation)$/.test(type))
    : [];
  const unchecked = labels.filter((node) => /\bno_type_check\b/.test(node.text));
  const matches = [
    ...[...comments, ...labels].flatMap((node) =>
      DIRECTIVES[language].flatMap((pattern) =>
        Array.from(node.text.matchAll(pattern), ([, name = "", rules = ""]) => ({ node, name, rules })),
      ),
    ),
    ...unchecked.map((node) => ({ node, name: "no_type_check", rules: "" })),
  ];
  return matches.flatMap(({ node, name, rules }) => {
    const line = lineOf(node);
    const own = lines[line - 1]?.trim() ?? "";
    const alone = own === node.text.trim();
    const code = alone ? `${own} ${lines[line]?.trim() ?? ""}`.trim() : own;
    // Alone at the top of a file, `type: ignore` silences all of it.
    const directive =
      name.toLowerCase().replace(/\s*:\s*/, ": ") + (alone && name.startsWith("type") ? " (on its own line)" : "");
    return (rules.match(/[^\s,]+/g) ?? [""]).map((rule) => ({ path, line, directive, rule, code }));
  });
}

/** Comments that silence a checker, and that the change did not merely move or narrow. */
export function newSuppressions({ files }: Change): Found[] {
  const before = files.flatMap(({ path, before }) => suppressionsIn(path, before));
  const after = files.flatMap(({ path, after }) => suppressionsIn(path, after));
  const sameLine = ({ directive, rule, code }: Suppression) => `${directive} ${rule} ${code}`;
  const sameFile = ({ directive, rule, path }: Suppression) => `${directive} ${rule} ${path}`;
  const [gone, come] = [without(before, after, sameLine), without(after, before, sameLine)];
  const blankets = without(gone, come, sameFile).filter(({ rule }) => rule === "");
  const start = ({ code }: Suppression) => code.split(/#|\/\//)[0];
  const narrows = (one: Suppression) =>
    blankets.some((old) => old.path === one.path && old.directive === one.directive && start(old) === start(one));
  return without(come, gone, sameFile)
    .filter((one) => !narrows(one))
    .map((one) => ({
      kind: "suppression",
      level: levelOf(one),
      path: one.path,
      line: one.line,
      what: `A new ${`${one.directive} ${one.rule}`.trim()} silences a checker: ${one.code}`,
    }));
}
