import { entry } from "../../collections.ts";
import { folderOf, inside, nameOf } from "../../paths.ts";
import type { Project, Resolve, Target } from "../language.ts";

interface Package {
  name: string;
  /** The file that stands for it. */
  path: string;
  /** Which file declares each name. */
  names: Map<string, string>;
}

export function goResolver({ paths, settings, factsOf, warn }: Project): Resolve {
  const modules: { path: string; folder: string }[] = [];
  for (const [file, text] of settings) {
    const path = /^\s*module\s+"?([^\s"]+)/m.exec(text)?.[1];
    if (path) modules.push({ path, folder: folderOf(file) });
    else warn(file, "names no module, so the imports of its packages are not resolved");
  }
  modules.sort((a, b) => b.path.length - a.path.length);

  /** A folder can hold a package, its external tests, and programs that are never built with it. */
  const folders = new Map<string, Map<string, Package>>();
  const importable = new Map<string, Package>();
  for (const path of paths) {
    const facts = path.endsWith(".go") ? factsOf(path) : undefined;
    if (!facts?.package) continue;
    const { package: name, definitions } = facts;
    const folder = folderOf(path);
    const found = entry(
      entry(folders, folder, () => new Map()),
      name,
      (): Package => ({ name, path, names: new Map() }),
    );
    for (const definition of definitions) entry(found.names, definition.name, () => path);
    if (path.endsWith("_test.go") || name === "main") continue;
    if (found.path.endsWith("_test.go") || nameOf(path) === `${name}.go`) found.path = path;
    if (!importable.has(folder) || name === nameOf(folder)) importable.set(folder, found);
  }

  const known = new Map<string, Package | null>();
  const packageAt = (wanted: string) =>
    entry(known, wanted, () => {
      const homes = modules.filter(({ path }) => `${wanted}/`.startsWith(`${path}/`));
      const candidates = [
        ...homes.map(({ path, folder }) => inside(folder, wanted.slice(path.length + 1))),
        ...modules.map(({ folder }) => inside(folder, `vendor/${wanted}`)),
      ];
      return candidates.map((folder) => importable.get(folder)).find(Boolean) ?? null;
    });

  /** By what the file calls them. Those under `.` are seen without a prefix. */
  const scopes = new Map<string, Map<string, Package[]>>();
  const scopeOf = (importer: string) =>
    entry(scopes, importer, () => {
      const facts = factsOf(importer);
      const own = folders.get(folderOf(importer))?.get(facts?.package ?? "");
      const scope = new Map([[".", own ? [own] : []]]);
      for (const { module, local } of facts?.imports ?? []) {
        const found = module && packageAt(module);
        if (found) entry(scope, local ?? found.name, () => []).push(found);
      }
      return scope;
    });

  return (importer, { module, name: used = "" }): Target | undefined => {
    if (module) {
      const path = packageAt(module)?.path;
      return path === undefined ? undefined : { path };
    }
    const [name = "", prefix = "."] = used.split(".").reverse();
    const path = scopeOf(importer)
      .get(prefix)
      ?.map(({ names }) => names.get(name))
      .find(Boolean);
    return path === undefined ? undefined : { path, name };
  };
}
