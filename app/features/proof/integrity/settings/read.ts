import { posix } from "node:path";
import { parse as readToml } from "smol-toml";
import { parse as readYaml } from "yaml";
import { readIni, readLooseJson, readModule } from "./formats.ts";

/** One tool's settings. A key's parts are joined by " > ", and every value is a list. */
export type Settings = Map<string, string[]>;
export const JOINT = " > ";

const isTable = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;
const at = (value: unknown, ...keys: string[]) =>
  keys.reduce((inner, key) => (isTable(inner) ? inner[key] : undefined), value);

/** Parts of a key that differ between spellings of one setting. */
const FILLER = /^(lint|ini_options|compilerOptions|overrides|override|executionEnvironments)$/;
const SCOPES = ["files", "module", "root", "includes"];

function flatten(value: unknown, path: string[] = [], into: Settings = new Map()): Settings {
  if (Array.isArray(value)) {
    if (path.length > 0 && !into.has(path.join(JOINT))) into.set(path.join(JOINT), []);
    for (const item of value) {
      // An entry for some files only is kept apart from the one for all.
      const scope = SCOPES.find((key) => at(item, key) !== undefined);
      if (scope && isTable(item)) flatten({ ...item, [scope]: undefined }, [...path, `(${String(item[scope])})`], into);
      else flatten(item, path, into);
    }
  } else if (isTable(value)) {
    for (const [key, inner] of Object.entries(value)) {
      const filler = FILLER.test(key) && isTable(inner);
      flatten(inner, filler ? path : [...path, key.replace(/^extend-(?=select|ignore|exclude|per-file)/, "")], into);
    }
  } else if (value !== undefined) {
    const key = path.join(JOINT) || "extends";
    into.set(key, [...(into.get(key) ?? []), String(value)]);
  }
  return into;
}

function iniTools(name: string, text: string): Record<string, unknown> {
  const sections = Object.entries(readIni(text));
  const group = (pattern: RegExp) => {
    const own = sections.filter(([section]) => pattern.test(section));
    return own.length > 0
      ? own.map(([section, values]) => {
          const rest = section.replace(pattern, "");
          return rest ? { [rest]: values } : values;
        })
      : undefined;
  };
  if (name === ".coveragerc") return { coverage: group(/^(coverage:)?/) ?? {} };
  // Even an empty pytest.ini takes the place of every other file.
  const pytest = group(/^(tool:)?pytest$/) ?? (name.endsWith("pytest.ini") ? {} : undefined);
  return {
    pytest,
    coverage: group(/^coverage:/),
    mypy: group(/^mypy-?/),
    flake8: group(/^flake8$/),
    tox: group(/^testenv:?/),
  };
}

function toolsOf(name: string, text: string): Record<string, unknown> {
  if (name === "pyproject.toml") {
    const project = readToml(text);
    const tools = ["ruff", "pyright", "basedpyright", "mypy", "pytest", "coverage"].map((tool) => [
      tool,
      at(project, "tool", tool),
    ]);
    const plugins =
      at(project, "project", "entry-points", "pytest11") ?? at(project, "tool", "poetry", "plugins", "pytest11");
    return { ...Object.fromEntries(tools), "pytest plugins": plugins && { pytest11: plugins } };
  }
  if (name.endsWith("ruff.toml")) return { ruff: readToml(text) };
  if (name.endsWith("pytest.toml")) return { pytest: readToml(text).pytest ?? {} };
  if (/\.(ini|cfg)$|^\.(coveragerc|flake8)$/.test(name)) return iniTools(name, text);
  if (name === ".eslintignore") return { eslintignore: { ignores: text.match(/^[^#\s].*$/gm) ?? [] } };

  const loose = /\.jsonc?$/.test(name) ? readLooseJson : readYaml;
  const value: unknown = /\.[cm]?[jt]s$/.test(name) ? readModule(text) : loose(text);
  if (name === "package.json") {
    const own = ["jest", "mocha", "nyc", "c8"].map((tool) => [tool, at(value, tool)]);
    return {
      ...Object.fromEntries(own),
      eslint: at(value, "eslintConfig"),
      scripts: { scripts: at(value, "scripts") },
    };
  }
  if (/^[tj]sconfig/.test(name)) return { [name]: value };
  if (/^vite(st)?\./.test(name)) return { vitest: [value].flat(3).map((part) => at(part, "test")) };
  return { [/pyright|biome|eslint|jest|playwright|mocha|nyc|c8/.exec(name)?.[0] ?? name]: value ?? {} };
}

/** The settings that a file holds, by tool. Throws if it cannot be parsed. */
export function readSettings(path: string, text: string): Map<string, Settings> {
  const tools = Object.entries(toolsOf(posix.basename(path), text));
  return new Map(tools.filter(([, value]) => value !== undefined).map(([tool, value]) => [tool, flatten(value)]));
}
