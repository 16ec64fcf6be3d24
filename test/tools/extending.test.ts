import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ESSENTIAL, FEATURES } from "../../app/features.ts";
import { startWorld } from "../support/world.ts";

/** Builds a copy of the source, after `change` has had its folder and the text of the list. */
function buildChanged(change, ...flags) {
  const root = mkdtempSync(join(tmpdir(), "legion-source-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const path of ["app", "action", "package.json", "tsconfig.json"])
    cpSync(path, join(root, path), { recursive: true });
  symlinkSync(resolve("node_modules"), join(root, "node_modules"));
  const list = join(root, "app/features.ts");
  writeFileSync(list, change(join(root, "app/features"), readFileSync(list, "utf8")));
  const { status, stdout } = spawnSync(resolve("node_modules/.bin/tsc"), flags, { cwd: root, encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
  return root;
}

test("the source builds with every optional feature deleted", () => {
  const optional = FEATURES.filter((feature) => !ESSENTIAL.includes(feature)).map(({ name }) => name);
  buildChanged((folder, list) => {
    for (const name of optional) rmSync(join(folder, name), { recursive: true });
    const variables = optional.map((name) => name.replaceAll("-", "")).join("|");
    return list.replace(new RegExp(`^(import \\{ | {2})(${variables})\\b.*\\n`, "gmi"), "");
  }, "--noEmit");
});

test("the gate that the contributing page adds stops a large change, and its command lets that through", async () => {
  const root = buildChanged((folder, list) => {
    mkdirSync(join(folder, "size"));
    writeFileSync(
      join(folder, "size/index.ts"),
      /```ts\n(.*?)```/s.exec(readFileSync("docs/contributing.md", "utf8"))[1],
    );
    return `import { size } from "./features/size/index.ts";\n${list.replace("  tasks,\n", "$&  size,\n")}`;
  });
  const world = await startWorld({
    config: { pipeline: ["implement", "size", "merge"], size: { max_lines: 1 } },
    startApp: (await import(join(root, "dist/app/legion.js"))).startLegion,
  });
  const { issue, pull } = await world.start();
  expect(await issue.status()).toMatch(/The change has 2 lines.*allow-size/s);

  await pull.say("/legion allow-size It is generated.");
  expect(await pull.merged()).toBe(true);
});
