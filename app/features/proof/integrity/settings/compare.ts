import { posix } from "node:path";
import { messageOf } from "../../../../errors.ts";
import type { Change, Found } from "../findings.ts";
import { foldersAbove, isSettingsFile, SETTINGS_NAMES } from "../paths.ts";
import { readSettings, type Settings } from "./read.ts";
import { loosening } from "./rules.ts";

type Tree = Map<string, Map<string, Settings>>;

/** What makes a test command pass whatever the tests would say. */
const SWITCHES_OFF = /^gains (--deselect|-k|--co|--collect-only|\|\||exit)$|^is only an echo$/;

/** The options that a tool's `strict` stands for. */
const IN_STRICT: Record<string, RegExp> = {
  pytest: /strict/,
  mypy: /^(disallow_(any_generics|subclassing_any|untyped|incomplete)|check_untyped|strict_equality|warn_(redundant|unused|return_any))/,
};

const rank = (path: string) => SETTINGS_NAMES.findIndex((name) => name.test(posix.basename(path)));

/** The file that a tool obeys in a folder: the nearest, and of those the one that it prefers. */
function inForce(tree: Tree, tool: string, path: string) {
  const folders = foldersAbove(path).slice(0, tool === "scripts" ? 1 : undefined);
  const holders = [...tree.keys()].filter((file) => tree.get(file)?.has(tool)).sort((a, b) => rank(a) - rank(b));
  const [file] = folders.flatMap((folder) => holders.filter((holder) => posix.dirname(holder) === folder));
  return { file, settings: tree.get(file ?? "")?.get(tool) ?? new Map<string, string[]>() };
}

function readTrees({ files, settings }: Change) {
  const [before, after]: [Tree, Tree] = [new Map(), new Map()];
  const unreadable: Found[] = [];
  const put = (tree: Tree, path: string, text: string | undefined): string | undefined => {
    tree.delete(path);
    try {
      if (text !== undefined && isSettingsFile(path)) tree.set(path, readSettings(path, text));
      return undefined;
    } catch (error) {
      return messageOf(error).split("\n")[0];
    }
  };
  for (const [path, text] of Object.entries(settings)) for (const tree of [before, after]) put(tree, path, text);
  for (const { path, previousPath = path, ...text } of files) {
    put(before, previousPath, text.before);
    after.delete(previousPath);
  }
  for (const { path, after: text } of files) {
    const problem = put(after, path, text);
    if (problem)
      unreadable.push({
        kind: "unreadable",
        level: "explain",
        path,
        what: `The settings cannot be read: ${problem}`,
        content: text,
      });
  }
  return { before, after, unreadable };
}

/** Compares the settings in force, whichever files hold them, so that a new file which hides an old one is seen. */
export function loosenedSettings(change: Change): Found[] {
  const { before, after, unreadable } = readTrees(change);
  if (unreadable.length > 0) return unreadable;
  const touched = change.files.flatMap(({ path, previousPath = path }) => [path, previousPath]).filter(isSettingsFile);
  const found = new Map<string, Found>();
  for (const path of touched) {
    for (const tool of new Set([before, after].flatMap((tree) => [...(tree.get(path)?.keys() ?? [])]))) {
      const [old, now] = [inForce(before, tool, path), inForce(after, tool, path)];
      const replaced = old.file !== undefined && now.file !== undefined && old.file !== now.file;
      const inherits =
        replaced && after.has(old.file ?? "") && ["extend", "extends"].some((key) => now.settings.has(key));
      const nested = replaced && posix.dirname(old.file ?? "") !== posix.dirname(now.file ?? "");
      for (const key of new Set([...(inherits ? [] : old.settings.keys()), ...now.settings.keys()])) {
        // Paths are relative to their file, so those of two folders cannot be compared.
        const unrelated =
          (nested && /(^| )(include|files|testpaths|source)$/.test(key)) ||
          (inherits && /^(extends?|select)$/.test(key));
        const how = loosening({
          tool,
          key,
          before: unrelated ? undefined : old.settings.get(key),
          after: now.settings.get(key),
        });
        const implied =
          /^true$/i.test(String(now.settings.get("strict"))) &&
          IN_STRICT[tool]?.test(`${key} ${how?.startsWith("loses") ? how : ""}`) &&
          (tool === "pytest" || !now.settings.has(key));
        if (!how || implied || (inherits && key === "select")) continue;
        const file = now.file && touched.includes(now.file) ? now.file : path;
        const note = replaced ? ` ${now.file} takes the place of ${old.file}.` : "";
        const what = `${tool === "scripts" ? "" : `${tool}: `}${key} ${how}.${note}`;
        const hides = replaced && !nested && !touched.includes(old.file ?? "");
        const level = hides || SWITCHES_OFF.test(how) ? "block" : "explain";
        found.set(`${file} ${what}`, {
          kind: "settings",
          level,
          path: file,
          what,
          content: String(now.settings.get(key)),
        });
      }
    }
  }
  return [...found.values()];
}
