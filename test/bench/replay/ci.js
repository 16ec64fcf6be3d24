// Stands in for a project's CI. It shares no code with `legion init`, so a required check that cannot report is missed here too.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";

const read = (...path) => (existsSync(join(...path)) ? readFileSync(join(...path), "utf8") : "");
const isMapping = (value) => typeof value === "object" && value !== null;

/** The names under which the workflows' jobs report on a pull request. */
export function checkNames(clone) {
  const folder = join(clone, ".github/workflows");
  const workflows = readdirSync(folder).flatMap((file) => (/\.ya?ml$/.test(file) && parse(read(folder, file))) || []);
  const onPulls = workflows.filter(({ on }) => {
    const events = typeof on === "string" || Array.isArray(on) ? [on].flat() : Object.keys(on ?? {});
    return events.includes("pull_request") || (events.includes("push") && !on.push?.branches && !on.push?.tags);
  });
  return [...new Set(onPulls.flatMap((workflow) => namesIn(workflow, clone)))];
}

function namesIn(workflow, clone) {
  return Object.entries(workflow?.jobs ?? {}).flatMap(([id, job]) => {
    const names = legsOf(job.strategy?.matrix).map((leg) => nameOf(String(job.name ?? id), leg));
    if (!job.uses) return names;
    const called = job.uses.includes("/python-checks.yml@")
      ? ["ruff", "pyright", "pytest"]
      : namesIn(parse(read(clone, job.uses)), clone);
    return names.flatMap((name) => called.map((inner) => `${name} / ${inner}`));
  });
}

function legsOf(matrix) {
  const { include, exclude, ...axes } = isMapping(matrix) ? matrix : {};
  const crossed = Object.entries(axes).reduce(
    (legs, [key, values]) => legs.flatMap((leg) => [values].flat().map((value) => ({ ...leg, [key]: value }))),
    [{}],
  );
  const added = Array.isArray(include) ? include : [];
  return Object.keys(axes).length === 0 && added.length > 0 ? added : [...crossed, ...added];
}

function nameOf(name, leg) {
  const values = Object.values(leg).flatMap((value) => (isMapping(value) ? Object.values(value) : value));
  if (!name.includes("${{")) return values.length > 0 ? `${name} (${values.join(", ")})` : name;
  const lookUp = (term) => term.split(".").reduce((value, key) => value?.[key], { matrix: leg });
  const evaluate = (_, expression) =>
    expression
      .match(/matrix[\w.-]+/g)
      ?.map(lookUp)
      .find(Boolean) ?? "";
  return name.replace(/\$\{\{(.*?)\}\}/g, evaluate).trim();
}

/** The whole test suite, and the linters that the project names where its developers would look for them. */
export function usualCommands(clone, config) {
  const { scripts = {} } = JSON.parse(read(clone, "package.json") || "{}");
  const ruff = /ruff-pre-commit\s+rev: *["']?(?:v|\w{40} +# frozen: v)([\d.]+)/.exec(
    read(clone, ".pre-commit-config.yaml"),
  );
  return [
    /\bpytest\b/.test(config.tdd?.command) && config.tdd.command,
    ruff && `uvx ruff@${ruff[1]} check --no-fix`,
    ...["lint", "test"].map((name) => scripts[name] && `npm run ${name}`),
    read(clone, "go.mod") && "go test ./...",
    read(clone, "Cargo.toml") && "cargo test --workspace",
    read(clone, "pom.xml") && "mvn -B test",
  ].filter(Boolean);
}

/** Each command in a shell of its own, with what earlier ones exported, as the steps of a job are run. */
export function jobScript(commands) {
  const quoted = commands.map((command) => `'${command.replaceAll("'", "'\\''")}'`);
  return `export GITHUB_PATH="$RUNNER_TEMP/path" GITHUB_ENV="$RUNNER_TEMP/env"
for step in ${quoted.join(" ")}; do
  : > "$GITHUB_PATH"; : > "$GITHUB_ENV"
  echo "$ $step"
  bash -eo pipefail -c "$step" || exit 1
  while read -r folder; do PATH="$folder:$PATH"; done < "$GITHUB_PATH"
  while read -r variable; do export "$variable"; done < "$GITHUB_ENV"
done`;
}
