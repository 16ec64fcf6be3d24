import { entry, unique } from "../../collections.ts";
import { folderOf, foldersAbove, IN_TEST_FOLDER, inside, nameOf } from "../../paths.ts";
import type { Project, Resolve, Target } from "../language.ts";
import { STANDARD_LIBRARY } from "./standard-library.ts";

const MANIFEST = /(?:^|\/)(?:pyproject\.toml|setup\.py|setup\.cfg|manage\.py)$/;
/** In the order in which they win. */
const MODULE_ENDINGS = ["/__init__.py", ".py", "/__init__.pyi", ".pyi"];

export function pythonResolver({ paths }: Project): Resolve {
  const files = [...paths].filter((path) => /\.pyi?$/.test(path));
  const modules = new Map<string, string>();
  for (const ending of MODULE_ENDINGS.toReversed()) {
    for (const path of files) if (`/${path}`.endsWith(ending)) modules.set(path.slice(0, -ending.length), path);
  }
  const { rootsFor, projects } = layoutOf(paths, files);

  function find(base: string, name: string | undefined): Target | undefined {
    const submodule = name && modules.get(inside(base, name));
    if (submodule) return { path: submodule };
    const path = modules.get(base);
    return path === undefined ? undefined : { path, name };
  }

  return (importer, { module, name }) => {
    const dots = module.search(/[^.]|$/);
    const dotted = module.slice(dots);
    const relative = dotted.replaceAll(".", "/");
    if (dots > 0) {
      const folder = foldersAbove(importer)[dots - 1];
      return folder === undefined ? undefined : find(inside(folder, relative), name);
    }
    // A `logging.py` in some folder is not what `import logging` means, unless it is at the top of a project.
    const isStandard = STANDARD_LIBRARY.has(dotted.split(".", 1).join());
    for (const root of rootsFor(folderOf(importer), isStandard ? projects : undefined)) {
      const target = find(inside(root, relative), name);
      if (target && (target.path !== importer || root !== folderOf(importer))) return target;
    }
    return undefined;
  };
}

/** Guesses `sys.path` for the files of a folder: the nearest places first, then the repository's other projects. */
function layoutOf(paths: ReadonlySet<string>, files: string[]) {
  const isPackage = (folder: string) => folder !== "" && paths.has(`${folder}/__init__.py`);
  const folders = new Set(unique(files.map(folderOf)).flatMap((folder) => foldersAbove(inside(folder, "_"))));
  const withSource = (folder: string) =>
    [folder, inside(folder, "src"), inside(folder, "lib")].filter((root) => folders.has(root));
  const manifests = [...paths].filter((path) => MANIFEST.test(path)).map(folderOf);
  const projects = new Set(["", ...manifests.filter((folder) => !isPackage(folder))].flatMap(withSource));
  const outermost = [...folders].filter((folder) => isPackage(folder) && !foldersAbove(folder).some(isPackage));
  const sourceFolders = [...folders].filter((folder) => nameOf(folder) === "src");
  const shared = [...projects, ...sourceFolders, ...outermost.map(folderOf)].filter(
    (root) => !IN_TEST_FOLDER.test(`${root}/`),
  );

  const known = new Map<string, string[]>();
  function rootsFor(folder: string, onlyAmong?: ReadonlySet<string>): string[] {
    return entry(known, `${onlyAmong ? "own" : "all"}:${folder}`, () => {
      const near = foldersAbove(inside(folder, "_"))
        .filter((above) => !isPackage(above))
        .flatMap(withSource);
      return unique(onlyAmong ? near.filter((root) => onlyAmong.has(root)) : [...near, ...shared]);
    });
  }
  return { rootsFor, projects };
}
