import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Answers, fixedAnswers, settingsOf } from "../../../app/web/setup/answers.ts";
import { doubtAbout } from "../../../app/web/setup/reach.ts";
import { hasCredentials, save, savedFile, withSaved } from "../../../app/web/setup/saved.ts";
import { folderWith } from "../../cli/legion.ts";

const answers = { publicUrl: "legion.example.com/", webUrl: "github.com", organization: "", source: "acme/legion@v1" };

test.each([
  ["github.com", "https://api.github.com"],
  ["https://git.example.com/", "https://git.example.com/api/v3"],
  ["acme.ghe.com", "https://api.acme.ghe.com"],
])("GitHub at %s has its API at %s", (webUrl, api) => {
  const settings = settingsOf(Answers.parse({ ...answers, webUrl }), {});
  expect(settings).toMatchObject({ GITHUB_API_URL: api, LEGION_PUBLIC_URL: "https://legion.example.com" });
  expect(fixedAnswers({ GITHUB_API_URL: api })).toEqual({ webUrl: settings.GITHUB_WEB_URL });
});

test.each([
  { publicUrl: "" },
  { publicUrl: "https://example.com/legion" },
  { publicUrl: "https://me:secret@example.com" },
  { webUrl: "ftp://example.com" },
  { organization: "acme/shop" },
  { source: "legion" },
])("the form refuses %j", (wrong) => {
  expect(Answers.safeParse({ ...answers, ...wrong }).error.issues[0].path).toEqual(Object.keys(wrong));
});

test("a loopback address is refused for github.com, untried", async () => {
  const doubt = await doubtAbout(Answers.parse({ ...answers, publicUrl: "http://localhost:3000" }), "");
  expect(doubt.certain).toBe(true);
});

test("the environment wins over what was saved, and two Apps' credentials never mix", () => {
  const env = { LEGION_DATA_DIR: folderWith() };
  expect(hasCredentials(withSaved({ ...env, APP_ID: " " }))).toBe(false);
  expect(hasCredentials(withSaved({ ...env, WEBHOOK_SECRET: "only" }))).toBe(true);
  save(env, { APP_ID: "1", PRIVATE_KEY: "key", WEBHOOK_SECRET: "saved" });
  expect(withSaved({ ...env, WEBHOOK_SECRET: "given", APP_ID: "" })).toMatchObject({
    APP_ID: "1",
    WEBHOOK_SECRET: "given",
  });
  expect(withSaved({ ...env, PRIVATE_KEY_PATH: "new.pem" }).PRIVATE_KEY).toBeUndefined();
  expect(withSaved({ ...env, APP_ID: "2" })).toEqual({ ...env, APP_ID: "2" });
  writeFileSync(savedFile(env), '{ "PRIVATE_KEY": key');
  expect(() => withSaved(env)).toThrow("cannot be read as a JSON object");
});
