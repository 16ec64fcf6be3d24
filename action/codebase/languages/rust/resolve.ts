import { createRequire } from "node:module";
import { entry } from "../../collections.ts";
import type { Import } from "../../model.ts";
import { folderOf, inside, joined, nameOf } from "../../paths.ts";
import type { Project, Resolve, Target } from "../language.ts";
import { objectOf } from "../typescript/manifests.ts";

const ROOT = /(?:^|\/)(?:lib|main|build|(?:bin|tests|examples|benches)\/[^/]+)\.rs$/;
const LONGEST_DETOUR = 8;

/** The libraries by the name that code uses for them, and every root that a manifest names. */
function cratesOf({ settings, paths, warn }: Project) {
  const libraries = new Map<string, string>();
  const roots = new Set<string>();
  for (const [file, text] of settings) {
    try {
      // Loaded here, so that a repository without Rust does not wait for it.
      const manifest: Record<string, unknown> = createRequire(import.meta.url)("smol-toml").parse(text);
      const at = (path: unknown) => joined(folderOf(file), String(path));
      const { name = objectOf(manifest.package).name, path = "src/lib.rs" } = objectOf(manifest.lib);
      if (typeof name === "string" && paths.has(at(path))) libraries.set(name.replaceAll("-", "_"), at(path));
      for (const target of [manifest.lib, manifest.bin, manifest.test].flat()) roots.add(at(objectOf(target).path));
    } catch {
      warn(file, "is not valid TOML, so other crates' uses of it are not resolved");
    }
  }
  return { libraries, roots };
}

export function rustResolver(project: Project): Resolve {
  const { paths, factsOf } = project;
  const { libraries, roots } = cratesOf(project);

  function fileOf(parent: string, { module, local = "" }: Import): string | undefined {
    const beside = folderOf(parent);
    if (!module.startsWith("self::")) return [joined(beside, module)].find((path) => paths.has(path));
    const below = parent.slice(0, -".rs".length);
    const ownsFolder = roots.has(parent) || ROOT.test(parent) || nameOf(parent) === "mod.rs";
    return (ownsFolder ? [beside, below] : [below, beside])
      .flatMap((folder) => [inside(folder, `${local}.rs`), inside(folder, `${local}/mod.rs`)])
      .find((path) => path !== parent && paths.has(path));
  }

  const parents = new Map<string, string>();
  for (const path of paths) {
    for (const wanted of (path.endsWith(".rs") && factsOf(path)?.imports) || []) {
      const file = wanted.name ? undefined : fileOf(path, wanted);
      if (file) entry(parents, file, () => path);
    }
  }

  function rootOf(path: string, room = 50): string {
    const parent = parents.get(path);
    return parent && room > 0 ? rootOf(parent, room - 1) : path;
  }

  /** The module that a name means inside another. */
  function moduleIn(path: string, name: string, room: number): string | undefined {
    if (name === "self") return path;
    if (name === "super") return parents.get(path);
    if (name === "crate") return rootOf(path);
    const wanted = factsOf(path)?.imports.find((it) => (it.local ?? it.name) === name);
    const target = wanted && room > 0 ? resolve(path, wanted, room - 1) : undefined;
    return target && !target.name ? target.path : undefined;
  }

  function resolve(importer: string, wanted: Import, room = LONGEST_DETOUR): Target | undefined {
    const { module, name } = wanted;
    if (!name) {
      const path = fileOf(importer, wanted);
      return path === undefined ? undefined : { path };
    }
    const [head = "", ...rest] = module.split("::");
    const isOwnHead = (wanted.local ?? name) === head;
    let path = (isOwnHead ? undefined : moduleIn(importer, head, room)) ?? libraries.get(head);
    if (path === undefined) return undefined;
    for (const part of rest) {
      // The variants of an enum.
      if (/^[A-Z]/.test(part)) return { path, name: name === "*" ? part : `${part}.${name}` };
      path = moduleIn(path, part, room) ?? path;
    }
    if (path === importer && module === "self" && libraries.has(name)) return { path: libraries.get(name) ?? path };
    const inner = name === "*" || path === importer ? undefined : moduleIn(path, name, room);
    return inner ? { path: inner } : { path, name };
  }
  return (importer, wanted) => resolve(importer, wanted);
}
