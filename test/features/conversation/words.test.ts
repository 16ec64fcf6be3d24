import { expect, test } from "vitest";
import {
  isFreeText,
  isPlainRequest,
  isQuestion,
  isThanks,
  mentionOf,
} from "../../../app/features/conversation/replies/words.ts";
import { mentions, parseCommand } from "../../../app/runtime/commands/parse.ts";
import { COMMANDS } from "../../support/product.ts";

test.each([
  ["@acme-helper why?", true],
  ["Over to you, @Acme-Helper[bot].", true],
  ["- @acme-helper why?", true],
  ["https://linear.app/acme/profiles/acme-helper why?", true],
  ["@legion why?", false],
  ["@acme-helpers why?", false],
  ["@acme-helper/team why?", false],
  ["mail@acme-helper.example", false],
  ["`@acme-helper`", false],
  ["> @acme-helper why?\n\nNo idea.", false],
  ["<!-- @acme-helper -->", false],
])("%j mentions the App acme-helper: %s", (body, expected) => {
  expect(mentions(body, mentionOf("acme-helper[bot]"))).toBe(expected);
});

test.each([
  ["/legion what happens to an empty cart?", true],
  ["/legion why is it slow?", true],
  ["/legion undo that", true],
  ["/legion why", false],
  ["/legion rejcet it is wrong", false],
  ["/legion fix the name", false],
  ["/legion frobnicate", false],
])("%j is a sentence: %s", (body, expected) => {
  const names = COMMANDS.map(({ name }) => name);
  expect(isFreeText(parseCommand(body), names)).toBe(expected);
});

test.each([
  ["Thanks a lot! 🎉", "thanks"],
  ["Why is this here?", "question"],
  ["Rename this.", "request"],
  ["```suggestion\nx = 1\n```", "request"],
  ["Thanks, but rename it", undefined],
  ["👎", undefined],
  ["🛑", undefined],
  ["Why not use a set?", undefined],
  ["Could you rename it?", undefined],
  ["Please have a look, @mina", undefined],
])("without a model, %j is known to be: %s", (text, expected) => {
  const tests = { thanks: isThanks, question: isQuestion, request: isPlainRequest };
  expect(Object.keys(tests).find((name) => tests[name](text))).toBe(expected);
});
