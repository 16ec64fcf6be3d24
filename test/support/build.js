import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const CACHE = "node_modules/.cache/legion";
const LOCK = `${CACHE}/lock`;
const STAGING = `${LOCK}/output`;
const ABANDONED_MS = 60_000;

function filesIn(dir) {
  if (!existsSync(dir)) return [];
  return readdirSync(dir, { withFileTypes: true })
    .filter(({ name }) => name !== "node_modules")
    .flatMap((entry) => (entry.isDirectory() ? filesIn(join(dir, entry.name)) : [join(dir, entry.name)]));
}

function fingerprint(files) {
  const stats = files.map((file) => [file, statSync(file, { throwIfNoEntry: false })?.ctimeMs]);
  return createHash("sha1").update(JSON.stringify(stats)).digest("hex");
}

async function lock() {
  mkdirSync(CACHE, { recursive: true });
  for (;;) {
    try {
      return mkdirSync(LOCK);
    } catch (error) {
      if (error.code !== "EEXIST") throw error;
    }
    const held = statSync(LOCK, { throwIfNoEntry: false });
    if (held && Date.now() - held.mtimeMs > ABANDONED_MS) rmSync(LOCK, { recursive: true, force: true });
    await setTimeout(100);
  }
}

/** Another run's child processes may be reading the folder, so a file that differs is replaced in one step. */
function publish(output) {
  for (const file of filesIn(STAGING)) {
    const target = join(output, relative(STAGING, file));
    const built = readFileSync(file);
    if (existsSync(target) && built.equals(readFileSync(target))) continue;
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(`${target}.new`, built);
    renameSync(`${target}.new`, target);
  }
}

/** Brings `output` up to date with the inputs, one test run at a time. `make` writes into the staging folder. */
async function refresh({ name, inputs, output, make }) {
  await lock();
  try {
    const stampFile = `${CACHE}/${name}.stamp`;
    const source = fingerprint(inputs());
    const stamp = () => source + fingerprint(filesIn(output));
    if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === stamp()) return;
    await make();
    publish(output);
    writeFileSync(stampFile, stamp());
  } finally {
    rmSync(LOCK, { recursive: true, force: true });
  }
}

/** Stories start the built action and command as child processes, so `dist/` must match the source. */
export default function build() {
  return refresh({
    name: "dist",
    inputs: () => ["package.json", "tsconfig.json", ...filesIn("app"), ...filesIn("action")],
    output: "dist",
    make: () => execSync(`npm run --silent build -- --outDir ${STAGING}`, { stdio: "inherit" }),
  });
}

/** A module finds the files that lie beside it, although it has moved into the bundle. */
const keepLocations = {
  name: "keep-locations",
  transform: {
    filter: { code: "import.meta." },
    handler: (code, id) =>
      code
        .replaceAll("import.meta.url", JSON.stringify(pathToFileURL(id).href))
        .replaceAll("import.meta.dirname", JSON.stringify(dirname(id))),
  },
};

/**
 * The path of the built command with its dependencies bundled. Node starts it in a quarter of the time,
 * which counts in tests that start it often. Others run `app/cli/legion.js`, as users do.
 */
export async function bundledCommand() {
  const output = `${CACHE}/command`;
  await refresh({
    name: "command",
    inputs: () => ["package-lock.json", "test/support/build.js", ...filesIn("dist")],
    output,
    async make() {
      const rolldown = await import("rolldown");
      await rolldown.build({
        input: "dist/app/cli/main.js",
        platform: "node",
        external: ["libsql"],
        plugins: [keepLocations],
        checks: { eval: false },
        output: { dir: STAGING, entryFileNames: "[name].mjs", chunkFileNames: "[name].mjs", keepNames: true },
      });
    },
  });
  return resolve(output, "main.mjs");
}
