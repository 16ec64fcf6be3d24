import { child, descendants, field } from "../../../protocol/syntax/tree.ts";
import { unique } from "../../collections.ts";
import type { Import } from "../../model.ts";
import { lastName, UNKNOWN } from "../../symbols/outline.ts";
import { treeParser } from "../compiled.ts";

const BUILT_IN =
  /^(_|any|append|bool|byte|cap|close|copy|delete|error|float(32|64)|u?int(8|16|32|64)?|len|make|new|panic|recover|rune|string)$/;
const EXPORTED = /^\p{Lu}/u;

export const goParser = () =>
  treeParser(
    ({ name }) => EXPORTED.test(lastName(name)),
    (root, { symbols, references }) => {
      const imports = root.children
        .filter(({ type }) => type === "import_declaration")
        .flatMap((node) => descendants(node).filter(({ type }) => type === "import_spec"))
        .map((spec): Import => {
          const local = field(spec, "name")?.text;
          return { module: field(spec, "path")?.text.slice(1, -1) ?? "", ...(local && { local }) };
        });
      // Whether `cart` in `cart.Total` is a package, only the package itself can say.
      const own = new Set(symbols.map(({ name }) => name));
      const used = references.flatMap(({ chain, direct }) => {
        const [head = UNKNOWN, next = ""] = chain;
        if (!direct || own.has(head) || BUILT_IN.test(head) || chain.length > 2) return [];
        return chain.length === 1 || EXPORTED.test(next) ? chain.join(".") : [];
      });
      return {
        package: child(child(root, "package_clause"), "package_identifier")?.text,
        imports: [...imports, ...unique(used).map((name) => ({ module: "", name }))],
      };
    },
  );
