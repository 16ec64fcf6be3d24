import { entry } from "../../collections.ts";
import { folderOf, foldersAbove, IN_TEST_FOLDER, inside, joined, nameOf } from "../../paths.ts";
import type { Project } from "../language.ts";

export type Json = Record<string, unknown>;

const isObject = (value: unknown): value is Json => typeof value === "object" && value !== null;
export const objectOf = (value: unknown): Json => (isObject(value) ? value : {});

/** Every string in a value, so that each condition of an `exports` map is tried in turn. */
export const stringsIn = (value: unknown): string[] =>
  typeof value === "string" ? [value] : Object.values(objectOf(value)).flatMap(stringsIn);

/** What a map such as `paths` or `exports` gives for a specifier: an exact key, or else the longest pattern. */
export function mapped(map: Json, specifier: string): string[] {
  if (Object.hasOwn(map, specifier)) return stringsIn(map[specifier]);
  for (const key of Object.keys(map).sort((a, b) => b.indexOf("*") - a.indexOf("*"))) {
    const [before = "", after] = key.split("*");
    if (after === undefined || !specifier.startsWith(before) || !specifier.endsWith(after)) continue;
    const middle = specifier.slice(before.length, specifier.length - after.length);
    return stringsIn(map[key]).map((target) => target.replaceAll("*", () => middle));
  }
  return [];
}

/** With folders as repository paths. */
export interface CompilerOptions {
  baseUrl?: string;
  outDir?: string;
  rootDir?: string;
  paths?: { map: Json; folder: string };
}

const STRING = /"(?:[^"\\\n]|\\.)*"/.source;
const COMMENTS = new RegExp(`(${STRING})|//.*|/\\*[^]*?(?:\\*/|$)`, "g");
const TRAILING_COMMAS = new RegExp(`(${STRING})|,(?=\\s*[}\\]])`, "g");

/** Reads the repository's package.json and tsconfig.json files. Nothing has to be installed. */
export function manifestsOf({ settings, warn }: Project) {
  const parsed = new Map<string, Json>();
  for (const [path, text] of settings) {
    try {
      parsed.set(path, objectOf(JSON.parse(text.replace(COMMENTS, "$1").replace(TRAILING_COMMAS, "$1"))));
    } catch {
      warn(path, "is not valid JSON, so the imports that depend on it are not resolved");
    }
  }
  const read = (path: string): Json => parsed.get(path) ?? {};

  const packages = new Map<string, string>();
  for (const [path, { name }] of parsed) {
    if (nameOf(path) !== "package.json" || typeof name !== "string" || IN_TEST_FOLDER.test(path)) continue;
    if ((packages.get(name) ?? path).length >= folderOf(path).length) packages.set(name, folderOf(path));
  }

  function locate(from: string, specifier: string): string[] {
    const { name, subpath } = splitSpecifier(specifier);
    const [folder, rest] = specifier.startsWith(".") ? [folderOf(from), specifier] : [packages.get(name), subpath];
    if (folder === undefined) return [];
    const base = joined(folder, rest);
    return [base, `${base}.json`, inside(base, "tsconfig.json")].filter((path) => parsed.has(path)).slice(0, 1);
  }

  const compiled = new Map<string, CompilerOptions>();
  function optionsOf(path: string): CompilerOptions {
    const known = compiled.get(path);
    if (known) return known;
    // Recorded before it is filled, which ends a loop of `extends`.
    const options: CompilerOptions = {};
    compiled.set(path, options);
    for (const base of stringsIn(read(path).extends)) Object.assign(options, ...locate(path, base).map(optionsOf));
    const own = objectOf(read(path).compilerOptions);
    for (const key of ["baseUrl", "outDir", "rootDir"] as const) {
      const folder = own[key];
      if (typeof folder === "string") options[key] = joined(folderOf(path), folder);
    }
    if (own.paths) options.paths = { map: objectOf(own.paths), folder: folderOf(path) };
    return options;
  }

  const nearest = (importer: string, names: string[]) =>
    foldersAbove(importer)
      .flatMap((folder) => names.map((name) => inside(folder, name)))
      .find((path) => parsed.has(path));

  const byFolder = new Map<string, CompilerOptions[]>();
  /** The nearest config, then those that it refers to, since some hold nothing but references. */
  const optionsFor = (importer: string): CompilerOptions[] =>
    entry(byFolder, folderOf(importer), () => {
      const path = nearest(importer, ["tsconfig.json", "jsconfig.json", "tsconfig.base.json"]);
      if (path === undefined) return [];
      const references = stringsIn(read(path).references).flatMap((other) => locate(path, `./${other}`));
      return [path, ...references.filter((other) => folderOf(other) === folderOf(path))].map(optionsOf);
    });

  return { read, packages, nearest, optionsFor };
}

export function splitSpecifier(specifier: string): { name: string; subpath: string } {
  const parts = specifier.split("/");
  const name = parts.splice(0, specifier.startsWith("@") ? 2 : 1).join("/");
  return { name, subpath: [".", ...parts].join("/") };
}
