import type { AssignmentExpression, Node, Program } from "oxc-parser";
import { nestsTooDeeply } from "../../../protocol/syntax/nesting.ts";
import { parseEstree } from "../../../protocol/syntax/script.ts";
import type { Definition, Facts, Import } from "../../model.ts";
import { lineCounter } from "../../text.ts";
import { describer } from "./definitions.ts";
import { importsOf, loadedBy, nameIn } from "./imports.ts";

const LONGEST_MEAN_LINE = 2000;
const TEST_CALL = /^[ \t]*(?:describe|it|test|suite)(?:\.\w+)*\s?\(/m;

export function parseScript(source: Buffer, extension: string): Facts {
  const text = source.toString();
  const lineAt = lineCounter(text);
  if (text.length / lineAt(text.length) > LONGEST_MEAN_LINE) {
    return { imports: [], definitions: [], problem: "looks minified or generated, so it was not parsed" };
  }
  if (nestsTooDeeply(source, text)) return { ...salvage(text), problem: "nests too deeply to be indexed in full" };
  const { program, errors } = parseEstree(`file${extension}`, text);
  const [error] = errors;
  const facts = error && program.body.length === 0 ? salvage(text) : factsOf(program, text);
  if (TEST_CALL.test(text)) facts.hasTests = true;
  if (error)
    facts.problem = `has a syntax error on line ${lineAt(error.labels[0]?.start ?? 0)}, so it may be indexed only in part`;
  return facts;
}

/** A file that is half edited still has its place in the graph. */
function salvage(text: string): Facts {
  const modules = text.matchAll(/^(?![ \t]*(?:\/?\*|\/\/)).*?\b(?:from|import|require) ?\(? ?["']([^"'\n]+)["']/gm);
  const exported = text.matchAll(/^export (?:async )?(?:function|class|const|let|interface|type|enum) ([\w$]+)/gm);
  const lineAt = lineCounter(text);
  return {
    imports: Array.from(modules, ([, module = ""]) => ({ module })),
    definitions: Array.from(exported, ({ 0: signature, 1: name = "", index }) => ({
      name,
      signature,
      line: lineAt(index),
    })),
  };
}

function factsOf(program: Program, text: string): Facts {
  const { all: imports, bound } = importsOf(program, text);
  const { declaredBy, valueAs } = describer(program, text);
  const definitions: Definition[] = [];

  function offer(name: string | undefined, value: Node, start?: number): void {
    if (name === undefined) return;
    const module = loadedBy(value);
    const passedOn: Import | undefined = module ? { module } : bound.get(value.type === "Identifier" ? value.name : "");
    if (passedOn) imports.push({ ...passedOn, offeredAs: name });
    else definitions.push(valueAs(name, value, start));
  }

  function offerCommonJs({ left, right, start }: AssignmentExpression): void {
    const [isExport, name] =
      /^(?:module\.exports|exports(?=\.))(?:\.([\w$]+))?$/.exec(text.slice(left.start, left.end)) ?? [];
    if (!isExport) return;
    const module = loadedBy(right);
    if (name) offer(name, right, start);
    else if (module) imports.push({ module, name: "*", offeredAs: "*" });
    else if (right.type !== "ObjectExpression") offer("default", right);
    else
      for (const part of right.properties)
        if (part.type === "Property") offer(nameIn(part.key), part.value, part.start);
  }

  for (const node of program.body) {
    if (node.type === "ExportDefaultDeclaration") offer("default", node.declaration);
    else if (node.type === "TSExportAssignment") offer("default", node.expression);
    else if (node.type === "ExportAllDeclaration") {
      const module = node.source.value;
      imports.push(
        node.exported ? { module, offeredAs: nameIn(node.exported) } : { module, name: "*", offeredAs: "*" },
      );
    } else if (node.type === "ExportNamedDeclaration") {
      if (node.declaration) definitions.push(...declaredBy(node.declaration));
      if (node.source && node.specifiers.length === 0) imports.push({ module: node.source.value });
      for (const { local, exported } of node.specifiers) {
        if (node.source) imports.push({ module: node.source.value, name: nameIn(local), offeredAs: nameIn(exported) });
        else offer(nameIn(exported), local);
      }
    } else if (node.type === "ExpressionStatement" && node.expression.type === "AssignmentExpression") {
      offerCommonJs(node.expression);
    }
  }
  return { imports, definitions };
}
