import { child, type Node } from "../../../protocol/syntax/tree.ts";
import { unique } from "../../collections.ts";
import type { Import } from "../../model.ts";
import { lastName, ownerOf } from "../../symbols/outline.ts";
import { treeParser } from "../compiled.ts";

const pathIn = (node: Node | undefined) => node?.children.find(({ type }) => type.endsWith("identifier"))?.text;

export const javaParser = () =>
  treeParser(
    ({ signature }) => /\b(public|protected)\b/.test(signature),
    (root, { symbols, references }) => {
      const imports = root.children
        .filter(({ type }) => type === "import_declaration")
        .map((node): Import => {
          const path = pathIn(node) ?? "";
          return child(node, "asterisk")
            ? { module: path, name: "*" }
            : { module: ownerOf(path), name: lastName(path) };
        });
      // A type of the same package, of one that is imported whole, or named in full.
      const known = new Set([...symbols.map(({ name }) => lastName(name)), ...imports.map(({ name }) => name)]);
      const used = references.flatMap(({ chain, direct }) => {
        const isType = chain.findIndex((name) => /^\p{Lu}/u.test(name)) === chain.length - 1;
        return direct && isType && !known.has(chain[0]) ? chain.join(".") : [];
      });
      return {
        package: pathIn(child(root, "package_declaration")) ?? "",
        imports: [...imports, ...unique(used).map((name) => ({ module: "", name }))],
        ...(symbols.some(({ signature }) => /@(\w*Test|TestFactory)\b/.test(signature)) && { hasTests: true }),
      };
    },
  );
