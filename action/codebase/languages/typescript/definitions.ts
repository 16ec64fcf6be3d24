import type { BindingPattern, Class, Node, Program } from "oxc-parser";
import type { Definition } from "../../model.ts";
import { lineCounter, shorten, tidySignature } from "../../text.ts";

const VALUE_CHARACTERS = 100;

/** Describes the top-level declarations of a module. */
export function describer(program: Program, text: string) {
  const lineAt = lineCounter(text);
  const between = (start: number, end: number) =>
    tidySignature(text.slice(start, end).replace(/(^|\s)(?:\/\*[\s\S]*?(?:\*\/|$)|\/\/ .*)/g, "$1")).replace(/;$/, "");

  function signatureOf(node: Node, start = node.start): string {
    switch (node.type) {
      case "FunctionDeclaration":
      case "FunctionExpression":
      case "ArrowFunctionExpression":
      case "ClassDeclaration":
      case "ClassExpression":
      case "TSModuleDeclaration":
        return between(start, node.body?.start ?? node.end);
      case "TSDeclareFunction":
      case "TSEmptyBodyFunctionExpression":
      case "TSInterfaceDeclaration":
      case "TSTypeAliasDeclaration":
      case "TSEnumDeclaration":
        return between(start, node.end);
      default:
        return shorten(between(start, node.end), VALUE_CHARACTERS);
    }
  }

  function membersOf({ body }: Class): string[] {
    return body.body.flatMap((member) => {
      if (!("key" in member) || member.key.type === "PrivateIdentifier" || member.accessibility === "private")
        return [];
      return signatureOf(member.value ?? member, member.decorators.at(-1)?.end ?? member.start);
    });
  }

  function define(name: string, node: Node, start = node.start): Definition {
    const isClass = node.type === "ClassDeclaration" || node.type === "ClassExpression";
    const signature = signatureOf(node, isClass ? (node.decorators.at(-1)?.end ?? start) : start);
    return { name, signature, line: lineAt(start), ...(isClass && { members: membersOf(node) }) };
  }

  function declaredBy(node: Node): Definition[] {
    if (node.type === "VariableDeclaration") {
      return node.declarations.flatMap((declarator) =>
        namesIn(declarator.id).map((name) => {
          const found = define(name, declarator.init ?? declarator, declarator.start);
          return { ...found, signature: `${node.kind} ${found.signature}` };
        }),
      );
    }
    return "id" in node && node.id?.type === "Identifier" ? [define(node.id.name, node)] : [];
  }

  let locals: Definition[] | undefined;
  /** What an exported value is: the declaration that it names, or else the expression itself. */
  function valueAs(name: string, value: Node, start = value.start): Definition {
    if (value.type !== "Identifier") return define(name, value, start);
    locals ??= program.body.flatMap((node) => declaredBy(("declaration" in node && node.declaration) || node));
    return { ...(locals.find((local) => local.name === value.name) ?? define(name, value, start)), name };
  }

  return { declaredBy, valueAs };
}

function namesIn(pattern: BindingPattern | Node | null): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "ObjectPattern":
      return pattern.properties.flatMap((property) =>
        namesIn("value" in property && property.value ? property.value : property),
      );
    case "ArrayPattern":
      return pattern.elements.flatMap(namesIn);
    case "AssignmentPattern":
      return namesIn(pattern.left);
    case "RestElement":
      return namesIn(pattern.argument);
    default:
      return [];
  }
}
