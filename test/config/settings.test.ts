import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { readSettings } from "../../app/read-settings.ts";

const pem = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({ type: "pkcs1", format: "pem" });
const env = { APP_ID: "7", PRIVATE_KEY: pem, WEBHOOK_SECRET: "4f1c9e0a7b" };

test.each([
  { change: { WEBHOOK_SECRET: undefined }, says: "WEBHOOK_SECRET is not set" },
  { change: { WEBHOOK_SECRET: " " }, says: "WEBHOOK_SECRET is not set" },
  { change: { WEBHOOK_SECRET: "development" }, says: "well-known default" },
  { change: { APP_ID: "legion" }, says: "APP_ID must be" },
  { change: { PRIVATE_KEY: "not a key" }, says: "private key cannot be read" },
  { change: { LINEAR_API_KEY: "lin_x" }, says: "LINEAR_REPOSITORIES is not set" },
])("Legion does not start: $says", ({ change, says }) => {
  expect(() => readSettings({ ...env, ...change })).toThrow(says);
});

test("an Enterprise Server's address gives its own token issuer", () => {
  const { github } = readSettings({ ...env, GITHUB_API_URL: "https://git.example.com/api/v3/" });
  expect(github).toMatchObject({
    apiUrl: "https://git.example.com/api/v3",
    oidcIssuer: "https://git.example.com/_services/token",
  });
});
