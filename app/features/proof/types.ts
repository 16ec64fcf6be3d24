import { z } from "zod";
import { Folder, Text } from "../../engine/config.ts";
import type { Weakening } from "./integrity/findings.ts";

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
  /** What in that change weakens the tests or the checks. */
  weakenings: () => Weakening[];
}

/** What no test could fail for: prose, pictures, and the settings of tools. */
const EXEMPT = [
  "docs/**",
  "**/*.{md,mdx,rst,adoc,png,jpg,jpeg,gif,svg,ico,webp,pyi,d.ts,lock}",
  "**/{LICENSE,LICENCE,NOTICE,AUTHORS,CHANGELOG,README,CODEOWNERS}{,.txt}",
  "**/.*",
  ".{github,vscode,devcontainer,changeset}/**",
  "**/{pyproject.toml,setup.cfg,tox.ini,pytest.ini,mypy.ini,ruff.toml,pyrightconfig.json,requirements*.txt,py.typed}",
  "**/{package.json,package-lock.json,pnpm-lock.yaml,tsconfig*.json,biome.json,biome.jsonc}",
  "**/{eslint,jest,vitest,playwright,prettier}.config.*",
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
    })
    .prefault({}),
};

declare module "../../engine/snapshot.ts" {
  interface Facets extends ProofFacets {}
}

declare module "../../engine/config.ts" {
  interface Config extends ValuesOf<typeof PROOF_KEYS> {}
}
