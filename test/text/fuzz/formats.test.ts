import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { resultIn } from "../../../action/agents/model-cli.ts";
import { mask } from "../../../action/codebase/languages/python/mask.ts";
import { scanPython } from "../../../action/codebase/languages/python/scan.ts";
import { readLessons } from "../../../action/codebase/lessons/read.ts";
import { RunFailure } from "../../../action/failure.ts";
import { parseResult, ROLES } from "../../../action/protocol/results.ts";
import { Meter } from "../../../action/proxy/meter.ts";
import { parseSetupSecrets } from "../../../action/secrets.ts";
import { parseConfig } from "../../support/product.ts";
import { holds, soup } from "./inputs.ts";

const YAML = [
  ": ",
  "- ",
  "  ",
  "[",
  "]",
  "{",
  "}",
  ",",
  "&a ",
  "*a",
  "<<: ",
  "? ",
  "!",
  "|",
  ">",
  "'",
  '"',
  "#",
  "---",
];
const PROTOTYPE = ["__proto__", "constructor", "toString"];

/** JSON made of the words that a reader looks for, in shapes that it does not expect. */
function jsonOf(words) {
  const word = fc.constantFrom(...words, ...PROTOTYPE);
  const leaves = [word, fc.constantFrom(null, true, "", 0, -1, 1.5, 7, 1e300)];
  return fc.anything({ key: word, values: leaves, maxDepth: 3, maxKeys: 3 });
}

test("a config is taken, or each fault is given with a line of the file", () => {
  const sections = ["agents", "roles", "pipeline", "routes", "runners", "limits", "checks", "setup", "tdd", "graph"];
  const words = [...sections, "cli", "claude", "default", "reviewers", "agent", "implement", "review", "merge", "if"];
  const shaped = fc.dictionary(fc.constantFrom(...sections), jsonOf([...words, "label", "workers"]), { maxKeys: 2 });
  const texts = fc.oneof(soup([...YAML, ...words, ...PROTOTYPE, "1"]), shaped.map(JSON.stringify));
  holds(texts, (text) => {
    const parsed = parseConfig(text);
    if (parsed.ok) return expect(parsed.config.limits.workers).toBeGreaterThan(0);
    expect(parsed.errors).not.toEqual([]);
    for (const { line, message } of parsed.errors) {
      expect(line).toBeGreaterThan(0);
      expect(line).toBeLessThanOrEqual(text.split(/\r\n?|\n/).length);
      expect(message).not.toMatch(/^$|\(unworded\)|\[object Object\]/);
    }
  });
});

test("set-up secrets are read as they were written, or refused without being quoted", () => {
  const value = fc.string({ unit: "binary" }).map((text) => text.replace(/[\r\n\u2028\u2029]/g, ""));
  holds(fc.dictionary(fc.stringMatching(/^[A-Z_]\w{0,5}[A-Z]$/), value), (secrets) => {
    const entries = Object.entries(secrets);
    for (const input of [JSON.stringify(secrets), entries.map((pair) => pair.join("=")).join("\r\n")])
      expect([...parseSetupSecrets(input)]).toEqual(entries);
  });
  holds(soup(["hunter2", "A=", "=", "{", "}", '"', ":", "#"], 8), (input) => {
    try {
      parseSetupSecrets(input);
    } catch (error) {
      expect(error).toBeInstanceOf(RunFailure);
      expect(error.message).not.toContain("hunter2");
    }
  });
});

test("the result that a message ends with is found, whatever was said before it", () => {
  const talk = soup(["```json\n{}\n```\n", "```", "{", "}", '{"summary":"quoted"}', '"', "word"]);
  holds(fc.tuple(talk, talk, fc.boolean()), ([before, summary, inBlock]) => {
    const json = JSON.stringify({ summary }, null, 2);
    const message = `${before}\nHere it is.\n${inBlock ? `\`\`\`json\n${json}\n\`\`\`` : json}`;
    expect(resultIn(message)).toEqual({ type: "result", value: { summary } });
  });
});

test("any JSON is a result, an escalation, or a problem that can be told to the agent", () => {
  const words = ["summary", "escalation", "blocker", "criteria", "tasks", "id", "steps", "findings", "evidence"];
  holds(fc.tuple(fc.constantFrom(...ROLES), jsonOf(words)), ([role, raw]) => {
    const parsed = parseResult(role, raw);
    expect(parsed.kind === "invalid" ? parsed.problem : parsed.value.summary).toBeTypeOf("string");
  });
});

test("usage is whole and never negative, however the answer is shaped or cut into chunks", () => {
  const names = ["input_tokens", "output_tokens", "prompt_tokens", "promptTokenCount", "input_tokens_details"];
  const json = jsonOf([...names, "usage", "usageMetadata", "message", "response", "error", "type", "é"]);
  const event = fc.oneof(json, fc.dictionary(fc.constantFrom("usage", "usageMetadata", "type", "message"), json));
  const request = fc.record({ dialect: fc.constantFrom("anthropic", "openai", "google"), streamed: fc.boolean() });
  holds(fc.tuple(request, fc.array(event, { maxLength: 4 }), fc.nat(40)), ([asked, events, size]) => {
    const stream = events.map((each) => `data: ${JSON.stringify(each)}\n\n`).join("");
    const body = Buffer.from(asked.streamed ? stream : JSON.stringify(events));
    const inChunksOf = (bytes) => {
      const meter = new Meter({ ...asked, bytes: 100 });
      for (let at = 0; at < body.length; at += bytes) meter.add(body.subarray(at, at + bytes));
      return meter.tokens();
    };
    const tokens = inChunksOf(size + 1);
    expect(tokens).toEqual(inChunksOf(body.length));
    expect(Object.values(tokens).every((count) => Number.isSafeInteger(count) && count >= 0)).toBe(true);
    expect(tokens.input + tokens.output).toBeGreaterThan(0);
  });
});

test("the Python scanner keeps its place in any text, and takes nothing from a string or a comment", () => {
  const words = ["import ", "from ", "def ", "class ", "__all__", " as ", "a", "b.c", "    ", "f", "\\"];
  holds(soup([...words, ..."()[]{}:=,.*;#'\"", '"""', "'''"], 40), (text) => {
    const source = Buffer.from(text);
    expect(mask(source).code).toHaveLength(source.length);
    for (const { line, name } of scanPython(source).definitions)
      expect(
        source
          .toString()
          .split("\n")
          .slice(line - 1)
          .join("\n"),
      ).toContain(name);
    const quoted = `"""${text.replace(/["\\]/g, "\\$&")}"""\n#${text.replace(/\r\n?|\n/g, "$&#")}\nimport os\n`;
    expect(scanPython(Buffer.from(quoted))).toMatchObject({ imports: [{ module: "os" }], definitions: [] });
  });
});

test("a lesson is read, or left out with a warning that names it", () => {
  const root = mkdtempSync(join(tmpdir(), "legion-fuzz-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(join(root, "docs/solutions"), { recursive: true });
  holds(soup([...YAML, "title: ", "\ntitle: A", "\nfiles: ", "Files:", "a.py", "../", "word"], 10), (head) => {
    writeFileSync(join(root, "docs/solutions/a.md"), `---\n${head}\n---\nThe lesson.\n`);
    const { lessons, warnings } = readLessons(root);
    expect(lessons.length + warnings.length).toBe(1);
    for (const warning of warnings) expect(warning).toMatch(/^docs\/solutions\/a\.md is left out/);
    for (const { title } of lessons) expect(title).toMatch(/^[^\n]{1,200}$/);
  });
});
