import { child, field, type Node } from "../../../protocol/syntax/tree.ts";
import type { Import } from "../../model.ts";
import { itemsOf } from "../../symbols/grammar.ts";
import { rust } from "../../symbols/grammars/rust.ts";
import { treeParser } from "../compiled.ts";

const partsOf = (node: Node | undefined) =>
  node?.text
    .replace(/\s|r#|\$/g, "")
    .split("::")
    .filter(Boolean) ?? [];

/** Each path that a `use` names. */
function usesIn(node: Node | undefined, prefix: string[]): { path: string[]; alias?: string }[] {
  if (node?.type === "use_list") return itemsOf(node).flatMap((item) => usesIn(item, prefix));
  const isNested = node?.type === "scoped_use_list" || node?.type === "use_as_clause";
  const path = [...prefix, ...partsOf(isNested ? field(node, "path") : node)];
  if (node?.type === "scoped_use_list") return usesIn(field(node, "list"), path);
  return [
    { path: path.length > 1 && path.at(-1) === "self" ? path.slice(0, -1) : path, alias: field(node, "alias")?.text },
  ];
}

/** A `mod x;` is the import of `self::x` with no name, and of the file's name where `#[path]` gives one. */
export const rustParser = () =>
  treeParser(
    ({ signature }) => signature.startsWith("pub"),
    (root, { symbols }) => {
      const imports = new Map<string, Import>();
      const declared: string[] = [];
      const add = (wanted: Import) => imports.set(JSON.stringify(wanted), wanted);

      /** A module that is written out in the file counts as part of it. */
      function take(written: string[], depth: number, more: Partial<Import>): void {
        const ups = Math.min(
          depth,
          Math.max(
            0,
            written.findIndex((part) => part !== "super"),
          ),
        );
        const path = ups > 0 ? ["self", ...written.slice(ups)] : written;
        add({ module: path.slice(0, -1).join("::") || "self", name: path.at(-1), ...more });
      }

      function walk(node: Node, depth: number, before?: Node): void {
        const isPublic = depth === 0 && child(node, "visibility_modifier") !== undefined;
        if (node.type === "use_declaration") {
          for (const { path, alias } of usesIn(field(node, "argument"), [])) {
            const local = alias ?? path.at(-1) ?? "";
            if (isPublic && local !== "*") declared.push(local);
            take(path, depth, { ...(alias && { local }), ...(depth === 0 && { offeredAs: local }) });
          }
        } else if (node.type === "mod_item" && !field(node, "body")) {
          const local = field(node, "name")?.text.replace("r#", "") ?? "";
          const file = /^#\[path\s*=\s*"(.+)"/.exec(before?.text ?? "")?.[1];
          if (isPublic) declared.push(local);
          add({ module: file ?? `self::${local}`, local, offeredAs: local });
        } else if (/^scoped_(type_)?identifier$/.test(node.type) && /^[\w:$]+$/.test(node.text)) {
          // What follows a type is a member, and no longer part of the path.
          const parts = partsOf(node);
          const path = parts.slice(0, parts.findIndex((part) => /^[A-Z]/.test(part)) + 1 || undefined);
          if (path.length > 1 && path[0] !== "std") take(path, depth, { local: path.join(".") });
        } else {
          const children = rust.childrenOf?.(node) ?? [];
          for (const [at, inner] of children.entries())
            walk(inner, depth + Number(node.type === "mod_item"), children[at - 1]);
        }
      }
      walk(root, 0);
      return { imports: [...imports.values()], declared, ...(symbols.some((it) => it.forTests) && { hasTests: true }) };
    },
  );
