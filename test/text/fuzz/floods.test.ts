import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { resultIn } from "../../../action/agents/model-cli.ts";
import { scanPython } from "../../../action/codebase/languages/python/scan.ts";
import { parseSetupSecrets } from "../../../action/secrets.ts";
import { parseCommand } from "../../../app/runtime/commands/parse.ts";
import { inertBlock, inertLine, inertPlain } from "../../../app/text/inert.ts";
import { logExcerpt } from "../../../app/text/log-excerpt.ts";
import { shorten } from "../../../app/text/shorten.ts";
import { splitMarkdown } from "../../../app/text/split.ts";
import { visibleText } from "../../../app/text/visible.ts";
import { parseConfig } from "../../support/product.ts";

// At this size a parser that is linear takes milliseconds, and one that backtracks takes many minutes.
const SIZE = 1_000_000;
const MARKUP = [" ", "`", "<a ", "]("];

/** A test's own time-out cannot stop a regular expression. */
const unlessItHangs = (work) => runInNewContext("work()", { work }, { timeout: 60_000 });

test.each([
  ["commands", (text) => parseCommand(`/legion steer ${text}`), [" ", "`"]],
  ["inert blocks", inertBlock, MARKUP],
  ["inert lines", inertLine, [" ", "]("]],
  ["inert plain text", inertPlain, [" ", "["]],
  ["visible text", visibleText, MARKUP],
  ["shortening", (text) => shorten(text, 60_000), MARKUP],
  ["splitting", (text) => splitMarkdown(text, 60_000), ["`"]],
  ["log excerpts", logExcerpt, [" ", "="]],
  ["the config", (text) => parseConfig(text.slice(0, 250_000)), [" "]],
  ["set-up secrets", (text) => parseSetupSecrets(`A=${text.trim().replace("\n", "")}`), [" "]],
  ["an agent's last message", resultIn, [" ", "`", "```json\n\n\n\n", `{"${"a".repeat(40)}":\n`]],
  ["Python", (text) => scanPython(Buffer.from(text)), [" ", "(", "f'{"]],
])("a flood of one token does not stall %s", (_name, parse, tokens) => {
  for (const token of tokens) {
    const text = `x\n${token.repeat(SIZE / token.length)}x`;
    expect(
      unlessItHangs(() => parse(text)),
      JSON.stringify(token),
    ).toBeDefined();
  }
});
