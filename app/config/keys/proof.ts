import { z } from "zod";
import { Folder, Text } from "./common.ts";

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
