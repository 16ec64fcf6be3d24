import { entry, once, unique } from "./collections.ts";
import { LANGUAGES, languageOf } from "./languages/all.ts";
import type { Language, Target } from "./languages/language.ts";
import type { CodebaseIndex, Facts, Import } from "./model.ts";
import { folderOf } from "./paths.ts";

export interface Module {
  language: Language;
  facts: Facts;
  /** The imports that lead to a file in the repository. */
  links: { wanted: Import; target: Target }[];
}

const NO_FACTS: Facts = { imports: [], definitions: [] };

/**
 * Resolves every import. This is never stored: adding one file can change what any other's imports mean,
 * and doing it anew is what keeps an updated index equal to a cold one.
 */
export const linked = once((index: CodebaseIndex) => {
  const paths = new Set(index.paths);
  const problems: string[] = [];
  const warn = (path: string, problem: string) => problems.push(`${path} ${problem}.`);
  const factsOf = (path: string) => index.sources.get(path)?.facts;
  const resolvers = new Map(
    LANGUAGES.map((language) => {
      const settings = new Map<string, string>();
      for (const [path, source] of index.sources) {
        if (source.settings !== undefined && language.settings?.test(path)) settings.set(path, source.settings);
      }
      return [language, language.resolver({ paths, settings, factsOf, warn })];
    }),
  );

  const modules = new Map<string, Module>();
  for (const [path, { facts = NO_FACTS }] of index.sources) {
    const language = languageOf(path);
    if (!language) continue;
    const resolve = resolvers.get(language);
    const links: Module["links"] = [];
    for (const wanted of facts.imports) {
      const target = resolve?.(path, wanted);
      if (target) links.push({ wanted, target });
    }
    modules.set(path, { language, facts, links });
  }
  return { paths, modules, warnings: [...index.warnings, ...problems] };
});

/** By folder and package, without tests. */
const packagesOf = once((index: CodebaseIndex) => {
  const packages = new Map<string, string[]>();
  for (const [path, { language, facts }] of linked(index).modules) {
    if (language.importsFolders && !language.isTest(path, facts))
      entry(packages, `${folderOf(path)}\0${facts.package}`, () => []).push(path);
  }
  return packages;
});

/** The files that a file names in its imports. */
export function importsOf(index: CodebaseIndex, path: string): string[] {
  const { modules } = linked(index);
  const { links = [], language } = modules.get(path) ?? {};
  const targets = links.flatMap(({ wanted, target }) => {
    if (!language?.importsFolders) return target.path;
    const key = `${folderOf(target.path)}\0${modules.get(target.path)?.facts.package}`;
    return wanted.module ? (packagesOf(index).get(key) ?? []) : [];
  });
  return unique(targets)
    .filter((target) => target !== path)
    .sort();
}

/** Follows names through re-exports, which may go round in a circle. */
export const names = once((index: CodebaseIndex) => {
  const { modules } = linked(index);
  const tables = new Map<string, Map<string, Target>>();

  /** The next stop for each name that a file defines or passes on by name. */
  const tableOf = (path: string) =>
    entry(tables, path, () => {
      const table = new Map<string, Target>();
      const { links = [], facts = NO_FACTS } = modules.get(path) ?? {};
      for (const { wanted, target } of links) {
        if (wanted.offeredAs && wanted.offeredAs !== "*") table.set(wanted.offeredAs, target);
      }
      for (const { name } of facts.definitions) table.set(name, { path, name });
      return table;
    });

  const stars = new Map<string, string[]>();
  const starsOf = (path: string) =>
    entry(stars, path, () =>
      (modules.get(path)?.links ?? [])
        .filter(({ wanted }) => wanted.offeredAs === "*")
        .map(({ target }) => target.path),
    );

  function follow(path: string, name: string, seen: Set<string>): Target | undefined {
    const next = tableOf(path).get(name);
    if (next && (next.path === path || next.name === undefined)) return next;
    if (seen.size === seen.add(`${path}\0${name}`).size) return undefined;
    if (next?.name) return follow(next.path, next.name, seen) ?? next;
    for (const other of name === "default" ? [] : starsOf(path)) {
      const declared = modules.get(other)?.facts.declared;
      const found = !declared || declared.includes(name) ? follow(other, name, seen) : undefined;
      if (found) return found;
    }
    return undefined;
  }

  const origins = new Map<string, Map<string, Target | null>>();
  /** Where a name that is taken from `path` is defined. Without a `name` of its own, it is a whole module. */
  const originOf = (path: string, name: string): Target | undefined =>
    entry(
      entry(origins, path, () => new Map()),
      name,
      () => follow(path, name, new Set()) ?? null,
    ) ?? undefined;

  function publicNames(path: string, seen = new Set<string>()): string[] {
    const module = modules.get(path);
    if (!module || seen.size === seen.add(path).size) return [];
    const { facts, links, language } = module;
    if (facts.declared) return facts.declared;
    const own = facts.definitions.map(({ name }) => name);
    const internal = new Set(links.map(({ wanted }) => wanted));
    const passedOn = facts.imports.flatMap((wanted) => {
      const name = wanted.offeredAs;
      if (!name || !language.publishes({ path, name, isInternal: internal.has(wanted) })) return [];
      if (name !== "*") return name;
      const other = links.find((link) => link.wanted === wanted)?.target.path;
      return other ? publicNames(other, seen).filter((starred) => starred !== "default") : [];
    });
    return unique([...own, ...passedOn]);
  }

  return { originOf, publicNames };
});
