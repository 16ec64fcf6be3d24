import { z } from "zod";
import { Folder, Text } from "../../engine/config.ts";
import type { Finding } from "./finding.ts";

export interface ChangedFile {
  path: string;
  previousPath?: string;
  status: "added" | "changed" | "deleted";
  onlyMoved: boolean;
}

export interface ChangedFiles {
  files: ChangedFile[];
  /** False where GitHub cut the list short. */
  complete: boolean;
}

export interface ProofFacets {
  /** What the head changes, from its merge base. */
  changedFiles: () => ChangedFiles;
  /** Whether it changes only comments, docstrings, layout or the version in each of these files. */
  inert: (paths: string[]) => boolean;
  /** What in that change weakens the tests or the checks. */
  weakenings: () => Finding[];
}

/** What no test could fail for: prose, pictures, benchmarks, and the settings of tools. */
const EXEMPT = [
  "docs/**",
  "**/*.{md,mdx,rst,adoc,png,jpg,jpeg,gif,svg,ico,webp,pyi,d.ts,lock}",
  "**/{LICENSE,LICENCE,NOTICE,AUTHORS,CHANGELOG,README,CODEOWNERS}{,.txt}",
  "**/.*",
  ".{github,vscode,devcontainer,changeset}/**",
  "**/{pyproject.toml,setup.cfg,tox.ini,pytest.ini,mypy.ini,ruff.toml,pyrightconfig.json,requirements*.txt,py.typed}",
  "**/{package.json,package-lock.json,pnpm-lock.yaml,tsconfig*.json,biome.json,biome.jsonc}",
  "**/{eslint,jest,vitest,playwright,prettier}.config.*",
  "**/{go.mod,go.sum,go.work.sum,gradle.properties,libs.versions.toml,gradlew,gradlew.bat,mvnw,mvnw.cmd,VERSION,MANIFEST.in}",
  "**/{rustfmt.toml,clippy.toml,deny.toml,rust-toolchain.toml,pnpm-workspace.yaml,renovate.json,codecov.yml,jsr.json}",
  "{gradle/wrapper,.mvn,.circleci,.husky,requirements,doc,site,website,examples}/**",
  "**/{mkdocs.yml,mkdocs.yaml,book.toml,typedoc.json,CITATION.cff,license,CHANGES,CHANGES.txt}",
  "**/{.vitepress,benches,benchmarks}/**",
  "{bench,benchmark,packages/bench,packages/docs}/**",
  "**/*.{bench,benchmark}.{js,mjs,cjs,ts}",
];

const Project = z.strictObject({
  paths: z.array(Text).min(1),
  command: Text.optional(),
  directory: Folder.optional(),
  prepare: Text.optional(),
});

export const PROOF_KEYS = {
  tdd: z
    .strictObject({
      command: Text.default("pytest"),
      prepare: Text.optional(),
      tests: z.array(Text).default([]),
      exempt: z.array(Text).default(EXEMPT),
      projects: z.array(Project).default([]),
      timeout_minutes: z.number().positive().default(10),
      mutation_seconds: z.number().min(0).optional(),
    })
    .prefault({}),
};

declare module "../../engine/snapshot.ts" {
  interface Facets extends ProofFacets {}
}

declare module "../../engine/config.ts" {
  interface Config extends ValuesOf<typeof PROOF_KEYS> {}
}
