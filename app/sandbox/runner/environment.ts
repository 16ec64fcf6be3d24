import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";

/** These say where the programs on PATH keep their parts. None holds a secret. */
const INHERITED = [
  "LANG",
  "LC_ALL",
  "TZ",
  "VIRTUAL_ENV",
  "CONDA_PREFIX",
  "PYENV_VERSION",
  "JAVA_HOME",
  "GOROOT",
  "SSL_CERT_FILE",
  "NODE_EXTRA_CA_CERTS",
];

/** What a job starts with: this machine's programs, and none of its user's settings or credentials. */
export function cleanEnvironment({ home, temp }: { home: string; temp: string }): Record<string, string> {
  const inherited = INHERITED.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []));
  return {
    LANG: "C.UTF-8",
    ...Object.fromEntries(inherited),
    PATH: [process.env.PATH, dirname(process.execPath)].filter(Boolean).join(delimiter),
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
    HOME: home,
    TMPDIR: temp,
    CI: "true",
  };
}
