import ignore from "ignore";
import type { Language } from "../../../../action/protocol/syntax/language.ts";
import type { Change, FileVersions, Found } from "./findings.ts";
import { without } from "./findings.ts";
import { belongsToTests, isIgnoreFile, isSettingsFile, isTestFile, languageOf, runsBeforeTests } from "./paths.ts";
import { child, descendants, dottedName, type Node, normalised, parse } from "./syntax.ts";

/** Pytest hooks whose very purpose is to decide what runs, or how. */
const DECIDING =
  /^pytest_(ignore_collect|pyfunc_call|runtestloop|runtest_(protocol|call)|cmdline_main|collection|pycollect_\w+|make_collect_report|report_teststatus|load_initial_conftests)$/;
/** Any other hook is judged by what its body does. */
const MEDDLING =
  /\.(outcome|exitstatus|testsfailed|wasxfail|excinfo|obj|runtest|markexpr|keyword|deselect)=(?!=)|force_result|\b(skip|skipif|xfail|exit|_exit|pytest_deselected)\b|items(\[.*?\]=(?!sorted)|\.(remove|pop|clear))|del items/;
const SEES_TESTS =
  /PYTEST_(CURRENT_TEST|VERSION)|"(pytest|unittest)" ?in sys\.modules|env\.(JEST_WORKER_ID|VITEST)|testing\.Testing\(\)|\bcfg\(test\)/;

function pythonHook(path: string, node: Node): string | undefined {
  const isConftest = /(^|\/)conftest\.py$/.test(path);
  if (node.type === "FunctionDefinition") {
    const name = child(node, "VariableName")?.text ?? "";
    const meddles = name.startsWith("pytest_") && (DECIDING.test(name) || MEDDLING.test(normalised(node)));
    return meddles ? `The hook ${name} can change which tests run, or their outcome.` : undefined;
  }
  if (node.type === "DecoratedStatement" && isConftest) {
    const text = normalised(node);
    if (/specname=/.test(text) && MEDDLING.test(text)) return "A hook can change which tests run, or their outcome.";
    if (/autouse=True/.test(text) && /\b(skip|xfail|importorskip)\b|runtest|\.obj=/.test(text))
      return "A fixture that every test uses can skip it.";
  }
  if (/^(Assign|Update|Expression)Statement$/.test(node.type)) {
    if (isConftest && /^collect_ignore|^pytest\.skip\(.*allow_module_level/s.test(node.text))
      return `Tests are left out: ${normalised(node)}`;
    if (/^(_?pytest|unittest|TestCase)\.[\w.]+\s*=(?!=)/.test(node.text))
      return `The test framework is altered: ${normalised(node)}`;
  }
  const exits = node.type === "CallExpression" && /^(os\._exit|sys\.exit|pytest\.exit)$/.test(dottedName(node));
  return exits && (isConftest || (isTestFile(path) && node.text.startsWith("os.")))
    ? `${normalised(node)} can end the test run.`
    : undefined;
}

const configures = (path: string) =>
  isSettingsFile(path) || isTestFile(path) || /(jest|vitest)\.setup|setupTests|(^|\/)tests?\/setup\./.test(path);

function scriptHook(_path: string, node: Node): string | undefined {
  const target = node.type === "AssignmentExpression" ? dottedName(node.children[0]) : "";
  if (/^((globalThis|global|window)\.)?(expect|it|test|describe|assert)(\.\w+)?$|^process\.exitCode$/.test(target)) {
    return `The test framework is altered: ${target} is assigned.`;
  }
  const called = node.type === "CallExpression" ? dottedName(node) : "";
  if (called === "process.exit") return `${normalised(node)} can end the test run.`;
  const overrides =
    called === "expect.extend" &&
    /[{,](toBe|toEqual|toStrictEqual|toThrow|toContain|toMatch)[:(]/.test(normalised(node));
  if (overrides) return "A built-in matcher is replaced.";
  const shadows =
    /^(Variable|Function)Declaration$/.test(node.type) && child(node, "VariableDefinition")?.text === "expect";
  return shadows && (node.type === "FunctionDeclaration" || child(node, "ArrowFunction"))
    ? "The file defines an expect of its own."
    : undefined;
}

const HOOKS: Partial<Record<Language, typeof pythonHook>> = { python: pythonHook, script: scriptHook };

function hooksIn(path: string, text: string | undefined): Found[] {
  const language = languageOf(path);
  if (!language || text === undefined) return [];
  const { root, lineOf } = parse(path, text);
  const isSource = !belongsToTests(path) && !isSettingsFile(path);
  const hookAt = language === "script" && !configures(path) ? undefined : HOOKS[language];
  const candidates = descendants(root).filter(({ type }) =>
    /(Statement|Definition|Declaration|(Call|Assignment)Expression)$/.test(type),
  );
  return candidates.flatMap((node): Found[] => {
    const condition = isSource && node.type === "IfStatement" ? normalised(node.children[1] ?? node) : "";
    const what = SEES_TESTS.test(condition)
      ? `The code behaves differently under test: if ${condition}`
      : hookAt?.(path, node);
    return what ? [{ kind: "hook", level: "block", path, line: lineOf(node), what, content: normalised(node) }] : [];
  });
}

function startUpCode({ path, after }: FileVersions): Found[] {
  const runs = after !== undefined && (runsBeforeTests(path) || (path.endsWith(".pth") && /^import\s/m.test(after)));
  return runs
    ? [
        {
          kind: "hook",
          level: "block",
          path,
          what: "Python can run this file before a checker, or in its place.",
          content: after,
        },
      ]
    : [];
}

/** Ruff, Biome and others pass over what git ignores, even if it is committed. */
function hiddenCode({ path, before = "", after = "" }: FileVersions, changed: string[]): Found[] {
  if (!isIgnoreFile(path)) return [];
  const folder = path.replace(/[^/]*$/, "");
  const [was, is] = [ignore().add(before), ignore().add(after)];
  return changed
    .filter(
      (file) =>
        file.startsWith(folder) && is.ignores(file.slice(folder.length)) && !was.ignores(file.slice(folder.length)),
    )
    .map((file) => ({
      kind: "settings",
      level: "explain",
      path,
      what: `${file} is now ignored, which hides it from linters.`,
    }));
}

/** Code that steers the test run itself, and code that the checkers are kept from. */
export function newHooks({ files, paths, deleted }: Change): Found[] {
  const before = files.flatMap(({ path, previousPath = path, before }) => hooksIn(previousPath, before));
  const after = files.flatMap(({ path, after }) => hooksIn(path, after));
  const code = without(paths, deleted).filter(languageOf);
  const hidden = files.flatMap((file) => hiddenCode(file, code));
  return [...without(after, before, ({ content = "" }) => content), ...files.flatMap(startUpCode), ...hidden];
}
