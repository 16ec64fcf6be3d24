import { child, descendants, isString, items, type Node, normalised, parse, unquoted } from "../syntax.ts";

/** Python's dialect, in which an indented line continues a value. */
export function readIni(text: string): Record<string, Record<string, string>> {
  const sections = new Map<string, Map<string, string>>();
  let [section, key] = [new Map<string, string>(), ""];
  for (const line of text.split(/\r?\n/).filter((one) => !/^\s*([#;]|$)/.test(one))) {
    const header = /^\[(.+)\]/.exec(line)?.[1];
    const [, name, value = ""] = /^([^=:]+)[=:](.*)$/.exec(line) ?? [];
    if (header) {
      [section, key] = [new Map(), ""];
      sections.set(header, section);
    } else if (key && /^\s/.test(line)) section.set(key, `${section.get(key)}\n${line.trim()}`.trim());
    else if (name) {
      key = name.trim();
      section.set(key, value.trim());
    }
  }
  return Object.fromEntries([...sections].map(([name, values]) => [name, Object.fromEntries(values)]));
}

/** What an expression says, without running it. Whatever is computed stays as its source text. */
function literalOf(node: Node, names: Map<string, Node>): unknown {
  const read = (inner: Node) => literalOf(inner, names);
  const named = /^(Variable|Property)Name$/.test(node.type) ? names.get(node.text) : undefined;
  if (named) return literalOf(named, new Map([...names].filter(([name]) => name !== node.text)));
  if (isString(node)) return unquoted(node.text);
  const parts = items(node).filter(({ type }) => type !== "Spread");
  if (node.type === "ArrayExpression") return parts.map(read);
  if (node.type === "ObjectExpression") {
    const properties = parts.map(({ children }) => {
      const [key = node, value = key] = [children[0], children.at(-1)];
      const name = key.type === "Spread" ? "extends" : unquoted(key.text);
      return [name, read(value === key ? (names.get(key.text) ?? key) : value)];
    });
    return Object.fromEntries(properties);
  }
  if (node.type === "CallExpression" && /(config|defineProject)$/i.test(node.children[0]?.text ?? ""))
    return items(child(node, "ArgList")).map(read);
  if (node.type === "CallExpression" && node.children[0]?.text === "globalIgnores")
    return { ignores: items(child(node, "ArgList")).slice(0, 1).map(read) };
  if (
    /^(Parenthesized|Binary)Expression$/.test(node.type) &&
    parts[0] &&
    /^(as|satisfies|)$/.test(parts[1]?.text ?? "")
  )
    return read(parts[0]);
  if (node.type !== "ArrowFunction") return normalised(node);
  const returned = descendants(node).filter(({ type }) => type === "ReturnStatement");
  return (returned.length > 0 ? returned : [node]).flatMap((one) => items(one).slice(-1).map(read));
}

/** The default export of a JavaScript or TypeScript config. */
export function readModule(text: string): unknown {
  const { root, error } = parse("config.ts", text);
  if (error) throw new Error(`it has a syntax error on line ${error.line}`);
  const names = new Map<string, Node>();
  let exported: Node | undefined;
  for (const statement of root.children) {
    const [name, value] = [child(statement, "VariableDefinition"), items(statement).at(-1)];
    if (statement.type === "VariableDeclaration" && name && value && !value.text.startsWith("require("))
      names.set(name.text, value);
    if (child(statement, "default")) exported = value;
    if (/^module\.exports\s*=/.test(statement.text)) exported = value?.children.at(-1);
  }
  if (!exported) throw new Error("it has no default export");
  return literalOf(exported, names);
}

/** JSON, with the comments and trailing commas that these tools allow. */
export function readLooseJson(text: string): unknown {
  const source = `export default ${text.trim() || "{}"}`;
  if (parse("config.ts", source).error) throw new Error("it is not valid JSON");
  try {
    return JSON.parse(text);
  } catch {
    return readModule(source);
  }
}
