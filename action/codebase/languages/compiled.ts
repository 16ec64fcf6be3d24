import { languageOf } from "../../protocol/syntax/language.ts";
import { loadParsers, parse } from "../../protocol/syntax/parse.ts";
import type { Node } from "../../protocol/syntax/tree.ts";
import type { Definition, Facts } from "../model.ts";
import { type Declared, GRAMMARS, type Outline, outlineOf, ownerOf } from "../symbols/outline.ts";
import type { Parse } from "./language.ts";

/** Reads Go, Rust or Java with the gates' parser. `read` adds what is the language's own. */
export async function treeParser(
  isPublic: (symbol: Declared) => boolean,
  read: (root: Node, outline: Outline) => Omit<Facts, "definitions">,
): Promise<Parse> {
  await loadParsers();
  return (source, extension) => {
    const text = source.toString();
    const { root, error } = parse(`file${extension}`, text);
    const outline = outlineOf(root, text, GRAMMARS[languageOf(extension) ?? "go"]);
    const symbols = outline.symbols.filter(({ inner, forTests }) => !inner && !forTests);
    const top = symbols.filter(({ name }) => !ownerOf(name));
    const definitions = top.map(({ name, kind, signature, line }): Definition => {
      if (kind !== "type") return { name, signature, line };
      const members = symbols.filter((member) => ownerOf(member.name) === name && isPublic(member));
      return { name, signature, line, members: members.map((member) => member.signature) };
    });
    const { declared = [], ...own } = read(root, outline);
    return {
      ...own,
      definitions,
      declared: [...new Set([...top.filter(isPublic).map(({ name }) => name), ...declared])],
      ...(error && { problem: `has a syntax error on line ${error.line}, so it may be indexed only in part` }),
    };
  };
}
