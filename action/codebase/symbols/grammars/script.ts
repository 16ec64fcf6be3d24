import { field, type Node } from "../../../protocol/syntax/tree.ts";
import { type Access, type Binding, callOf, type Declaration, fields, type Grammar, memberOf } from "../grammar.ts";

const FUNCTION = /^(Arrow)?FunctionExpression$|^TSEmptyBodyFunctionExpression$/;
const LOADS = /^(await )?(require|import)\s*\(/;
const ASSIGNED = /^(?:(?:module\.)?exports|([\w$]+)\.prototype)\.[\w$]+$/;

const annotationOf = (node: Node | undefined, name = "typeAnnotation") => field(node, name)?.text.replace(/^:\s*/, "");

/** An identifier with a type has its name as its first token. */
const bare = (node: Node): Node =>
  node.type === "Identifier" ? (node.children.find((it) => !it.field) ?? node) : node;

function member(node: Node): Access | undefined {
  if (node.type === "TSQualifiedName") return memberOf(field(node, "left"), field(node, "right"));
  if (node.type !== "MemberExpression" || node.text.endsWith("]")) return undefined;
  return memberOf(field(node, "object"), field(node, "property"));
}

function namesIn(node: Node | undefined): Binding[] {
  if (!node) return [];
  if (node.type === "Identifier") return [{ name: bare(node), type: annotationOf(node) }];
  if (node.type === "Property") return namesIn(field(node, "value") ?? field(node, "key"));
  const parts = node.children.filter((it) => /^(left|argument|parameter|properties|elements)$/.test(it.field ?? ""));
  return parts.flatMap(namesIn);
}

function functionOf(name: Node, node: Node): Declaration {
  const parameters = fields(node, "params").map((given) => {
    const whole = field(given, "parameter") ?? given;
    const target = field(whole, "left") ?? whole;
    return {
      name: /^(\.\.\.)?([\w$]*)/.exec(bare(target).text)?.[2] ?? "",
      type: annotationOf(target),
      optional: whole !== target || /^[\w$]+\?/.test(whole.text) || whole.children.some(({ type }) => type === "?"),
      rest: whole.type === "RestElement" ? ("positional" as const) : undefined,
    };
  });
  return {
    name,
    kind: "function",
    parameters: parameters.filter((parameter) => parameter.name !== "this"),
    type: annotationOf(node, "returnType"),
    body: field(node, "body"),
  };
}

function classOf(name: Node, node: Node): Declaration {
  const bases = ["superClass", "extends", "implements"].flatMap((part) => fields(node, part));
  return { name, kind: "type", body: field(node, "body"), bases: bases.map(({ text }) => text) };
}

function valueAs(name: Node | undefined, value: Node | undefined, type?: string): Declaration | undefined {
  if (!name || !/Identifier$/.test(name.type) || LOADS.test(value?.text ?? "")) return undefined;
  if (value && FUNCTION.test(value.type)) return functionOf(bare(name), value);
  if (value?.type === "ClassExpression") return classOf(bare(name), value);
  return { name: bare(name), kind: "value", type, value };
}

const onlyFunction = (found: Declaration | undefined) => (found?.kind === "function" ? found : undefined);

export const script: Grammar = {
  declares(node, { inType }) {
    const named = () => field(node, "id") ?? { ...node, text: "default", children: [] };
    switch (node.type) {
      case "FunctionDeclaration":
      case "TSDeclareFunction":
        return functionOf(named(), node);
      case "ArrowFunctionExpression":
        return node.field === "declaration" ? functionOf(named(), node) : undefined;
      case "ClassDeclaration":
      case "TSInterfaceDeclaration":
      case "TSEnumDeclaration":
        return classOf(named(), node);
      case "TSTypeAliasDeclaration":
        return { name: named(), kind: "value", type: annotationOf(node) };
      case "VariableDeclarator":
        return valueAs(field(node, "id"), field(node, "init"), annotationOf(field(node, "id")));
      case "MethodDefinition":
      case "TSAbstractMethodDefinition":
      case "PropertyDefinition":
        return valueAs(field(node, "key"), field(node, "value"), annotationOf(node));
      case "TSPropertySignature":
        return inType ? valueAs(field(node, "key"), undefined, annotationOf(node)) : undefined;
      case "TSMethodSignature":
        return inType ? functionOf(field(node, "key") ?? named(), node) : undefined;
      case "Property":
        return onlyFunction(valueAs(field(node, "key"), field(node, "value")));
      case "AssignmentExpression": {
        const left = field(node, "left");
        const right = field(node, "right");
        if (left?.text === "module.exports" && right && FUNCTION.test(right.type))
          return functionOf(field(right, "id") ?? named(), right);
        const [assigned, owner] = ASSIGNED.exec(left?.text ?? "") ?? [];
        const found = assigned ? onlyFunction(valueAs(field(left, "property"), right)) : undefined;
        return found && { ...found, owner };
      }
      default:
        return undefined;
    }
  },

  binds(node) {
    if (node.field === "params" || node.field === "param") return namesIn(node);
    if (node.type !== "VariableDeclarator") return [];
    const [id, value] = [field(node, "id"), field(node, "init")];
    if (LOADS.test(value?.text ?? "")) return [];
    return id?.type === "Identifier" ? [{ name: bare(id), type: annotationOf(id), value }] : namesIn(id);
  },

  accesses(node) {
    if (node.type !== "CallExpression" && node.type !== "NewExpression") return member(node);
    const callee = field(node, "callee");
    return callOf(callee?.type === "Super" ? callee.children[0] : callee, fields(node, "arguments"), member);
  },

  refers: ({ type, field: role, text }) =>
    (type === "Identifier" && !/^(key|id|label|exported)$/.test(role ?? "")) ||
    (type === "JSXIdentifier" && /^[A-Z]/.test(text)),
  unwraps: (node) =>
    /^(Await|Chain|TSNonNull)Expression$/.test(node.type) ? node.children.find((inner) => inner.field) : undefined,
  lambda: FUNCTION,
  keywordOf: (node) => (node.type === "SpreadElement" ? "*" : undefined),
  childrenOf(node) {
    if (node.type === "ImportSpecifier") return node.children.slice(-1);
    // In `{ total }`, the key is a use.
    const isShorthand = node.type === "Property" && node.children.length === 1;
    return isShorthand ? node.children.map((only) => ({ ...only, field: "value" })) : node.children;
  },
};
