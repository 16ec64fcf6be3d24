import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { setTimeout } from "node:timers/promises";

const CACHE = "node_modules/.cache/legion";
const LOCK = `${CACHE}/lock`;
const STAMP = `${CACHE}/stamp`;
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

/** Another run's child processes may be reading `dist/`, so a file that differs is replaced in one step. */
function publish(staging) {
  for (const file of filesIn(staging)) {
    const target = join("dist", relative(staging, file));
    const built = readFileSync(file);
    if (existsSync(target) && built.equals(readFileSync(target))) continue;
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(`${target}.new`, built);
    renameSync(`${target}.new`, target);
  }
}

/** Stories start the built action and command as child processes, so `dist/` must match the source. */
export default async function build() {
  await lock();
  try {
    const source = fingerprint(["package.json", "tsconfig.json", ...filesIn("app"), ...filesIn("action")]);
    const stamp = () => source + fingerprint(filesIn("dist"));
    if (existsSync(STAMP) && readFileSync(STAMP, "utf8") === stamp()) return;
    const staging = `${LOCK}/dist`;
    execSync(`npm run --silent build -- --outDir ${staging}`, { stdio: "inherit" });
    publish(staging);
    writeFileSync(STAMP, stamp());
  } finally {
    rmSync(LOCK, { recursive: true, force: true });
  }
}
