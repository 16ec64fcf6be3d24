// Real code to index, and the outside tools to compare with. Plain JavaScript, because the bench uses it too.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { basename, delimiter, join } from "node:path";

const TOOLS = process.env.LEGION_TOOLS ?? join(import.meta.dirname, "../../../.tools");

export const LEGION = join(import.meta.dirname, "../../../app/cli/legion.js");

export function program(name) {
  const folders = [
    join(TOOLS, "npm/node_modules/.bin"),
    join(TOOLS, "conda/bin"),
    ...process.env.PATH.split(delimiter),
  ];
  const path = folders.map((folder) => join(folder, name)).find(existsSync);
  if (!path) throw new Error(`${name} is not installed. Run .ci/install-tools, or put it on PATH.`);
  return path;
}

export function copyDjango(to) {
  const script = "import django; print(django.__path__[0])";
  const from = execFileSync(program("python"), ["-c", script], { encoding: "utf8" }).trim();
  cpSync(from, to, { recursive: true, filter: (path) => basename(path) !== "__pycache__" });
}

export function copyRxjs(to) {
  cpSync(join(TOOLS, "npm/node_modules/rxjs/src"), to, { recursive: true });
}

export function commitAll(cwd) {
  const settings = ["user.name=Test", "user.email=test@localhost", "commit.gpgsign=false", "gc.auto=0"];
  for (const args of [["init"], ["add", "--all"], ["commit", "--quiet", "--message", "Import"]]) {
    execFileSync("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], { cwd, stdio: "ignore" });
  }
}
