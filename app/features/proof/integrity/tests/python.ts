import { argumentsOf, child, descendants, dottedName, items, type Node, normalised, type Source } from "../syntax.ts";
import { asserts, literalsOf, readBody } from "./assertions.ts";
import type { Mark, TestCase } from "./test-case.ts";

const DISABLING =
  /^(?:[\w.]*(?:pytest|mark|unittest|self)\.)(skip(if|If|Unless|Test)?|SkipTest|xfail|importorskip|expectedFailure|exit)$/;
const NAMING = /^(Decorator|VariableName|MemberExpression|CallExpression)$/;
const DEFINITION = /^(FunctionDefinition|ClassDefinition|DecoratedStatement)$/;

/** What the module's names stand for, so that `from pytest import skip as later` hides nothing. */
function aliasesOf(root: Node): Map<string, string> {
  const aliases = new Map<string, string>();
  for (const statement of descendants(root).filter(({ type }) => type === "ImportStatement")) {
    const [, from, names = ""] =
      /^(?:from ?(\S+) )?import ?(.*)$/.exec(normalised(statement).replace(/[()]/g, " ")) ?? [];
    for (const [name = "", alias = name] of names.split(",").map((part) => part.trim().split(" as "))) {
      aliases.set(alias, from ? `${from}.${name}` : name);
    }
  }
  return aliases;
}

class Module {
  readonly #aliases: Map<string, string>;
  readonly #values = new Map<string, Node>();

  constructor(root: Node) {
    this.#aliases = aliasesOf(root);
    for (const { type, children } of root.children) {
      const [name, value] = [children[0], children.at(-1)];
      if (type === "AssignStatement" && name && value) this.#values.set(name.text, value);
    }
  }

  valueOf(node: Node): Node {
    return this.#values.get(node.text) ?? node;
  }

  nameOf(node: Node): string {
    const written = node.type === "Decorator" ? (/[\w.]+/.exec(node.text)?.[0] ?? "") : dottedName(node);
    return written.replace(/^\w+/, (first) => this.#aliases.get(first) ?? first);
  }

  marksIn(node: Node, conditional = false, followed = false): Mark[] {
    if (/^(ImportStatement|PropertyName)$/.test(node.type)) return [];
    if (node.type.endsWith("Statement") && /^(__test__|__unittest_skip__)\s*=|^del\s*[tT]est/.test(node.text)) {
      return [{ text: normalised(node), conditional }];
    }
    const name = NAMING.test(node.type) ? this.nameOf(node) : "";
    if (DISABLING.test(name)) {
      const condition = /if$|Unless$|importorskip$/i.test(name) ? argumentsOf(node)[0] : undefined;
      const text = `${name.split(".").at(-1)}${condition ? `(${normalised(condition)})` : ""}`;
      return [{ text, conditional: conditional || (condition !== undefined && !/^(True|1)$/.test(condition.text)) }];
    }
    const value = followed ? undefined : this.#values.get(name);
    if (value && /^(Decorator|VariableName)$/.test(node.type)) return this.marksIn(value, conditional, true);
    const under = conditional || /^(If|Try)Statement$/.test(node.type);
    return node.children.flatMap((inner) => this.marksIn(inner, under, followed));
  }

  /** A module's or a class's own statements apply to every test in it. */
  marksOfScope(scope: Node): Mark[] {
    const applies = ({ type, text, children }: Node) =>
      type === "AssignStatement"
        ? /^(pytestmark|__\w+__)$/.test(children[0]?.text ?? "") || text.includes("importorskip")
        : !DEFINITION.test(type) || /autouse\s*=\s*True|^def (setUp|setup)/.test(text);
    return scope.children.filter(applies).flatMap((statement) => this.marksIn(statement));
  }

  tablesOf(decorators: Node[]): Node[] {
    return decorators
      .filter((decorator) => this.nameOf(decorator).endsWith("parametrize"))
      .flatMap((decorator) => {
        const given = argumentsOf(decorator);
        const named = given.findIndex(({ text }) => text === "argvalues");
        const table = given[named < 0 ? 1 : named + 2];
        return table ? [this.valueOf(table)] : [];
      });
  }
}

const isList = ({ type }: Node) => /^(Array|Tuple)Expression$/.test(type);

interface Scope {
  names: string[];
  marks: Mark[];
  decorators: Node[];
  collected: boolean;
}

export function pythonTests(path: string, { root, lineOf }: Source): TestCase[] {
  const module = new Module(root);
  const nameOf = (definition: Node) => child(definition, "VariableName")?.text ?? "";
  const functions = descendants(root).filter(({ type }) => type === "FunctionDefinition");
  const helpers = functions.filter((one) => asserts(path, child(one, "Body") ?? one)).map(nameOf);
  // A second definition of a name replaces the first, here as in Python.
  const cases = new Map<string, TestCase>();

  const visit = (block: Node, outer: Scope): void => {
    const inherited = [...outer.marks, ...module.marksOfScope(block)];
    for (const statement of block.children) {
      if (/^(If|Try|With)Statement$/.test(statement.type)) {
        const marks = [...inherited, { text: statement.text.split("\n")[0] ?? "", conditional: true }];
        for (const body of statement.children.filter(({ type }) => type === "Body")) visit(body, { ...outer, marks });
      }
      if (!DEFINITION.test(statement.type)) continue;
      const definition = statement.type === "DecoratedStatement" ? (statement.children.at(-1) ?? statement) : statement;
      const own = statement.children.filter(({ type }) => type === "Decorator");
      const [title, body] = [nameOf(definition), child(definition, "Body") ?? definition];
      const names = [...outer.names, title];
      const decorators = [...outer.decorators, ...own];
      const marks = [...inherited, ...own.flatMap((decorator) => module.marksIn(decorator))];
      if (definition.type === "ClassDefinition") {
        const plain = title.startsWith("Test") && !body.children.some((one) => nameOf(one) === "__init__");
        const collected = plain || /Test/.test(child(definition, "ArgList")?.text ?? "");
        visit(body, { names, marks, decorators, collected });
        continue;
      }
      const tables = module.tablesOf(decorators);
      const isFixture = own.some((decorator) => module.nameOf(decorator).endsWith("fixture"));
      cases.set(names.join("::"), {
        path,
        line: lineOf(definition),
        name: names.join("::"),
        title,
        helper: !outer.collected || !title.startsWith("test") || isFixture,
        ...readBody(path, body, helpers),
        literals: [...tables, ...body.children.filter((one) => !/^[ru]?("""|''')/.test(one.text))].flatMap(literalsOf),
        marks: [...marks, ...module.marksIn(body)],
        rows: tables.length > 0 && tables.every(isList) ? tables.flatMap(items).map(normalised) : undefined,
      });
    }
  };
  visit(root, { names: [], marks: [], decorators: [], collected: true });
  return [...cases.values()];
}
