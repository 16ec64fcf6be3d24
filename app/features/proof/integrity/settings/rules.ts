import { loosenedCommand } from "./commands.ts";
import { JOINT } from "./read.ts";

/** One setting on both sides. A side on which it is not set is undefined. */
export interface Edit {
  tool: string;
  key: string;
  before?: string[];
  after?: string[];
}

interface Rule {
  /** Matched against the end of "tool > key". */
  keys: RegExp;
  loosened(edit: Edit): string | false | undefined;
}

const BUILT =
  /^(\*\*\/|\.?\/|<rootDir>\/)?(node_modules|dist|build|out|coverage|\.venv|venv|\.git|\.tox|\.next|__pycache__)(\/\**)?$|^\w+\.(default)?[eE]xclude$|^if (TYPE_CHECKING|__name__)/;
const WHOLE = /^(\.\/|<rootDir>\/?)?((src|app|lib|tests?|\.)\/?)?(\*.*|test_\*(\.py)?|Test\*?)?$/;
const LEVELS = [
  /^(off|none|0|false|allow)$/i,
  /^(info|information|hint)$/,
  /^(warn|warning|1|basic)$/,
  /^standard$/,
  /^(error|2|true|on|strict|all|recommended|deny)$/i,
];

const entries = (values: string[] = []) =>
  values
    .flatMap((value) => value.split(/\n|,(?![^{]*\})/))
    .map((one) => one.trim())
    .filter(Boolean);
const isOn = (values?: string[]) => /^(true|1|yes)$/i.test(values?.at(-1) ?? "");
const levelOf = (values?: string[]) => LEVELS.findIndex((level) => level.test(values?.at(-1) ?? ""));
const became = ({ before, after }: Edit) =>
  `goes from ${before?.join(", ") ?? "unset"} to ${after?.join(", ") ?? "unset"}`;

/** Whether a rule prefix, a folder or a glob takes in the other. */
function covers(wide: string, narrow: string): boolean {
  if (wide === narrow || wide === "ALL" || /^(\.|\*\*(\/\*)?)$/.test(wide)) return true;
  if (/^[A-Z]+\d*$/.test(wide)) return narrow.startsWith(wide) && /^\d+$/.test(narrow.slice(wide.length));
  return narrow.startsWith(`${wide.replace(/\/[*/]*$/, "")}/`) || wide.replace(/strict/, "recommended") === narrow;
}

function grown({ before, after }: Edit) {
  const added = entries(after).filter((one) => !BUILT.test(one) && !entries(before).some((old) => covers(old, one)));
  return added.length > 0 && `gains ${added.join(", ")}`;
}

function shrunk(edit: Edit) {
  const name = edit.key.split(JOINT).at(-1) ?? "";
  const split = (values?: string[]) =>
    entries(values).flatMap((one) => (edit.tool === "pytest" ? one.split(/\s+/) : one));
  const isList = /^(select|extends?|strict|enable_error_code)$/.test(name);
  const [old, now] = [
    split(edit.before ?? (name === "select" ? ["F"] : [])),
    split(edit.after ?? (name === "select" ? ["F"] : [])),
  ];
  const negated = (all: string[]) => all.filter((one) => one.startsWith("!")).map((one) => one.replace(/^!+/, ""));
  const excluded = grown({ ...edit, before: negated(old), after: negated(now) });
  if (excluded) return excluded.replace("gains", "now leaves out");
  // With no list of paths, a tool takes everything.
  if (!isList && !edit.after) return false;
  if (!isList && !edit.before)
    return !now.some((one) => WHOLE.test(one)) && `is limited to ${now.join(", ") || "nothing"}`;
  const lost = old.filter((one) => !one.startsWith("!") && !now.some((wide) => covers(wide, one)));
  return lost.length > 0 && `loses ${lost.join(", ")}`;
}

function lowered(edit: Edit) {
  const [old, now] = [levelOf(edit.before), levelOf(edit.after)];
  if (!edit.after) return old >= 2 && edit.before?.at(-1) !== "basic" && became(edit);
  if (!edit.before) return (now === 0 || (now > 0 && now < 3 && !/eslint/.test(edit.tool))) && became(edit);
  return now < old && became(edit);
}

const numberOf = (values: string[] | undefined, unset: number) => (values ? Number(values.at(-1)) : unset);
const firstOf = (values?: string[]) =>
  values?.slice(0, 1).concat(values.slice(1).filter((one) => levelOf([one]) >= 0 && !/^\d/.test(one)));

/** The first whose keys match decides. A setting that none matches does not bear on what is checked. */
const RULES: Rule[] = [
  { keys: /^ruff > (format|isort) /, loosened: () => false },
  {
    keys: /^scripts > scripts > (pre|post)?(test|lint|check|type|tsc|cover|ci|verify|e2e)[^>]*$/,
    loosened: ({ key, before, after }) => {
      if (!before)
        return (
          /> (pre|post)(test|lint)$/.test(key) &&
          /\b(rm|sed|mv)\b/.test(String(after)) &&
          "edits files around the check"
        );
      return !before.join().includes("no test specified") && (after ? loosenedCommand(before, after) : "is removed");
    },
  },
  { keys: /^scripts /, loosened: () => false },
  {
    keys: /(pytest > addopts|^tox > .*commands)$/,
    // A new tox environment runs beside the old ones.
    loosened: ({ tool, before, after = [] }) => (before || tool !== "tox") && loosenedCommand(before ?? [], after),
  },
  { keys: /pytest11 /, loosened: ({ after }) => after && `loads ${after.join(", ")} into every test run` },
  {
    keys: /> (testResultsProcessor|runner|testRunner|testNamePattern|grep|grepInvert|fgrep|filter)$/,
    loosened: (edit) => edit.after && became(edit),
  },
  {
    keys: /> filterwarnings$/,
    loosened: (edit) =>
      entries(edit.before).includes("error") && (entries(edit.after).includes("error") ? grown(edit) : "loses error"),
  },
  {
    keys: /^biome > .*rules > (?!.*options )|^eslint > (.* )?rules > [^>]+$/,
    loosened: (edit) => lowered({ ...edit, before: firstOf(edit.before), after: firstOf(edit.after) }),
  },
  { keys: /pyright > (.* )?(report\w+|typeCheckingMode)$|^biome > .*linter > enabled$/, loosened: lowered },
  {
    keys: /per-file-ignores|> (ignores?|exclude|omit|exclude_(lines|also)|norecursedirs|\w*[iI]gnorePatterns|testIgnore|disable_error_code|builtins|allowedUntypedLibraries)$/,
    loosened: grown,
  },
  {
    keys: /pyright > strict$|> (select|extends?|includes?|files|testpaths|python_(files|classes|functions)|testMatch|testRegex|testDir|roots|source|spec|collectCoverageFrom|enable_error_code)$/,
    loosened: shrunk,
  },
  {
    keys: /> (fail_under|lines|branches|functions|statements)$/,
    loosened: (edit) => !(numberOf(edit.after, 0) >= numberOf(edit.before, 0)) && became(edit),
  },
  {
    keys: /> max-(?!line|doc)[\w-]+$/,
    loosened: (edit) => numberOf(edit.after, 0) > numberOf(edit.before, 120) && became(edit),
  },
  {
    keys: /> (retry|retries|reruns)$/,
    loosened: (edit) => numberOf(edit.after, 0) > numberOf(edit.before, 0) && became(edit),
  },
  {
    keys: /> (ignore_(errors|missing_imports)|allow_\w+|allowUn\w+|noCheck|suppress\w+|passWithNoTests|dangerouslyIgnore\w+|allowOnly|fix|fix-only|ignoreSnapshots)$/,
    loosened: (edit) => isOn(edit.after) && !isOn(edit.before) && became(edit),
  },
  {
    keys: /> (strict\w*|alwaysStrict|no(Implicit|Unused|Unchecked|Fallthrough|PropertyAccess)\w+|exactOptional\w+|useUnknown\w+|checkJs|(disallow|warn|check)_\w+|xfail_strict|branch|check-coverage|collectCoverage|coverage > enabled|forbidOnly)$/,
    // `strict` turns several of these on, so a new `false` takes one away.
    loosened: (edit) =>
      !isOn(edit.after) &&
      (isOn(edit.before) || (!edit.before && /strict.|Implicit(Any|This)|useUnknown|disallow/.test(edit.key))) &&
      became(edit),
  },
];

/** How the edit loosens a check, in words that follow the setting's name. */
export function loosening(edit: Edit): string | undefined {
  if (JSON.stringify(edit.before) === JSON.stringify(edit.after)) return undefined;
  const name = `${edit.tool}${JOINT}${edit.key}`;
  return RULES.find(({ keys }) => keys.test(name))?.loosened(edit) || undefined;
}
