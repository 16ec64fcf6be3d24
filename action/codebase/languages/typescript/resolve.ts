import { isBuiltin } from "node:module";
import { entry } from "../../collections.ts";
import { folderOf, inside, joined } from "../../paths.ts";
import type { Project, Resolve } from "../language.ts";
import { manifestsOf, mapped, objectOf, splitSpecifier, stringsIn } from "./manifests.ts";

const EXTENSIONS = [".ts", ".tsx", ".js", ".jsx", ".d.ts", ".mts", ".mjs", ".cts", ".cjs", ".json"];
const SOURCES: Record<string, string[]> = {
  ".js": [".ts", ".tsx", ".js", ".jsx", ".d.ts"],
  ".jsx": [".tsx", ".jsx"],
  ".mjs": [".mts", ".mjs", ".d.mts"],
  ".cjs": [".cts", ".cjs", ".d.cts"],
};
const BUILT = /^(?:dist|build|lib|out)(?:\/(?:esm?|cjs|types|src))?(?=\/|$)/;

/** Resolves against the list of files, so the answer is the same whether or not anything is installed or built. */
export function scriptResolver(project: Project): Resolve {
  const { read, packages, nearest, optionsFor } = manifestsOf(project);

  function asFile(base: string): string | undefined {
    const extension = /\.\w+$/.exec(base)?.[0] ?? "";
    const stem = base.slice(0, base.length - extension.length);
    const written = (SOURCES[extension] ?? [extension]).map((source) => stem + source);
    return [...written, ...EXTENSIONS.map((added) => base + added)].find((path) => project.paths.has(path));
  }

  const asIndex = (base: string) => asFile(inside(base, "index"));

  /** A manifest names built files, and the repository holds their sources. */
  function inPackage(folder: string, target: string): string | undefined {
    const path = joined(folder, target);
    const bare = joined(target).replace(/(?:\.d)?\.[cm]?[jt]s$/, "");
    const { outDir, rootDir = inside(folder, "src") } = optionsFor(inside(folder, "package.json"))[0] ?? {};
    const guesses = [joined(folder, bare.replace(BUILT, "src")), joined(folder, bare.replace(BUILT, "."))];
    if (outDir && path.startsWith(`${outDir}/`))
      guesses.unshift(joined(rootDir, joined(folder, bare).slice(outDir.length)));
    return first([path, ...guesses, joined(folder, "src", bare)], (base) => asFile(base) ?? asIndex(base));
  }

  function mainOf(folder: string): string | undefined {
    const { source, module, main, types } = read(inside(folder, "package.json"));
    return first(stringsIn([source, module, main, types]), (target) => inPackage(folder, target));
  }

  const asPath = (base: string) => asFile(base) ?? mainOf(base) ?? asIndex(base);

  function fromWorkspace(specifier: string): string | undefined {
    const { name, subpath } = splitSpecifier(specifier);
    const folder = packages.get(name);
    if (folder === undefined || isBuiltin(specifier)) return undefined;
    const { exports } = read(inside(folder, "package.json"));
    const hasSubpaths = Object.keys(objectOf(exports)).some((key) => key.startsWith("."));
    const targets = mapped(hasSubpaths ? objectOf(exports) : { ".": exports }, subpath);
    const exported = first(targets, (target) => inPackage(folder, target));
    return exported ?? (subpath === "." ? (mainOf(folder) ?? inPackage(folder, "index")) : inPackage(folder, subpath));
  }

  function fromImportsField(importer: string, specifier: string): string | undefined {
    const manifest = specifier.startsWith("#") ? nearest(importer, ["package.json"]) : undefined;
    if (manifest === undefined) return undefined;
    return first(mapped(objectOf(read(manifest).imports), specifier), (target) =>
      target.startsWith(".") ? inPackage(folderOf(manifest), target) : fromWorkspace(target),
    );
  }

  function resolve(importer: string, specifier: string): string | undefined {
    if (/^\.\.?(?:\/|$)/.test(specifier)) {
      const base = joined(folderOf(importer), specifier);
      return /(?:^|\/)\.{0,2}$/.test(specifier) ? (mainOf(base) ?? asIndex(base)) : asPath(base);
    }
    const aliases = optionsFor(importer).flatMap(({ paths, baseUrl }) => [
      ...(paths ? mapped(paths.map, specifier).map((target) => joined(baseUrl ?? paths.folder, target)) : []),
      ...(baseUrl === undefined || isBuiltin(specifier) ? [] : [joined(baseUrl, specifier)]),
    ]);
    return first(aliases, asPath) ?? fromImportsField(importer, specifier) ?? fromWorkspace(specifier);
  }

  const known = new Map<string, string | null>();
  return (importer, { module, name }) => {
    const key = `${folderOf(importer)}\0${module}`;
    const path = entry(known, key, () => resolve(importer, module.replace(/\?.*/, "")) ?? null);
    return path === null ? undefined : { path, name };
  };
}

function first(candidates: string[], find: (candidate: string) => string | undefined): string | undefined {
  for (const candidate of candidates) {
    const found = find(candidate);
    if (found !== undefined) return found;
  }
  return undefined;
}
