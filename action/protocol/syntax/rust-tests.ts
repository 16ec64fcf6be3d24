import { parse } from "./parse.ts";

const FOR_TESTS = /^#\[(cfg\((all\()?test\b|(\w+::)*test\b)/;

/** Rust keeps unit tests in the file that they test. `code` has blank lines in their place. */
export function splitRustTests(text: string): { code: string; tests: string } {
  let [code, tests] = ["", ""];
  let attributes: { from: number; text: string }[] = [];
  for (const item of parse("lib.rs", text).root.children) {
    if (item.type === "attribute_item") {
      attributes.push(item);
      continue;
    }
    const from = attributes[0]?.from ?? item.from;
    if (attributes.some((attribute) => FOR_TESTS.test(attribute.text))) {
      const whole = text.slice(from, item.to);
      code += text.slice(code.length, from) + whole.replace(/[^\n]/g, " ");
      tests += `\n${whole}\n`;
    }
    attributes = [];
  }
  return { code: code + text.slice(code.length), tests };
}
