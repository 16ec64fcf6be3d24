import { type Node, type Program, Visitor } from "oxc-parser";
import { entry } from "../../collections.ts";
import type { Import } from "../../model.ts";

export interface Imports {
  all: Import[];
  /** By the name that each goes by in the file. */
  bound: Map<string, Import>;
}

/** The text of a name or a key, or of a string with nothing computed in it. */
export const nameIn = (node: Node): string | undefined => (node.type === "Identifier" ? node.name : literalIn(node));

function literalIn(node: Node | undefined): string | undefined {
  if (node?.type === "TemplateLiteral" && node.expressions.length === 0) return node.quasis[0]?.value.raw;
  return node?.type === "Literal" && typeof node.value === "string" ? node.value : undefined;
}

/** The module that `require("x")` or `import("x")` loads. */
export function loadedBy(node: Node | null): string | undefined {
  if (node?.type === "AwaitExpression") return loadedBy(node.argument);
  if (node?.type === "ImportExpression") return literalIn(node.source);
  if (node?.type !== "CallExpression" || nameIn(node.callee) !== "require") return undefined;
  return literalIn(node.arguments[0]);
}

export function importsOf(program: Program, text: string): Imports {
  const imports: Imports = { all: [], bound: new Map() };
  for (const node of program.body) {
    if (node.type !== "ImportDeclaration") continue;
    const module = node.source.value;
    if (node.specifiers.length === 0) add(imports, { module });
    for (const specifier of node.specifiers) {
      const unnamed = specifier.type === "ImportDefaultSpecifier" ? "default" : undefined;
      const name = specifier.type === "ImportSpecifier" ? nameIn(specifier.imported) : unnamed;
      add(imports, name ? { module, name } : { module }, specifier.local.name);
    }
  }
  // Most files have only the static imports above, and need no walk.
  if (/\b(?:require|import)\s*\(|\*\s*as\s/.test(text)) addFromExpressions(imports, program);
  return imports;
}

function add({ all, bound }: Imports, wanted: Import, local?: string): void {
  all.push(wanted);
  if (local && local !== wanted.name) wanted.local = local;
  if (local) bound.set(local, wanted);
}

function addFromExpressions(imports: Imports, program: Program): void {
  const read = new Map<string, Set<string>>();
  const load = (module: string | undefined, name?: string, local?: string) => {
    if (module) add(imports, name ? { module, name } : { module }, local);
  };
  const access = (owner: Node, member: Node) => {
    const name = nameIn(member);
    if (name && owner.type === "Identifier") entry(read, owner.name, () => new Set()).add(name);
    else if (name) load(loadedBy(owner), name);
  };
  new Visitor({
    CallExpression: (node) => load(loadedBy(node)),
    ImportExpression: (node) => load(loadedBy(node)),
    TSImportType: ({ source, qualifier }) => load(source.value, qualifier ? nameIn(qualifier) : undefined),
    TSImportEqualsDeclaration({ id, moduleReference: reference }) {
      if (reference.type === "TSExternalModuleReference") load(reference.expression.value, undefined, id.name);
    },
    VariableDeclarator({ id, init }) {
      const module = loadedBy(init);
      if (id.type === "Identifier") load(module, undefined, id.name);
      if (id.type !== "ObjectPattern") return;
      for (const part of id.properties)
        if (part.type === "Property") load(module, nameIn(part.key), nameIn(part.value));
    },
    MemberExpression({ computed, object, property }) {
      if (!computed) access(object, property);
    },
    TSQualifiedName: ({ left, right }) => access(left, right),
  }).visit(program);
  for (const [local, wanted] of imports.bound) {
    const members = read.get(local);
    if (members) wanted.members = [...members];
  }
}
