import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const TOOLS = process.env.LEGION_TOOLS ?? join(import.meta.dirname, "../../.tools");
const FOLDERS = [
  join(TOOLS, "npm/node_modules/.bin"),
  join(TOOLS, "conda/bin"),
  join(TOOLS, "compose/bin"),
  join(TOOLS, "postgres/bin"),
  ...(process.env.PATH ?? "").split(delimiter),
];

function missing(name) {
  throw new Error(`${name} is not installed. Run .ci/install-tools, or put it on PATH.`);
}

/** The full path of a program that a test needs. */
export function requireProgram(name) {
  return FOLDERS.map((folder) => join(folder, name)).find(existsSync) ?? missing(name);
}

/** The full path of a file in one of the npm packages that are installed with the test tools. */
export function requireFile(path) {
  return [join(TOOLS, "npm/node_modules", path)].find(existsSync) ?? missing(path);
}

/** A path from which the model providers' SDKs can be required. */
export function requireSdks() {
  return [join(TOOLS, "sdks/.installed")].find(existsSync) ?? missing("The set of providers' SDKs");
}

/** The full path of a file in a build of the release that this one must stay compatible with. */
export function requireRelease(path) {
  return [join(TOOLS, "release", path)].find(existsSync) ?? missing("The build of the first release");
}
