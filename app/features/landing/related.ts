import { basename, dirname, extname } from "node:path/posix";
import picomatch from "picomatch";
import { code } from "../../text/inert.ts";

// Whether two changes may bear on each other. It goes by names and parses nothing, so that it works for any language,
// and errs toward "related", which costs one more CI run.

/** `text` is absent for a file that was deleted, or that `mayImport` rules out. */
export interface Touched {
  path: string;
  text?: string;
}

/** Dependency manifests, and the settings of CI and its tools. A change to one can bear on any file. */
const SETTINGS = [
  ".github/{workflows,actions}/**",
  ".github/legion.{yml,yaml}",
  "{.ci,ci,.circleci,.buildkite,requirements}/**",
  "**/.!(gitignore|mailmap)",
  "**/{package,composer,deno,biome,pyrightconfig,turbo,nx,global}.{json,jsonc}",
  "**/{ts,js}config*.json",
  "**/*.{config,conf}.*",
  "**/*{.lock,.lockb,.lockfile,-lock.json,-lock.yaml,.lock.json,-shrinkwrap.json}",
  "**/*.{toml,ini,cfg,gradle,gradle.kts,gemspec,csproj,fsproj,sln,props,cabal,cmake,bazel,bzl,nix,mk,sbt}",
  "**/*{requirements,constraints}*.{txt,in}",
  "**/{setup,conftest,noxfile}.py",
  "**/{environment,pnpm-workspace,pubspec,azure-pipelines*,*compose*}.{yml,yaml}",
  "**/{go.mod,go.sum,go.work,pom.xml,mix.exs,Package.swift,CMakeLists.txt,gradle.properties,BUILD,WORKSPACE}",
  "**/{Pipfile,Gemfile,Podfile,Rakefile,Makefile,justfile,Jenkinsfile,Dockerfile*}",
];
const isSetting = picomatch(SETTINGS, { dot: true, nocase: true });

const NO_CODE = /\.(md|rst|txt|adoc|csv|png|jpe?g|gif|svg|ico|webp|pdf|woff2?|ttf|zip|gz)$/i;
/** A file that is imported by its folder's name. */
const ENTRY = /^(__init__|index|mod|lib)$/;
/** In these languages a folder is a package, whose files see each other with no import. */
const FOLDER_SCOPED = /\.(go|java|kt|scala|cs|swift|tf)$/;

const STATEMENT = /\b(?:import|from|use|using|require\w*|include|mod|source|alias)\b[^\n({]*(?:[({][^)}]{0,4000})?/g;
const QUOTED = /["'`][^\s"'`]{1,300}["'`]/g;

export const mayImport = (path: string): boolean => !NO_CODE.test(path);

/** Two new migrations name no file of each other's, and still claim the same place in one history. */
const migrationsOf = (path: string) => /^(?:.*\/)?(?:migrations?|migrate|alembic)(?=\/)/i.exec(path)?.[0];

/** What the paths alone show. */
export function sharedPath(ours: string[], theirs: string[]): string | undefined {
  const shared = ours.find((path) => theirs.includes(path));
  if (shared) return `Both change ${code(shared)}.`;
  const history = ours.map(migrationsOf).find((one) => one && theirs.some((path) => migrationsOf(path) === one));
  if (history) return `Both change the migrations in ${code(history)}.`;
  const setting = [...theirs, ...ours].find((path) => isSetting(path));
  return setting && `One changes ${code(setting)}, which can bear on any file.`;
}

export function sharedImport(ours: Touched[], theirs: Touched[]): string | undefined {
  return importAmong(ours, theirs) ?? importAmong(theirs, ours);
}

function importAmong(importers: Touched[], others: Touched[]): string | undefined {
  for (const { path, text } of importers) {
    if (text === undefined) continue;
    const joined = text.replace(/\\\r?\n/g, " ");
    const mentions = [...(joined.match(STATEMENT) ?? []), ...(joined.match(QUOTED) ?? [])].join(" ");
    const words = new Set(wordsOf(mentions));
    const imported = others.find(
      (other) =>
        isInScope(path, other.path) || namesOf(other.path).some((name) => name.every((word) => words.has(word))),
    );
    if (imported) return `${code(path)} may import ${code(imported.path)}.`;
  }
  return undefined;
}

const wordsOf = (text: string) => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];

/** Up to the first dot, as `cart.d.ts` is imported as `cart`. */
const stemOf = (path: string) => basename(path).replace(/(?<=.)\..*/, "");

/** Each name that would import the file, as its words. */
function namesOf(path: string): string[][] {
  const byFolder = ENTRY.test(stemOf(path)) || FOLDER_SCOPED.test(path);
  // A test beside its subject, such as `cart.test.ts`, is not what `cart` imports.
  const name = basename(path, extname(path)).replace(/\.d$/, "");
  return [name, ...(byFolder ? [basename(dirname(path))] : [])].map(wordsOf).filter((words) => words.length > 0);
}

/** An import such as `from . import x` names nothing. */
function isInScope(importer: string, other: string): boolean {
  if (FOLDER_SCOPED.test(importer) && FOLDER_SCOPED.test(other)) return dirname(importer) === dirname(other);
  const folder = dirname(other);
  return ENTRY.test(stemOf(other)) && mayImport(other) && (folder === "." || importer.startsWith(`${folder}/`));
}
