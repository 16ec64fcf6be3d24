import { unique } from "../../collections.ts";
import type { Definition, Facts } from "../../model.ts";
import { lineCounter, shorten, tidySignature } from "../../text.ts";
import { type Binding, bindingsIn, decoded, withMembers } from "./imports.ts";
import { mask } from "./mask.ts";

const BLOCK = /^(?:async[ \t]+)?(def|class)[ \t]+([\w\x80-\xff]+)/;
const ASSIGNMENT = /^(?:type[ \t]+)?([\w\x80-\xff]+(?:[ \t]*,[ \t]*[\w\x80-\xff]+)*)[ \t]*(:|=(?!=))/;
const KEYWORD = /^(?:else|try|except|finally|lambda)$/;
const VALUE_CHARACTERS = 100;
const OUTSIDE = Number.POSITIVE_INFINITY;

interface Statement {
  text: string;
  start: number;
}

/** Reads statements by their first words, and skips the bodies of functions but for their imports. */
export function scanPython(source: Buffer): Facts {
  const { code, balanced } = mask(source);
  const lineAt = lineCounter(source.toString("latin1"));
  const bindings: Binding[] = [];
  const definitions = new Map<string, Definition>();
  let declared: string[] | undefined;
  let skippedBelow = OUTSIDE;
  let owner: { indent: number; members: string[] } | undefined;
  let nextImport = code.indexOf("import");

  for (let start = 0, end = 0; start < code.length; start = end + 1) {
    end = code.indexOf("\n", start);
    if (end === -1) end = code.length;
    const lineStart = start;
    while (code.charCodeAt(start) === 32 || code.charCodeAt(start) === 9) start++;
    if (start === end || code[start] === "#") continue;
    const indent = start - lineStart;
    if (indent <= skippedBelow) skippedBelow = OUTSIDE;
    if (owner && indent <= owner.indent) owner = undefined;
    if (nextImport !== -1 && nextImport < end) {
      bindings.push(...bindingsIn(code.slice(start, end), { topLevel: skippedBelow === OUTSIDE && !owner }));
      nextImport = code.indexOf("import", end);
    }
    if (skippedBelow !== OUTSIDE) continue;

    const statement = { text: code.slice(start, end), start };
    const define = (name: string, signature: string, members?: string[]) => {
      if (name.startsWith("_") || definitions.has(name)) return;
      definitions.set(name, { name, signature, line: lineAt(start), ...(members && { members }) });
    };
    const [, keyword, name] = BLOCK.exec(statement.text) ?? [];
    if (name) {
      const signature = original(source, statement, headerLength(statement.text));
      if (keyword === "class" && !owner) {
        owner = { indent, members: [] };
        define(decoded(name), signature, owner.members);
        continue;
      }
      skippedBelow = indent;
      if (!owner) define(decoded(name), signature);
      else if (/^(?!_)|^__(?:init|call)__$/.test(name)) owner.members.push(signature);
    } else if (/^if[ \t]+__name__\b/.test(statement.text)) skippedBelow = indent;
    else if (!owner && /^__all__\b/.test(statement.text)) declared = listedNames(source, statement, declared);
    else {
      const [, targets, operator] = ASSIGNMENT.exec(statement.text) ?? [];
      if (!targets || KEYWORD.test(targets) || (owner && (operator !== ":" || targets.startsWith("_")))) continue;
      const signature = shorten(original(source, statement, VALUE_CHARACTERS * 3), VALUE_CHARACTERS);
      if (owner) owner.members.push(signature);
      else for (const target of targets.split(",")) define(decoded(target).trim(), signature);
    }
  }
  return {
    imports: withMembers(bindings, code),
    definitions: [...definitions.values()],
    ...(declared && { declared }),
    ...(!balanced && { problem: "has an unclosed bracket or string, so it may be indexed only in part" }),
  };
}

function headerLength(text: string): number {
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === "(" || character === "[") depth++;
    else if (character === ")" || character === "]") depth--;
    else if (character === ":" && depth === 0) return at;
  }
  return text.length;
}

/** The start of a statement as it was written, with its strings but without its comments. */
function original(source: Buffer, { text, start }: Statement, most: number): string {
  const length = Math.min(most, text.length);
  let kept = "";
  let from = 0;
  for (let hash = text.indexOf("#"); hash !== -1 && hash < length; hash = text.indexOf("#", from)) {
    kept += source.toString("utf8", start + from, start + hash);
    const lineEnd = source.indexOf(10, start + hash);
    from = lineEnd === -1 ? length : lineEnd - start;
  }
  return tidySignature(kept + source.toString("utf8", start + from, start + length));
}

/** An `__all__` that is computed says nothing certain, so the usual rule then applies. */
function listedNames(source: Buffer, { text, start }: Statement, earlier?: string[]): string[] | undefined {
  const [, operator, value = ""] = /^__all__\s*(?::[^=]*)?(=|\+=|\.extend|\.append)(.*)/s.exec(text) ?? [];
  if (!operator) return earlier;
  if (/\w/.test(value) || (operator !== "=" && !earlier)) return undefined;
  const names = Array.from(text.matchAll(/["'] */g), ({ index, 0: blank }) =>
    source.toString("utf8", start + index, start + index + blank.length),
  ).flatMap((literal) => /^["']+([^"']+)/.exec(literal)?.[1] ?? []);
  return unique([...(operator === "=" ? [] : (earlier ?? [])), ...names]);
}
