import { expect, onTestFinished, test, vi } from "vitest";
import { confineIfAble } from "../../app/cli/local/confine.ts";
import { validate } from "../../app/cli/local/prepare.ts";

test.each([
  { when: "the config asks for it", text: "confinement: {allow_hosts: []}\nsetup: [make]", says: /cannot be confined/ },
  { when: "a model's CLI would run", text: "setup: [make]", says: /cannot be confined/ },
  { when: "nothing needs it", text: "setup: [make]\nagents: {a: {cli: command, run: a}}", says: /^The sandbox/ },
])("with no bubblewrap, a config can still be tried, with a warning, when $when", async ({ text, says }) => {
  vi.stubEnv("PATH", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  const tried = await confineIfAble(text, validate({ name: "given", text }));
  const { confinement, setup } = validate({ name: "tried", text: tried.text });
  expect([confinement, setup]).toEqual([undefined, ["make"]]);
  expect(tried.caution).toMatch(says);
  expect(tried.caution).toContain("not a security boundary");
});
