const ROOT = new URL("../../../", import.meta.url);

/** A module of the project: its source under vitest, which has that loaded already, and otherwise as built. */
export function load(path) {
  return import(new URL(process.env.VITEST ? `${path}.ts` : `dist/${path}.js`, ROOT).pathname);
}
