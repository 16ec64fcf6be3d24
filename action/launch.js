// A runner installs nothing for an action, and Legion commits no bundle. So this fetches the locked dependencies,
// and Node 24 then runs the TypeScript as it is.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

const here = import.meta.dirname;
const { dependencies } = JSON.parse(readFileSync(join(here, "package.json"), "utf8"));

// Looked for on disk, because Node would remember a failed import.
const isInstalled = (name) => [here, dirname(here)].some((root) => existsSync(join(root, "node_modules", name)));

// A self-hosted runner may have no Node but the one that runs actions, which comes with npm.
process.env.PATH = [process.env.PATH, dirname(process.execPath)].filter(Boolean).join(delimiter);

if (!Object.keys(dependencies).every(isInstalled)) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(INPUT|ACTIONS)_/.test(name)));
  const args = ["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  if (spawnSync("npm", args, { cwd: here, env, stdio: "inherit" }).status !== 0) {
    console.log("::error::Legion's action could not install its dependencies. The runner needs npm and its registry.");
    process.exit(1);
  }
}

await import("./main.ts");
