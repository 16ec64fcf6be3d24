import { field } from "../../../../../action/protocol/syntax/tree.ts";
import { argumentsOf, descendants, dottedName, type Node, normalised, type Source } from "../syntax.ts";
import { asserts, readBody } from "./assertions.ts";
import type { Mark, TestCase } from "./test-case.ts";

const TEST = /^#\[(\w+::)*(test|rstest|test_case)\b|^@([\w.]+\.)?(\w*Test|TestFactory|TestTemplate)\b/;
const DISABLING =
  /^#\[(ignore|should_panic|cfg_attr\(.*\bignore|cfg\((?!test\)))|^@([\w.]+\.)?(Ignore|Disabled|Enabled)/;
const OUTRIGHT = /^#\[(ignore|cfg\((any\(\)|false)\))|^@([\w.]+\.)?(Ignore|Disabled)\b/;

/** Rust's attributes stand before their item, and Java's annotations inside it. */
function labelsOf(siblings: Node[], at: number): string[] {
  const start = siblings.findLastIndex(({ type }, index) => index < at && type !== "attribute_item") + 1;
  const annotations = siblings[at]?.children.find(({ type }) => type === "modifiers")?.children ?? [];
  return [...siblings.slice(start, at), ...annotations].map(({ text }) => text.replace(/\s+/g, ""));
}

/** Go's `t.Skip()`, and JUnit's assumptions. */
function skipsIn(node: Node, conditional = false): Mark[] {
  if (!/Skip|assume/.test(node.text)) return [];
  const name = node.type === "CallExpression" ? dottedName(node) : "";
  if (/^\w+\.Skip(f|Now)?$/.test(name)) return [{ text: `${name}()`, conditional }];
  if (/(^|\.)assume[A-Z]\w+$/.test(name))
    return [{ text: normalised(node), conditional: conditional || argumentsOf(node)[0]?.type !== "Boolean" }];
  return node.children.flatMap((inner) => skipsIn(inner, conditional || /^IfStatement$|_case$/.test(node.type)));
}

/** The tests of a Go, Rust or Java file. */
export function compiledTests(path: string, { root, lineOf }: Source): TestCase[] {
  const nameOf = (node: Node) => field(node, "name")?.text ?? "";
  const functions = descendants(root).filter(({ type }) => type === "FunctionDeclaration");
  // A Rust file holds the code too, and to call that is not to assert.
  const asserting = path.endsWith(".rs") ? [] : functions.filter((one) => asserts(path, field(one, "body") ?? one));
  const helpers = asserting.map(nameOf);
  const cases: TestCase[] = [];

  const visit = (block: Node, outer: { names: string[]; marks: Mark[] }): void => {
    for (const [at, node] of block.children.entries()) {
      const [title, body] = [nameOf(node), field(node, "body")];
      if (!body || !/^(FunctionDeclaration|mod_item|class_declaration)$/.test(node.type)) continue;
      const labels = labelsOf(block.children, at);
      const own = labels
        .filter((one) => DISABLING.test(one))
        .map((text) => ({ text, conditional: !OUTRIGHT.test(text) }));
      const scope = { names: [...outer.names, title], marks: [...outer.marks, ...own] };
      if (node.type !== "FunctionDeclaration") {
        visit(body, scope);
        continue;
      }
      const isTest = path.endsWith(".go")
        ? /^(Test|Fuzz)(?![a-z]|Main$)/.test(title)
        : labels.some((one) => TEST.test(one)) || (/^test/.test(title) && /extends \w*TestCase/.test(root.text));
      if (!isTest && path.endsWith(".rs")) continue;
      cases.push({
        path,
        line: lineOf(node),
        name: scope.names.join("::"),
        title,
        helper: !isTest,
        ...readBody(path, body, helpers),
        marks: [...scope.marks, ...skipsIn(body)],
      });
    }
  };
  visit(root, { names: [], marks: [] });
  return cases;
}
