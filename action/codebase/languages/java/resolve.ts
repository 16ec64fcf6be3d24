import { entry } from "../../collections.ts";
import { foldersAbove } from "../../paths.ts";
import type { Project, Resolve, Target } from "../language.ts";

const dotted = (...parts: (string | undefined)[]) => parts.filter(Boolean).join(".");

/** Goes by what each file says its package is, so the layout of folders and the build tool do not matter. */
export function javaResolver({ paths, factsOf }: Project): Resolve {
  const types = new Map<string, string[]>();
  for (const path of paths) {
    const facts = path.endsWith(".java") ? factsOf(path) : undefined;
    for (const { name } of facts?.definitions ?? []) entry(types, dotted(facts?.package, name), () => []).push(path);
  }

  /** The name may go on to a member. Of two modules that have the type, the nearer wins. */
  function find(importer: string, full: string): Target | undefined {
    const parts = full.split(".");
    for (let length = parts.length; length > 0; length--) {
      const files = types.get(parts.slice(0, length).join("."));
      if (!files) continue;
      const near = files.length > 1 ? foldersAbove(importer) : [];
      const path = near.map((folder) => files.find((file) => file.startsWith(`${folder}/`))).find(Boolean) ?? files[0];
      return path === undefined ? undefined : { path, name: parts.slice(length - 1).join(".") };
    }
    return undefined;
  }

  return (importer, { module, name = "" }) => {
    if (module) return find(importer, dotted(module, name === "*" ? "" : name));
    const facts = factsOf(importer);
    const whole = facts?.imports.filter((wanted) => wanted.name === "*").map((wanted) => wanted.module) ?? [];
    const full = [facts?.package, ...whole, ""].map((prefix) => dotted(prefix, name)).find((it) => types.has(it));
    return full === undefined ? undefined : find(importer, full);
  };
}
