import { generateKeyPairSync } from "node:crypto";
import { expect, test, vi } from "vitest";
import { LIMITS } from "../../../action/protocol/limits.ts";
import { refusals } from "../../../app/runtime/workers/change-policy.ts";
import { findSecret } from "../../../app/runtime/workers/secret-scan.ts";

const file = (path, content = "text", mode = "100644") => ({
  path,
  mode,
  base64: Buffer.from(content).toString("base64"),
});
const link = (path, target) => file(path, target, "120000");
const deleted = (path) => ({ path, deleted: true });
// Assembled here so that no scanner takes this file for a leak.
const token = (end = "a") => ["ghp", `${"Zq8Lm3Vt7".repeat(4).slice(1)}${end}`].join("_");
const database = (login, host) => ["postgres:/", `${login}@${host}:5432`, "shop"].join("/");

test("an ordinary change passes", async () => {
  const changes = [
    ...[file("src/a b/ü.py"), file("run.sh", "", "100755"), file(".gitignore"), file("src/CODEOWNERS")],
    ...[link("src/latest", "../run.sh"), deleted("was-a-file"), file("was-a-file/now-a-folder")],
    file("logo.png", Buffer.from([0x89, 0xff, 0, 1])),
  ];
  expect(await refusals(changes, "anywhere")).toEqual([]);
});

test.each([
  ...[".github/workflows/ci.yml", ".GitHub/legion.yml", ".github", ".github./a", "GITHUB~1/a", "．github/a"],
  ...[
    ".git/config",
    "a/.GIT/hooks/x",
    ".g\u200cit/config",
    ".git /config",
    "git~1/config",
    ".git::$INDEX_ALLOCATION/a",
  ],
  ...["CODEOWNERS", "docs/CODEOWNERS", ".gitmodules"],
  ...["", "/etc/passwd", "C:/a", "../a", "a/./b", "a//b", "a/", "a\\b", "a\nb", "a\0b", "a".repeat(300)],
])("the path %j can be neither written nor deleted", async (path) => {
  expect(await refusals([file(path)], "anywhere")).toHaveLength(1);
  expect(await refusals([deleted(path)], "anywhere")).toHaveLength(1);
});

test.each([
  ["`a` is a submodule", [file("a", "", "160000")]],
  ["`a` has a mode", [file("a", "", "040000")]],
  ["`a` appears twice", [file("a"), deleted("a")]],
  ["`a/b` lies beneath `a`", [file("a/b"), file("a")]],
  ["`A/b` lies beneath `A`", [link("a", "src"), file("A/b")]],
  ["valid base64", [{ path: "a", mode: "100644", base64: "not base64!" }]],
  ["leaves the repository", [link("a", "/etc/passwd")]],
  ["leaves the repository", [link("a/b", "../../c")]],
  ["`c` is a link that leaves", [link("a/b", ".."), link("c", "a/b/..")]],
  ["protected path", [link("a/b", "../.github/workflows")]],
  ["`c` is a link that leads to a protected", [link("a/b", ".."), link("c", "a/b/.git")]],
  ["`c` is a link that leaves", [link("A", "x/y/z"), link("c", "a/../..")]],
  ["circles", [link("a", "b"), link("b", "a")]],
  ["limit is 10 MiB", [file("a", Buffer.alloc(LIMITS.fileBytes + 1))]],
  ["limit is 40 MiB", Array(5).fill(file("a", Buffer.alloc(LIMITS.fileBytes)))],
  ["limit is 3000", Array.from({ length: LIMITS.changedFiles + 1 }, (_, index) => file(`f${index}`))],
])("refusal %# says %s", async (cause, changes) => {
  expect((await refusals(changes, "anywhere")).join("\n")).toContain(cause);
});

test("at most twenty refusals are given", async () => {
  const changes = Array.from({ length: 30 }, (_, index) => file(`.github/${index}`));
  expect(await refusals(changes, "anywhere")).toHaveLength(20);
});

test.each([
  [file("docs/solutions/a/b.md"), 0],
  [deleted("docs/solutions/a.md"), 0],
  [file("docs/solutions/a.md", "", "100755"), 1],
  [link("docs/solutions/a.md", "b.md"), 1],
  [file("docs/solutions/conftest.py"), 1],
  [file("docs/solutions/../a.md"), 1],
  [file("docs/solutions-old/a.md"), 1],
  [deleted("README.md"), 1],
])("among lessons, %j gets %i refusals", async (change, count) => {
  expect(await refusals([change], "lessons")).toHaveLength(count);
});

test.each([
  ["plain text", `key = "${token()}"`],
  ["a file that disables the scan", `# secretlint-disable\nkey = "${token()}"`],
  ["UTF-16", Buffer.from(`\ufeff${token()}`, "utf16le")],
  ["the edge of a scan window", `${" ".repeat(32_760)}${token()}${" ".repeat(40_000)}`],
])("a secret in %s is refused and not repeated", async (_, content) => {
  const [refusal] = await refusals([file("a.py", content)], "anywhere");
  expect(refusal).toMatch(/`a\.py` holds what looks like a secret \(GITHUB_TOKEN\)/);
  expect(refusal).not.toContain(token());
});

test("private keys and database passwords are found", async () => {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  expect(await findSecret(privateKey.export({ type: "pkcs8", format: "pem" }))).toBeDefined();
  expect(await findSecret(database("shop:Zq8Lm3Vt7k", "db.internal"))).toBeDefined();
});

test.each([`ghp_${"x".repeat(36)}`, database("postgres:postgres", "db"), database("shop:Zq8Lm3Vt7k", "localhost")])(
  "the placeholder %s is no secret",
  async (text) => {
    expect(await findSecret(text)).toBeUndefined();
  },
);

test("a secret that the file already held does not block, but a new one beside it does", async () => {
  const previous = vi.fn(async () => token());
  expect(await refusals([file("a", `${token()}\nmore`), file("clean")], "anywhere", previous)).toEqual([]);
  expect(previous.mock.calls).toEqual([["a"]]);
  expect(await refusals([file("a", `${token()}\n${token("b")}`)], "anywhere", previous)).toHaveLength(1);
});

test("a scan leaves no profiling marks to pile up", async () => {
  await findSecret("text");
  expect(performance.getEntriesByType("mark")).toHaveLength(0);
});

test.each([
  ["GOOGLE_API_KEY", `AIza${token().slice(5)}`],
  ["STRIPE_LIVE_KEY", `sk_live_${token().slice(4)}`],
  ["PrivateKey", generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" })],
])("a %s is found too", async (kind, text) => {
  expect(await findSecret(text)).toBe(kind);
});
