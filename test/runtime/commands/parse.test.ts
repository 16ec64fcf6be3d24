import { expect, test } from "vitest";
import { parseCommand } from "../../../app/runtime/commands/parse.ts";

test.each([
  "/legion approve",
  "/Legion APPROVE",
  "  /legion   approve  \r\n",
  "\u00a0/legion\u00a0approve",
  "\ufeff\u200b/legion \u200bapprove\u200b",
  "/legion\u200bapprove",
  "/legion approve.",
  "/legion approve!!",
  "/legion approve\\!",
  "\\/legion approve",
  "**/legion approve**",
  "**/legion** approve",
  "/legion **approve**",
  "_/legion approve_",
  "Looks good, thanks!\r\n/legion approve",
  "Hi,\\\n/legion approve",
  "> Shall I merge?\n\n/legion approve",
  "/legion approve\n\nSent from my iPhone",
  "/legion approve\n-- \nA signature",
  "/legion approve\n\n> Reply with\n> /legion cancel",
  "/legion approve\n\nOn Mon, 3 Mar 2025, legion[bot] <\nnotifications@github.com> wrote:\n\n/legion cancel",
  "/legion approve\n\n-----Original Message-----\nFrom: legion",
  "```\n/legion cancel\n```\n/legion approve",
])("%j approves", (body) => {
  expect(parseCommand(body)).toEqual({ name: "approve", argument: "", sameLine: "" });
});

test.each([
  "",
  "Type /legion approve when ready",
  "`/legion approve`",
  "`a\n/legion approve`",
  "```\n/legion approve\n```",
  "~~~\n/legion approve",
  "Type this:\n\n    /legion approve",
  "> /legion approve",
  "> Type\n/legion approve",
  "<!--\n/legion approve\n-->",
  "<div>\n/legion approve\n</div>",
  "<blockquote>\n\n/legion approve\n\n</blockquote>",
  "~~/legion approve~~",
  "~~no\n/legion approve~~",
  "[/legion approve](https://example.com)",
  "[see\n/legion approve](https://example.com)",
  "/legion approve | what it does\n--- | ---",
  "- /legion approve",
  "Thanks\n\nOn Monday, legion wrote:\n\n/legion approve",
  "Thanks\n\n-----Original Message-----\n/legion approve",
  "Thanks\n\nFrom: legion\nSent: Monday\n\n/legion approve",
  "/legionnaire approve",
  "/legion/approve",
  "/legion.yml is broken",
])("comment %# gives no command", (body) => {
  expect(parseCommand(body)).toBeUndefined();
});

test.each([
  ["/legion", "help", "", ""],
  ["/legion\napprove", "help", "approve", ""],
  ["/legion Frobnicate", "frobnicate", "", ""],
  ["/legion approve-not", "approve-not", "", ""],
  ["/legion approve?", "approve", "?", "?"],
  ["/legion approve is what you type", "approve", "is what you type", "is what you type"],
  ["/legion reject: too *slow*.", "reject", "too *slow*.", "too *slow*."],
  ["/legion reject “too slow”", "reject", "too slow", "too slow"],
  ['/legion reject "a" is not "b"', "reject", '"a" is not "b"', '"a" is not "b"'],
  ["/legion reject .env is committed", "reject", ".env is committed", ".env is committed"],
  ["/legion reject **all** of it", "reject", "**all** of it", "**all** of it"],
  ["**/legion reject too slow**", "reject", "too slow", "too slow"],
  ["/legion reject one\r\ntwo\r\n\r\n- three\r\n\r\nSent from my iPad", "reject", "one\ntwo\n\n- three", "one"],
  ["/legion cancel\n/legion approve", "cancel", "/legion approve", ""],
])("%j is %s with its argument", (body, name, argument, sameLine) => {
  expect(parseCommand(body)).toEqual({ name, argument, sameLine });
});

test("a command above a tangled paste still works", () => {
  expect(parseCommand(`/legion reject see below\n\n${"*[a".repeat(20_000)}`)?.sameLine).toBe("see below");
});
