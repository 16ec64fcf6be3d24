import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { inheritedEnvironment } from "../environment.ts";
import type { Repository } from "../workspace/checkout.ts";
import { fields } from "../workspace/git.ts";
import { readTrusted } from "../workspace/history.ts";
import { RUNNER_SETTINGS } from "./home.ts";
import { hostOfUrl } from "./hosts.ts";

const ASK_MS = 20_000;
const MOST_FILES = 50;

/** How a package manager tells its sources, built-in ones included. It is asked if the project has such a file. */
const MANAGERS = [
  { uses: /^package\.json$/, ask: ["npm", "config", "get", "registry"], says: /^http\S+/gm },
  {
    uses: /^(pyproject\.toml|setup\.py|Pipfile|.*requirements.*\.txt)$/,
    ask: ["python3", "-m", "pip", "install", "--help"],
    says: /(?<=\(default\s+)http[^\s)]+/g,
  },
  { uses: /^go\.mod$/, ask: ["go", "env", "GOPROXY", "GOSUMDB"], says: /http[^\s,|]+|^[a-z][\w-]*\.[\w.-]+/gm },
];

const PROJECT_SETTINGS =
  /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|pip\.conf|uv\.toml|pyproject\.toml|Pipfile|[^/]*requirements[^/]*\.txt|\.cargo\/config\.toml)$/;

/** A setting that names a source. A project's home page or documentation is none. */
const SOURCE =
  /^[ \t]*(?:--)?(?:[\w@:.-]*(?:registry|registryserver|index|index[-_]url|find[-_]links)|goproxy|-i)["']?[ \t=:]+(.*(?:\n[ \t]+["']?http.*)*)/gim;
const SOURCE_TABLE = /^\[\[(?:[\w.]+\.)?(?:source|index)\]\](?:\r?\n(?!\[).*)*?\r?\nurl\s*=(.*)/gm;

/** The hosts of the package sources that a settings file, or a list of variables, names. */
export function sourcesIn(text: string): string[] {
  const values = [SOURCE, SOURCE_TABLE].flatMap((pattern) => Array.from(text.matchAll(pattern), ([, value]) => value));
  return (values.join(" ").match(/https?:\/\/[^\s"',|\]]+/g) ?? []).flatMap((url) => hostOfUrl(url) ?? []);
}

/** The sources in the settings of the default branch, the config and the runner. The change has no say. */
export async function configuredSources(repository: Repository, variables: Record<string, string>): Promise<string[]> {
  const paths = fields(await repository.inHistory(["ls-tree", "-r", "-z", "--name-only", repository.trusted]));
  const nearest = paths.filter((path) => PROJECT_SETTINGS.test(path)).sort((a, b) => a.length - b.length);
  const env = inheritedEnvironment();
  const [texts, answers] = await Promise.all([
    Promise.all([
      ...nearest.slice(0, MOST_FILES).map((path) => readTrusted(repository, path)),
      ...Object.keys(RUNNER_SETTINGS).map((path) => readFile(join(env.HOME ?? "/", path), "utf8").catch(() => "")),
      ...Object.entries(variables).map(([name, value]) => `${name}=${value}`),
    ]),
    Promise.all(
      MANAGERS.filter(({ uses }) => paths.some((path) => uses.test(basename(path)))).map(async ({ ask, says }) => {
        const [program = "", ...args] = ask;
        // Away from the workspace, and wide enough that pip breaks no address over two lines.
        const options = { cwd: "/", env: { ...env, COLUMNS: "1000", NO_UPDATE_NOTIFIER: "1" }, timeout: ASK_MS };
        const { stdout } = await promisify(execFile)(program, args, options).catch(() => ({ stdout: "" }));
        return (stdout.match(says) ?? []).flatMap((url) => hostOfUrl(url.replace(/^(?!http)/, "https://")) ?? []);
      }),
    ),
  ]);
  return [...texts.flatMap((text = "") => sourcesIn(text.replace(/^\uFEFF/, ""))), ...answers.flat()];
}
