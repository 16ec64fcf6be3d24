const twoUp = new URL("../../", import.meta.url);

/** The folder that holds `package.json`, whether this file runs from `dist/` or from its source. */
export const PACKAGE_ROOT = import.meta.url.endsWith(".ts") ? twoUp : new URL("../", twoUp);
