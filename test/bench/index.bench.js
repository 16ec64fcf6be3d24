// Whole processes, taken in turn so that a busy spell falls on both sides. Each figure is a median.
import { spawnSync } from "node:child_process";
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { commitAll, copyDjango, copyRxjs, LEGION, program } from "../action/codebase/real-code.js";

const ROUNDS = 3;
const COPIES = 10;
const PRINT_MEMORY =
  "data:text/javascript,process.on('exit',()=>console.error('maxRSS',process.resourceUsage().maxRSS))";

export default async function bench({ report, folder }) {
  const cache = join(folder, "cache");
  const [django, rxjs, large] = ["django", "rxjs", "large"].map((name) => join(folder, name));
  copyDjango(join(django, "django"));
  copyRxjs(rxjs);
  for (let copy = 0; copy < COPIES; copy++) copyAs(large, `django${copy}`);
  for (const root of [django, rxjs, large]) commitAll(root);

  function run(cwd, file, ...args) {
    const start = performance.now();
    // Node would read a company's certificates at each start, which is no part of indexing.
    const env = { ...process.env, NODE_EXTRA_CA_CERTS: "", XDG_CACHE_HOME: cache };
    const { status, stderr } = spawnSync(file, args, { cwd, env, stdio: ["ignore", "ignore", "pipe"] });
    if (status !== 0) throw new Error(`${file} failed: ${stderr}`);
    return { ms: performance.now() - start, stderr: String(stderr) };
  }
  const index = (root, ...flags) => run(root, process.execPath, ...flags, LEGION, "index", "--json");
  function cold(root, ...flags) {
    rmSync(cache, { recursive: true, force: true });
    return index(root, ...flags);
  }
  function update(round) {
    appendFileSync(join(django, "django/db/models/query.py"), `\ndef added_${round}(): ...\n`);
    const result = index(django);
    if (!result.stderr.includes("parsed 1 anew")) throw new Error(`Expected one file to be parsed: ${result.stderr}`);
    return result;
  }

  const rounds = Array.from({ length: ROUNDS }, (_, round) => ({
    ruff: run(django, program("ruff"), "analyze", "graph").ms,
    cold: cold(django).ms,
    update: update(round).ms,
    madge: run(rxjs, program("madge"), "--json", "--extensions", "ts,js", ".").ms,
    rxjs: cold(rxjs).ms,
    large: cold(large).ms,
  }));
  const median = (key) => rounds.map((round) => round[key]).sort((a, b) => a - b)[Math.floor(ROUNDS / 2)];
  const compare = (name, key, { times, of, called }) =>
    report({
      name,
      value: median(key),
      unit: "ms",
      atMost: times * median(of),
      baseline: { name: called, value: median(of) },
    });

  compare("Django, cold", "cold", { times: 6, of: "ruff", called: "ruff analyze graph" });
  compare("Django, one file changed", "update", { times: 2, of: "ruff", called: "ruff analyze graph" });
  compare("rxjs, cold", "rxjs", { times: 0.5, of: "madge", called: "madge" });
  compare("Ten Djangos, cold", "large", { times: 12, of: "cold", called: "one Django" });
  const kibibytes = Number(/maxRSS (\d+)/.exec(cold(large, "--import", PRINT_MEMORY).stderr)[1]);
  report({ name: "Ten Djangos, peak memory", value: (kibibytes * 1024) / 1e6, unit: "MB", atMost: 1000 });
}

/** Under another name, so that it imports itself and shares no source file's hash with another copy. */
function copyAs(root, name) {
  copyDjango(join(root, name));
  for (const path of readdirSync(join(root, name), { recursive: true })) {
    const file = join(root, name, path);
    const comment = path.endsWith(".py") ? "#" : /[^/]\.js$/.test(path) && "//";
    if (comment)
      writeFileSync(file, `${readFileSync(file, "utf8").replace(/\bdjango\b/g, name)}\n${comment} ${name}\n`);
  }
}
