import {
  argumentsOf,
  child,
  descendants,
  dottedName,
  items,
  type Node,
  normalised,
  type Source,
  unquoted,
} from "../syntax.ts";
import { asserts, literalsOf, readBody } from "./assertions.ts";
import type { Mark, TestCase } from "./test-case.ts";

const SUITE = /^([xf]?describe|x?context|suite|test\.describe)(\.|$)/;
const TEST = /^([xf]?it|x?test|specify)(\.(?!before|after|use|extend|step|macro|serial\.(before|after))|$)/;
const DISABLING = /^(x\w+|fit|fdescribe|skip|skipIf|runIf|only|todo|fails?|failing|fixme)$/;

const isFunction = ({ type }: Node) => /^(ArrowFunction|FunctionExpression|FunctionDeclaration)$/.test(type);
const bodyOf = (node: Node) => node.children.at(-1) ?? node;

function marksOfCall(call: Node): Mark[] {
  const words = dottedName(call).split(".");
  const options = argumentsOf(call).find(({ type }) => type === "ObjectExpression");
  const set = items(options)
    .map(normalised)
    .filter((option) => /^(skip|only|todo|fails)\b(?!:false)/.test(option));
  return [
    ...words
      .filter((word) => DISABLING.test(word))
      .map((word) => ({
        text: word.endsWith("If") ? normalised(call.children[0] ?? call) : word,
        conditional: word.endsWith("If") && !/skipIf\(true\)|runIf\(false\)/.test(call.children[0]?.text ?? ""),
      })),
    ...set.map((text) => ({ text, conditional: !/:(true|".*")$/.test(text) })),
  ];
}

/** Calls such as `this.skip()` and `t.skip()`. */
function skipsIn(node: Node, conditional = false): Mark[] {
  if (!/skip|fixme|todo|pending/.test(node.text)) return [];
  const skips =
    node.type === "CallExpression" &&
    /^((this|t|ctx|context|test)\.(skip|fixme|todo)|skip|pending)$/.test(dottedName(node));
  if (skips) return [{ text: `${dottedName(node)}()`, conditional: conditional || argumentsOf(node).length > 1 }];
  return node.children.flatMap((inner) => skipsIn(inner, conditional || node.type === "IfStatement"));
}

function definitionsIn(root: Node): Map<string, Node> {
  const named = new Map<string, Node>();
  for (const node of descendants(root)) {
    if (!/^(Variable|Function)Declaration$/.test(node.type)) continue;
    const name = child(node, "VariableDefinition")?.text;
    const value = node.type === "VariableDeclaration" ? items(node).at(-1) : node;
    if (name && value) named.set(name, value);
  }
  return named;
}

export function scriptTests(path: string, { root, lineOf }: Source): TestCase[] {
  const definitions = definitionsIn(root);
  const resolved = (node: Node) => definitions.get(node.text) ?? node;
  const helpers = [...definitions].filter(([, value]) => isFunction(value));
  const asserting = helpers.filter(([, one]) => asserts(path, bodyOf(one))).map(([name]) => name);
  const describe = (node: Node, body: Node) => ({ path, line: lineOf(node), ...readBody(path, body, asserting) });
  const cases: TestCase[] = helpers.map(([name, node]) => ({
    ...describe(node, bodyOf(node)),
    name,
    title: name,
    helper: true,
    marks: [],
  }));

  const tableOf = (call: Node) => {
    const table = /\.(each|for)$/.test(dottedName(call)) ? argumentsOf(call.children[0])[0] : undefined;
    const list = table && resolved(table);
    const plain = list?.type === "BinaryExpression" ? list.children[0] : list;
    return plain?.type === "ArrayExpression" && !child(plain, "Spread") ? items(plain) : undefined;
  };

  const visit = (node: Node, outer: { names: string[]; marks: Mark[]; rows?: Node[] }): void => {
    const callee = node.type === "CallExpression" ? dottedName(node) : "";
    const [label, ...rest] = argumentsOf(node);
    const callback = rest.map(resolved).find(isFunction);
    if (!label || !callback || !(SUITE.test(callee) || TEST.test(callee))) {
      let marks =
        node.type === "IfStatement"
          ? [...outer.marks, { text: `if ${node.children[1]?.text}`, conditional: true }]
          : outer.marks;
      for (const inner of node.children) {
        visit(inner, { ...outer, marks });
        if (inner.type === "ReturnStatement") marks = [...marks, { text: "return", conditional: false }];
      }
      return;
    }
    const title = unquoted(label.text);
    const table = tableOf(node);
    const rows = table || outer.rows ? [...(outer.rows ?? []), ...(table ?? [])] : undefined;
    const scope = { names: [...outer.names, title], marks: [...outer.marks, ...marksOfCall(node)], rows };
    const body = bodyOf(callback);
    if (SUITE.test(callee)) {
      visit(body, scope);
      return;
    }
    const described = describe(node, body);
    cases.push({
      ...described,
      name: scope.names.join(" > "),
      title,
      helper: false,
      literals: [...described.literals, ...(rows ?? []).flatMap(literalsOf)],
      marks: [...scope.marks, ...skipsIn(body)],
      rows: rows?.map(normalised),
    });
  };
  visit(root, { names: [], marks: [] });
  return cases;
}
